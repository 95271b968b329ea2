#pragma once

#include "app/data/text/text_sample.hpp"

namespace orrery {

/// Locates the preamble, the header, its units and the first data row in a sample.
struct TableHead {
    /// Throws InputError if the layout is ambiguous.
    TableHead(const TextSample& sample, const DataSource& source);

    std::vector<std::string> names, units;
    bool is_comment = false;  ///< The header is written as a comment.
    std::size_t first = 0;    ///< The row of the header, or of the first data if there is no header.
    std::size_t data = 0;
};

}  // namespace orrery

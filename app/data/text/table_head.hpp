#pragma once

#include "app/data/text/text_sample.hpp"

namespace orrery {

/// Which rows of a sample are the preamble, the header, its units and the first of the data.
struct TableHead {
    /// Throws InputError if that can be seen in two ways.
    TableHead(const TextSample& sample, const DataSource& source);

    std::vector<std::string> names, units;
    bool is_comment = false;  ///< The header is.
    std::size_t first = 0;    ///< The row of the header, or else of the data.
    std::size_t data = 0;
};

}  // namespace orrery

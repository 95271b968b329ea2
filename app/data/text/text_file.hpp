#pragma once

#include "app/data/data_source.hpp"
#include "compute/system/machine.hpp"

namespace orrery {

/// A file's text as UTF-8, decompressed if its name ends in `.gz`. Throws InputError and system_error.
class TextFile {
public:
    TextFile(const std::filesystem::path& path, const DataSource& source);

    [[nodiscard]] std::string_view text() const { return text_; }

private:
    LazyMemory buffer_;
    std::string_view text_;
};

/// `good` is the text before the invalid byte.
[[noreturn]] void refuse_encoding(std::string_view good, const DataSource& source);

}  // namespace orrery

#pragma once

#include <map>
#include <memory>
#include <string>

#include "models/data/array.hpp"

namespace orrery {

/// Input arrays that an API caller supplied in memory. The result stores them, and the project refers to each as a
/// dataset of that file, so that it can be run again from there.
struct InMemoryArrays {
    static constexpr std::string_view group = "/inputs/";

    /// In place of the file's name, for a result in memory. What only a file needs is then left until it is saved.
    static constexpr std::string_view no_file = "(memory)";

    std::string file;  ///< The result's file name.
    std::map<std::string, SharedArray> by_dataset;
};

/// Of the shape and the values.
std::string sha256_of_array(const ArrayView& array);

}  // namespace orrery

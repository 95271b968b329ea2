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

    std::string file;  ///< The result's file name, or a placeholder while it has none.
    std::map<std::string, std::shared_ptr<const Array>> by_dataset;
};

}  // namespace orrery

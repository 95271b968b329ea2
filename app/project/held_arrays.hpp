#pragma once

#include <map>
#include <memory>
#include <string>

#include "models/data/array.hpp"

namespace orrery {

/// Inputs that a caller has given in memory. A result stores them, so a project names each as one of that file's
/// datasets, and can be run again from there.
struct HeldArrays {
    static constexpr std::string_view group = "/inputs/";

    std::string file;  ///< The result's name, or a stand-in while it has none.
    std::map<std::string, std::shared_ptr<const Array>> by_dataset;
};

}  // namespace orrery

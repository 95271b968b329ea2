#pragma once

#include <map>
#include <memory>
#include <string>

#include "compute/arrays/device_array.hpp"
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
    std::map<std::string, std::string> columns;  ///< Of those that are tables; see `describe_columns`.

    /// Step by step, for keys that take them: in place of `by_dataset`.
    std::map<std::string, std::shared_ptr<const DeviceArray>> on_device;

    [[nodiscard]] std::string columns_of(const std::string& dataset) const {
        return columns.contains(dataset) ? columns.at(dataset) : "";
    }

    /// Of the shape, the values and the columns.
    [[nodiscard]] std::string sha256_of(const std::string& dataset) const;
};

}  // namespace orrery

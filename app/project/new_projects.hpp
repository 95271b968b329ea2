#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>
#include "app/project/toml_text.hpp"
#include "models/model.hpp"

namespace orrery {

/// The smallest valid project of a model.
std::string new_project(const Model& model);

/// A project that a data file can begin.
struct DataStart {
    const Model* model;
    std::size_t starter;  ///< Its index among the model's.
    std::string purpose;
    Key key;  ///< The one that reads the file, with the columns that it wants.

    /// `source` is the TOML of the key's value, and `rows` the length of the data.
    [[nodiscard]] std::string project(const std::string& title, const std::string& source, std::size_t rows) const;
};

/// Every use that the file's columns allow. Those that match the columns by name come first. `progress` gets the
/// fraction done, and returns false to stop.
std::vector<DataStart> starts_for(const std::filesystem::path& file, const std::function<bool(double)>& progress);

}  // namespace orrery

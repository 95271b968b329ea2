#pragma once

#include <filesystem>
#include <optional>

#include "app/results/attributes.hpp"

/// The data files that a result was computed from.
namespace orrery {

/// One line of the attribute `inputs`.
struct StoredInput {
    std::string sha256;
    std::string name;  ///< As written in the project: relative to a folder that the result does not record.

    [[nodiscard]] std::string line() const { return sha256 + "  " + name; }
};

std::vector<StoredInput> inputs_of(const Attributes& attributes);

/// Empty if the run read no file of that name.
std::optional<std::string> hash_of_input(const Attributes& attributes, const std::filesystem::path& name);

/// Existing files that the input's name could refer to: relative to the result's folder, to any folder above it, or to
/// the working directory.
std::vector<std::filesystem::path> files_named_like(const StoredInput& input, const std::filesystem::path& result);

/// Recognises an input by its contents wherever it is, and by its name if it has changed since.
bool is_input_of(const std::filesystem::path& file, const std::filesystem::path& result, const Attributes& attributes);

}  // namespace orrery

#pragma once

#include "app/results/result_reading.hpp"

namespace orrery {

/// Copies a result to a new file, with the project, inputs and notes of `header`. Throws system_error or hdf5::Error.
void copy_result(const std::filesystem::path& from, const std::filesystem::path& to, const ResultHeader& header);

}  // namespace orrery

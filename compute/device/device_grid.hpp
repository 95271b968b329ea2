#pragma once

#include "compute/grid/backend.hpp"
#include "compute/target.hpp"

namespace orrery {

/// Each GPU of the target's team holds an even share of the trajectories for good, so that none moves between devices.
/// `layout` and the target's stream must outlive the backend and its fields.
std::unique_ptr<GridBackend> make_device_grid(const GridLayout& layout, const Target& target);

/// For values of the dialect's type `wide`.
Buffer upload_wide(Stream& stream, std::span<const double> values);
std::vector<double> download_wide(Stream& stream, const Buffer& buffer, std::size_t count);

/// The precision of that type: float64 wherever the device has it.
Precision wide_precision(const Stream& stream);

}  // namespace orrery

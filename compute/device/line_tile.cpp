#include "compute/device/line_tile.hpp"

#include <algorithm>
#include <bit>

#include "compute/device/kernel_text.hpp"

namespace orrery {

LineTile::LineTile(const FftPlan& plan, const Request& request, const Device& device) : components(request.components) {
    const DeviceLimits& limits = device.limits();
    const std::size_t complex_bytes = 2 * real_bytes(request.precision),
                      room = limits.shared_bytes - request.other_shared_bytes;
    const std::size_t line_bytes = components * pitch_of(plan) * complex_bytes;

    // Enough points to occupy a workgroup, and across x enough neighbours to fill a 32-byte sector of memory.
    constexpr std::size_t wanted_points = 2048, sector_bytes = 32, wanted_groups = 256;
    const std::size_t filling = std::min(wanted_points / (components * plan.padded), request.all_lines / wanted_groups);
    const std::size_t least = std::min(request.all_lines, 256 / (components * plan.padded));
    lines = std::max({filling, least, request.is_contiguous ? 1 : sector_bytes / complex_bytes});
    is_shared = line_bytes <= room;
    if (is_shared) lines = std::min(lines, room / line_bytes);
    lines = std::bit_floor(lines);
    complexes = components * lines * pitch_of(plan);

    const std::size_t points = components * lines * plan.padded;
    // Registers allow several workgroups of 256 on a multiprocessor, so that one computes while another loads.
    const bool alone = 2 * lines * line_bytes > limits.shared_bytes;
    const std::size_t tuned = std::clamp<std::size_t>(std::bit_ceil(points / 8), 32, alone ? 512 : 256);
    const auto iterations_with = [&](std::size_t threads) {
        return (points / threads + 2) * (2 * plan.stages.size() + 16);
    };
    const bool as_asked = request.workgroup > 0 && limits.items_a_launch(iterations_with(request.workgroup)) > 1;
    workgroup = std::min(as_asked ? request.workgroup : tuned, limits.workgroup);
    iterations_a_step = iterations_with(workgroup);
    steps_a_launch = limits.items_a_launch(iterations_a_step);
}

void LineTile::add_to(KernelSource& source, const FftPlan& plan) const {
    source.shared_complexes = is_shared ? complexes : 0;
    source.define("COMPONENTS", components).define("LINES", lines).define("PITCH", pitch_of(plan));
    source.define("LENGTH", plan.length).define("PADDED", plan.padded);
    if (is_shared) source.define("TILE_IS_SHARED", 1);
    if (plan.uses_bluestein()) source.define("CHIRP", plan.chirp).define("RESPONSE", plan.kernel);
    source.include("compute/device/kernels/line_tile.kernel");
    source.text += print_stages(plan);
    source.include("compute/device/kernels/line_transform.kernel");
}

Buffer upload_plan(const FftPlan& plan, Precision precision, Stream& stream) {
    return stream.allocate_from(
        rounded_to(precision, {reinterpret_cast<const double*>(plan.table.data()), 2 * plan.table.size()}));
}

}  // namespace orrery

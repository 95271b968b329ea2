#include "compute/device/line_tile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string>

#include "compute/device/kernel_text.hpp"

namespace orrery {
namespace {

/// The complex numbers that span all banks of shared memory.
std::size_t banks_for(Precision precision) {
    return 128 / (2 * real_bytes(precision));
}

/// The macros of the swizzle in `line_tile.kernel`. With a length that is a power of two it leaves no bank conflict.
void define_swizzle(KernelSource& source, const FftPlan& plan, std::size_t side_by_side) {
    const std::size_t banks = banks_for(source.precision);
    const auto even_radix = [&](std::size_t from_end) {
        const std::size_t radix = plan.stages.size() < from_end ? 1 : plan.stages[plan.stages.size() - from_end].radix;
        return radix % 2 == 0 ? radix : 0;
    };
    // The number of a butterfly, counted on through the rows. Lines that lie side by side take the highest banks.
    const auto butterfly = [&](std::size_t radix) {
        return fmt::format("(j / {}u ^ (line) * {}u)", radix, side_by_side > 1 ? 0 : plan.padded / radix);
    };
    std::string swizzle =
        fmt::format("(line) * {}u", side_by_side > 1 ? std::max<std::size_t>(banks / side_by_side, 1) : 0);
    const std::size_t last = even_radix(1), before = even_radix(2);
    if (last > 0) swizzle += " ^ " + butterfly(last);
    // The stage before the last has a stride that fills only some of the banks.
    if (last > 0 && last < banks && before > 0 && before != last)
        swizzle += fmt::format(" ^ ({} & {}u)", butterfly(before), banks - last);
    source.text += fmt::format("#define SWIZZLE(line, j) ({})\n", swizzle);
    source.define("BANKS", banks).define("SWIZZLE_PERIOD", last > 0 ? banks * std::max(last, before) : banks);
    source.define("TWOS", std::size_t{1} << static_cast<unsigned>(std::countr_zero(plan.padded)));
}

}  // namespace

LineTile::LineTile(const FftPlan& plan, const Request& request, const Device& device) : components(request.components) {
    const DeviceLimits& limits = device.limits();
    const std::size_t complex_bytes = 2 * real_bytes(request.precision),
                      room = limits.shared_bytes - request.other_shared_bytes;
    pitch = round_up(plan.padded, banks_for(request.precision));
    const std::size_t line_bytes = components * pitch * complex_bytes;

    // Enough points to occupy a workgroup, and across x enough neighbours to fill a 32-byte sector of memory.
    constexpr std::size_t wanted_points = 2048, sector_bytes = 32;
    const std::size_t wanted_groups = std::max<std::size_t>(2 * limits.multiprocessors, 256);
    const std::size_t filling = std::min(wanted_points / (components * plan.padded), request.all_lines / wanted_groups);
    const std::size_t least = std::min(request.all_lines, 256 / (components * plan.padded));
    lines = std::max({filling, least, request.is_contiguous ? 1 : sector_bytes / complex_bytes});
    is_shared = line_bytes <= room;
    if (is_shared) lines = std::min(lines, room / line_bytes);
    lines = std::bit_floor(lines);
    side_by_side = request.is_contiguous ? 1 : lines;
    complexes = components * lines * pitch;

    const std::size_t points = components * lines * plan.padded;
    // A thread for each butterfly; on a device that this leaves idle, up to one for each point.
    constexpr std::size_t threads_a_multiprocessor = 512;
    const std::size_t butterfly = !plan.stages.empty() && plan.stages.back().radix == 16 ? 16 : 8;
    const std::size_t busy_share =
                          request.all_lines * plan.length / (limits.multiprocessors * threads_a_multiprocessor),
                      points_a_thread =
                          request.works_point_by_point ? std::clamp<std::size_t>(busy_share, 1, 8) : butterfly;
    // Several workgroups of 256 fit on a multiprocessor, so that one computes while another loads.
    const bool alone = 2 * lines * line_bytes > limits.shared_bytes;
    const std::size_t tuned =
        std::clamp<std::size_t>(std::bit_ceil(lines * plan.padded / points_a_thread), 32, alone ? 512 : 256);
    const auto iterations_with = [&](std::size_t threads) {
        return (points / threads + 2) * (2 * plan.stages.size() + 16);
    };
    const bool as_asked = request.workgroup > 0 && limits.items_per_launch(iterations_with(request.workgroup)) > 1;
    workgroup = std::min(as_asked ? request.workgroup : tuned, limits.workgroup);
    iterations_a_step = iterations_with(workgroup);
    steps_a_launch = limits.items_per_launch(iterations_a_step);
}

void LineTile::add_to(KernelSource& source, const FftPlan& plan, std::span<const FftPlan::Stage> stages) const {
    source.shared_complexes = is_shared ? complexes : 0;
    source.define("COMPONENTS", components).define("LINES", lines).define("PITCH", pitch);
    source.define("LENGTH", plan.length).define("PADDED", plan.padded);
    define_swizzle(source.define("SIDE_BY_SIDE", side_by_side), plan, side_by_side);
    if (is_shared) source.define("TILE_IS_SHARED", 1);
    if (plan.uses_bluestein()) source.define("CHIRP", plan.chirp).define("RESPONSE", plan.kernel);
    source.include("compute/device/kernels/line_tile.kernel");
    source.text += print_stages(stages);
    source.include("compute/device/kernels/line_transform.kernel");
}

Buffer upload_plan(const FftPlan& plan, Precision precision, Stream& stream) {
    // Twiddles as [point][butterfly], so that neighbouring threads read neighbouring places.
    auto table = plan.table;
    for (const auto& [radix, stride, twiddles] : plan.stages) {
        for (std::size_t k = 0; k < (radix - 1) * stride && stride > 1; ++k)
            table[twiddles + k] = plan.table[twiddles + k % stride * (radix - 1) + k / stride];
    }
    return stream.allocate_from(
        rounded_to(precision, {reinterpret_cast<const double*>(table.data()), 2 * table.size()}));
}

}  // namespace orrery

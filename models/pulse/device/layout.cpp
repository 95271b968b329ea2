#include "models/pulse/device/layout.hpp"

namespace orrery::pulse {
namespace {

/// The rows of the matrix into which the time axis is folded; 1 if it is not.
std::size_t fold_of(std::size_t times, std::size_t lines, std::size_t line_bytes_a_time, std::size_t shared_bytes) {
    constexpr std::size_t short_line = 512, enough_lines = 128;
    const bool fits = (is_smooth(times) ? 1 : 3) * times * line_bytes_a_time * 9 / 8 < shared_bytes;
    if (fits && (times <= short_line || lines >= enough_lines)) return 1;
    auto rows = static_cast<std::size_t>(std::sqrt(as_real(times)));
    while (times % rows != 0) --rows;
    return rows;
}

void include_pulse_files(KernelSource& kernel, std::initializer_list<const char*> files) {
    for (const char* file : files) kernel.include(std::string("models/pulse/") + file + ".kernel");
}

}  // namespace

DeviceLayout::DeviceLayout(const Space& field_space, const Load& load, const Target& target)
    : space(field_space),
      precision(target.precision),
      rows(load.rows | rows_from(row_field, static_cast<uint>(space.components))),
      times(space.grid.points),
      points(space.plane.points()),
      shots(load.shots),
      most_groups((rows & dose_rows) != 0 ? points : 0),
      lanes(std::clamp<std::size_t>(target.stream->device().limits().subgroup, 8, 32)) {
    const Device& device = target.stream->device();
    // Whole groups of lanes, and no fewer threads than `control_steps` needs.
    const auto workgroup = round_up<std::size_t>(target.workgroup, 32);
    constexpr std::size_t exchange_bytes_a_thread = 8, counter_bytes = 16;
    const std::size_t complex_bytes = 2 * real_bytes(precision), most_threads = std::max<std::size_t>(workgroup, 512),
                      reduction_bytes = most_threads * exchange_bytes_a_thread +
                                        slot_count * most_threads / lanes * complex_bytes + counter_bytes;
    const auto axis = [&](std::size_t length, std::size_t stride, std::size_t components) {
        const FftPlan plan = *FftPlan::shared(length);
        const std::size_t lines = points * times / length;
        const LineTile tile(plan, {components, lines, stride == 1, precision, workgroup, reduction_bytes, true},
                            device);
        const std::size_t groups = divide_up(lines, tile.lines);
        most_groups = std::max(most_groups, groups);
        if (!tile.is_shared) scratch = std::max(scratch, shots * groups * tile.complexes);
        return Axis{plan, stride, tile, groups, upload_plan(plan, precision, *target.stream)};
    };

    // The number of shots plays no part, so that the size of a batch changes no bit.
    const std::size_t height = fold_of(times, points, row_slots() * complex_bytes,
                                       device.limits().shared_bytes - reduction_bytes),
                      width = times / height;
    time_axes.push_back(axis(width, 1, row_slots()));
    if (height > 1) time_axes.push_back(axis(height, width, row_slots()));
    mode_at.reserve(times);
    twiddles.reserve(times);
    for (std::size_t place = 0; place < times; ++place) {
        const std::size_t low = height > 1 ? time_axes[1].plan.mode_at[place / width] : 0;
        mode_at.push_back(low + height * time_axes[0].plan.mode_at[place % width]);
        twiddles.push_back(root_of_unity(low * (place % width), times));
    }

    const Plane& plane = space.plane;
    // With one time all terms act within a visit along x.
    const std::size_t carried = times == 1 ? row_slots() : plane_slots();
    if (plane.geometry == Geometry::cartesian)
        plane_axes = {axis(plane.rows, plane.columns * times, carried), axis(plane.columns, times, carried)};
    for (std::size_t point = 0; point < points; ++point) {
        kappa_at.push_back(plane_axes.empty() ? point
                                              : plane_axes[0].plan.mode_at[point / plane.columns] * plane.columns +
                                                    plane_axes[1].plan.mode_at[point % plane.columns]);
    }
    for (auto* axes : {&time_axes, &plane_axes}) {
        for (Axis& each : *axes) each.source = visit_source(each);
    }
}

KernelSource DeviceLayout::source(std::size_t workgroup) const {
    KernelSource source{.precision = precision, .workgroup = workgroup};
    source.define("FIELDS", space.components).define("TIMES", times).define("POINTS", points);
    return source.define("ROWS", row_slots()).define("MOST_GROUPS", most_groups);
}

KernelSource DeviceLayout::visit_source(const Axis& axis) const {
    KernelSource kernel = source(axis.tile.workgroup);
    axis.tile.add_to(kernel, axis.plan, axis.plan.stages);
    kernel.define("SIZE", points * times).define("STRIDE", axis.stride).define("GROUPS", axis.groups);
    kernel.define("BAND_EDGE", band_edge()).define("CONSTANTS", constants()).define("POINT_TABLES", point_tables());
    kernel.define("WEIGHTS", weights()).define("EDGE_TIMES", edge_points(times));
#define ORRERY_DEFINE_ROW(name, first, count) kernel.define("row_" #name, slot_of(first));
    ORRERY_PULSE_ROWS(ORRERY_DEFINE_ROW)
#undef ORRERY_DEFINE_ROW
    include_pulse_files(kernel, {"terms/symbols", "device/control_layout", "device/site", "engine/complex",
                                 "engine/erk43", "terms/field", "terms/kerr", "terms/carrier", "terms/rotational_raman",
                                 "terms/plasma", "terms/gain", "device/operations"});
    return kernel;
}

void DeviceLayout::add_reductions(KernelSource& kernel) const {
    kernel.define("REDUCTION_START", kernel.shared_complexes).shared_complexes += slot_count * kernel.workgroup / lanes;
    include_pulse_files(kernel.include_lanes(lanes), {"device/group_reduce"});
}

void DeviceLayout::add_step_control(KernelSource& kernel, bool ionises) const {
    kernel.define("IONISED_POINTS", ionises ? points : 0);
    include_pulse_files(kernel, {"physics/profile", "engine/step_control", "device/control_steps"});
}

}  // namespace orrery::pulse

#include "compute/device/line_pass.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "compute/base/error.hpp"
#include "compute/device/device_program.hpp"

namespace orrery {
namespace {

constexpr std::size_t first_program_code = 2;
constexpr std::size_t groups_sharing_scratch = 256;

std::uint64_t serial_of(const Pointwise& f) {
    return device_program(f).serial;
}

}  // namespace

LinePass::LinePass(const GridLayout& layout, std::size_t axis, Stream& stream, std::size_t workgroup)
    : layout_(layout), axis_(axis), plan_(layout.plans[axis]), stream_(stream), workgroup_(workgroup) {
    const std::span parts(reinterpret_cast<const double*>(plan_.table.data()), 2 * plan_.table.size());
    plan_table_ = stream.allocate_from(rounded_to(layout.precision, parts));
}

LinePass::Geometry LinePass::geometry_for(std::size_t components) const {
    const DeviceLimits& limits = stream_.device().limits();
    const std::size_t complex_bytes = 2 * real_bytes(layout_.precision);
    const std::size_t all_lines = layout_.trajectories * layout_.point_count() / plan_.length;
    Geometry g{.pitch = (plan_.padded + plan_.padded / 8) | 1U};
    const std::size_t line_bytes = components * g.pitch * complex_bytes;

    // Enough points to occupy a workgroup, and across x enough neighbours to fill a 32-byte sector of memory.
    constexpr std::size_t wanted_points = 2048, sector_bytes = 32, wanted_groups = 256;
    const std::size_t filling = std::min(wanted_points / (components * plan_.padded), all_lines / wanted_groups);
    const std::size_t least = std::min(all_lines, 256 / (components * plan_.padded));
    g.lines = std::max({filling, least, axis_ == 0 ? 1 : sector_bytes / complex_bytes});
    g.in_shared_memory = line_bytes <= limits.shared_bytes;
    if (g.in_shared_memory) g.lines = std::min(g.lines, limits.shared_bytes / line_bytes);
    g.lines = std::bit_floor(g.lines);
    g.groups = divide_up(all_lines, g.lines);

    const std::size_t points = components * g.lines * plan_.padded;
    // Registers allow several workgroups of 256 on a multiprocessor, so that one computes while another loads.
    const bool alone = 2 * g.lines * line_bytes > limits.shared_bytes;
    const std::size_t tuned = std::clamp<std::size_t>(std::bit_ceil(points / 8), 32, alone ? 512 : 256);
    const auto turns_a_step = [&](std::size_t threads) {
        return (points / threads + 2) * (2 * plan_.stages.size() + 16);
    };
    const bool as_asked = workgroup_ > 0 && 2 * turns_a_step(workgroup_) <= limits.loop_turns;
    g.workgroup = std::min(as_asked ? workgroup_ : tuned, limits.workgroup);
    g.steps_a_launch = limits.loop_turns / turns_a_step(g.workgroup);
    if (g.steps_a_launch == 0) {
        throw DeviceError(
            fmt::format("a line of {} points is too long for {}; choose a length with only small prime factors",
                        plan_.length, stream_.device().info().label()));
    }
    return g;
}

KernelSource LinePass::source_for(std::size_t components, const std::vector<Pointwise>& programs) const {
    const Geometry g = geometry_for(components);
    KernelSource source =
        grid_source(layout_, g.workgroup, std::ranges::any_of(programs, [](auto& f) { return uses_noise(*f); }));
    source.shared_complexes = g.in_shared_memory ? components * g.lines * g.pitch : 0;
    source.define("COMPONENTS", components).define("LINES", g.lines).define("PITCH", g.pitch);
    source.define("LENGTH", plan_.length).define("PADDED", plan_.padded).define("STRIDE", layout_.point_stride(axis_));
    if (plan_.uses_bluestein()) source.define("CHIRP", plan_.chirp).define("RESPONSE", plan_.kernel);
    source.include("compute/device/kernels/line_tile.kernel");
    source.text += print_stages(plan_);

    source.text +=
        "FUNCTION void run_program(Tile tile, Call call, uint trajectory, uint point, uint line, uint j) {\n";
    const auto in_tile = [](std::size_t, std::size_t c) { return fmt::format("TILE({}u * LINES + line, j)", c); };
    for (std::size_t k = 0; k < programs.size(); ++k) {
        const Statements body = device_program(programs[k]).print(in_tile);
        source.text += fmt::format("if (call.code == {}u) {{\n{}", first_program_code + k, body.text);
        for (std::size_t c = 0; c < components; ++c) {
            source.text +=
                fmt::format("{} = complex({}, {});\n", in_tile(0, c), body.results[2 * c], body.results[2 * c + 1]);
        }
        source.text += "}\n";
    }
    source.text += "}\n";
    return source.include("compute/device/kernels/line_pass.kernel");
}

void LinePass::run(const Field& field, std::span<const PassStep> steps, Tape& tape) {
    std::vector<Pointwise> programs;
    for (const PassStep& step : steps) {
        if (step.program && std::ranges::find(programs, step.program) == programs.end())
            programs.push_back(step.program);
    }
    std::ranges::sort(programs, {}, serial_of);
    std::vector<std::uint64_t> key{field->components};
    std::ranges::transform(programs, std::back_inserter(key), serial_of);
    auto& kernel = kernels_[key];
    if (!kernel) kernel = stream_.device().kernel(source_for(field->components, programs));

    const Geometry g = geometry_for(field->components);
    const std::size_t groups_a_launch = g.in_shared_memory ? g.groups : std::min(g.groups, groups_sharing_scratch);
    const std::size_t scratch_bytes =
        groups_a_launch * field->components * g.lines * g.pitch * 2 * real_bytes(layout_.precision);
    if (!g.in_shared_memory && scratch_.size() < scratch_bytes) scratch_ = stream_.allocate(scratch_bytes);

    for (std::size_t done = 0; done < steps.size(); done += g.steps_a_launch) {
        const auto part = steps.subspan(done, std::min(g.steps_a_launch, steps.size() - done));
        std::vector<std::size_t> records;
        for (const PassStep& step : part) {
            const auto index = static_cast<std::size_t>(std::ranges::find(programs, step.program) - programs.begin());
            records.push_back(
                step.program ? tape.record(first_program_code + index, device_program(step.program).tables, step.call)
                             : tape.record(step.kind == PassStep::Kind::inverse ? 1 : 0, {}, {}));
        }
        for (std::size_t first = 0; first < g.groups; first += groups_a_launch) {
            tape.launch(kernel, std::min(groups_a_launch, g.groups - first),
                        {{"field", *field->buffer()},
                         {"plan", plan_table_},
                         {"scratch", scratch_},
                         {"first_record", records[0]},
                         {"record_count", records.size()},
                         {"first_group", first}},
                        {programs.begin(), programs.end()});
        }
    }
}

}  // namespace orrery

#include "compute/device/line_pass.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "compute/device/device_program.hpp"
#include "compute/fft/stages.hpp"

namespace orrery {
namespace {

constexpr std::size_t first_program_code = 2;
constexpr std::size_t groups_sharing_scratch = 256;

std::uint64_t serial_of(const Pointwise& f) {
    return device_program(f).serial;
}

bool has_outer_stages(const FftPlan& plan) {
    return !plan.uses_bluestein() && plan.stages.size() > 1;
}

/// The radix of the last stage, whose outputs lie far apart in the field; 1 if they do not.
std::size_t spread_radix(const FftPlan& plan) {
    return has_outer_stages(plan) ? plan.stages.back().radix : 1;
}

/// Whether a thread can hold such a butterfly of every component.
bool fits_registers(std::size_t radix, std::size_t components, Precision precision) {
    return components * 2 * real_bytes(precision) <= (radix == 16 ? 16 : 32);
}

/// In nodes of its graph.
std::size_t size_of(const Pointwise& program) {
    return in_order(program->graph.outputs).size() + (uses_noise(*program) ? 100 : 0);
}

std::string print_function(const std::string& name, const DeviceProgram& program, std::size_t components) {
    const Statements body = program.print([](std::size_t, std::size_t c) { return fmt::format("values.at[{}]", c); });
    std::string text = fmt::format("FUNCTION Values {}(Call call, uint trajectory, uint point, Values values) {{\n{}",
                                   name, body.text);
    for (std::size_t c = 0; c < components; ++c)
        text += fmt::format("values.at[{}] = complex({}, {});\n", c, body.results[2 * c], body.results[2 * c + 1]);
    return text + "return values;\n}\n";
}

/// A function of `line_side.kernel`. A `stage` of radix 1 leaves all stages to the tile.
void add_side(KernelSource& source, const FftPlan& plan, const FftPlan::Stage& stage, bool in_modes,
              const std::vector<Pointwise>& programs, std::size_t components, const DeviceInfo& device) {
    // The time that compilers take grows faster than the text, above all that of a software device.
    const std::size_t most_unrolled_nodes = device.software ? 300 : 1600;
    const std::string side = in_modes ? "modes" : "points";
    std::string calls;
    for (std::size_t k = 0; k < programs.size(); ++k) {
        const DeviceProgram& program = device_program(programs[k]);
        const std::string name = fmt::format("program_{}_of_{}", k, side);
        const std::size_t nodes = size_of(programs[k]);
        source.text += print_function(name, program, components);
        calls +=
            fmt::format("{}({}u, {}) ", stage.radix > 1 && stage.radix * nodes > most_unrolled_nodes ? "LONG" : "SHORT",
                        first_program_code + k, name);
    }
    std::string in_tile = "TILE_AFTER(c * LINES + line, j, k * (LENGTH / RADIX))";
    if (in_modes) {
        in_tile = stage.radix > 1 ? "TILE_AFTER(c * LINES + line, j * RADIX, k)"
                                  : fmt::format("TILE(c * LINES + line, j % {0}u * {1}u + j / {0}u)",
                                                plan.length / spread_radix(plan), spread_radix(plan));
    }
    const auto butterfly = [&](bool inverse) {
        return "Complexes plan = visit.plan;\n" + print_butterfly(stage, inverse, "values[{0}].at[c]");
    };
    source.define("RADIX", stage.radix).text +=
        as_macro("VISIT", "visit_" + side) + as_macro("IN_TILE(j, k)", in_tile) +
        as_macro("LAST_STAGE", butterfly(!in_modes)) + as_macro("FIRST_STAGE", butterfly(in_modes)) +
        as_macro("PROGRAMS", calls);
    source.include("compute/device/kernels/line_side.kernel");
}

}  // namespace

void LinePass::adapt(FftPlan& plan, const GridLayout& layout, std::size_t components) {
    // Radix 16 saves an exchange through shared memory. But it has work for fewer threads, of which short lines on a
    // small grid have too few already.
    const bool is_large = plan.length > 512 || layout.point_count() >= std::size_t{1} << 17U;
    if (is_large && !plan.uses_bluestein() && fits_registers(16, components, layout.precision))
        set_stages(plan, radices_of(plan.length, true));
    const std::size_t radix = spread_radix(plan), butterflies = plan.length / radix;
    const auto modes = plan.mode_at;
    for (std::size_t place = 0; place < plan.length; ++place)
        plan.mode_at[place] = modes[place % butterflies * radix + place / butterflies];
}

LinePass::LinePass(CallQueue& call_queue, std::size_t axis, std::size_t workgroup)
    : call_queue_(call_queue),
      layout_(call_queue.layout()),
      axis_(axis),
      plan_(layout_.plans[axis]),
      stream_(call_queue.stream()),
      workgroup_(workgroup),
      plan_table_(upload_plan(plan_, layout_.precision, stream_)) {}

LineTile LinePass::tile_for(std::size_t components) const {
    return {plan_,
            {components, all_lines(), axis_ == 0, layout_.precision, workgroup_, 0, !fuses(components)},
            stream_.device()};
}

bool LinePass::fuses(std::size_t components) const {
    // With fewer, a thread for each butterfly leaves most of the device idle during the programs.
    constexpr std::size_t least_points_a_multiprocessor = 768;
    return has_outer_stages(plan_) && fits_registers(plan_.stages.back().radix, components, layout_.precision) &&
           all_lines() * plan_.length >= least_points_a_multiprocessor * stream_.device().limits().multiprocessors;
}

KernelSource LinePass::source_for(const LineTile& tile, const Programs& programs) const {
    const bool with_noise = std::ranges::any_of(programs | std::views::join, [](auto& f) { return uses_noise(*f); });
    KernelSource source = grid_source(layout_, tile.workgroup, with_noise);

    const bool is_fused = fuses(tile.components);
    // One component and short programs get by with twice the registers of a butterfly in float64, and then more threads
    // hide each other's waits.
    const auto is_short = [](const Pointwise& program) { return size_of(program) <= 40; };
    const std::size_t radix = is_fused ? std::ranges::max(plan_.stages, {}, &FftPlan::Stage::radix).radix : 1;
    if (is_fused && tile.components == 1 && std::ranges::all_of(programs | std::views::join, is_short) &&
        (radix <= 8 || radix == 16)) {
        const std::size_t tile_bytes = tile.complexes * 2 * real_bytes(layout_.precision),
                          threads = radix <= 8 ? 1024 : 512;
        const DeviceLimits& limits = stream_.device().limits();
        const std::size_t at_hand = divide_up(all_lines(), tile.lines * limits.multiprocessors);
        source.resident_groups = std::clamp<std::size_t>(
            std::min({threads / tile.workgroup, limits.shared_bytes / tile_bytes, at_hand}), 1, 16);
    }
    const std::span stages(plan_.stages);
    tile.add_to(source.define("STRIDE", layout_.point_stride(axis_)), plan_,
                is_fused ? stages.subspan(1, stages.size() - 2) : stages);
    source.include("compute/device/kernels/line_visit.kernel");
    for (const bool in_modes : {false, true}) {
        const FftPlan::Stage none{1, 1, 0};
        add_side(source, plan_, is_fused ? (in_modes ? stages.back() : stages.front()) : none, in_modes,
                 programs[in_modes ? 1 : 0], tile.components, stream_.device().info());
    }
    source.include("compute/device/kernels/line_pass.kernel").name += std::string("_") + "xyz"[axis_];
    return source;
}

const std::shared_ptr<LazyKernel>& LinePass::kernel_for(const LineTile& tile, const Programs& programs) {
    std::vector<std::uint64_t> key{tile.components, programs[0].size()};
    std::ranges::transform(programs | std::views::join, std::back_inserter(key), serial_of);
    auto& kernel = kernels_[key];
    if (!kernel) kernel = std::make_shared<LazyKernel>(source_for(tile, programs));
    return kernel;
}

void LinePass::run(const Field& field, std::span<const PassStep> steps) {
    const LineTile tile = tile_for(field->components);
    while (!steps.empty()) {
        std::size_t count = 0;
        for (auto last = PassStep::Kind::pointwise; count < std::min(steps.size(), tile.steps_a_launch); ++count) {
            if (steps[count].program) continue;
            if (std::exchange(last, steps[count].kind) == steps[count].kind) break;
        }
        launch(field, tile, steps.first(count));
        steps = steps.subspan(count);
    }
}

void LinePass::launch(const Field& field, const LineTile& tile, std::span<const PassStep> steps) {
    const auto first_transform = std::ranges::find(steps, nullptr, &PassStep::program);
    const bool starts_in_modes = first_transform != steps.end() && first_transform->kind == PassStep::Kind::inverse;
    const auto for_steps = [&](const auto& visit) {
        for (bool in_modes = starts_in_modes; const PassStep& step : steps) {
            visit(step, in_modes ? 1 : 0);
            if (!step.program) in_modes = !in_modes;
        }
    };
    Programs programs;
    for_steps([&](const PassStep& step, std::size_t side) {
        if (step.program && std::ranges::count(programs[side], step.program) == 0)
            programs[side].push_back(step.program);
    });
    for (auto& side : programs) std::ranges::sort(side, {}, serial_of);
    std::vector<std::size_t> records;
    for_steps([&](const PassStep& step, std::size_t side) {
        const auto index =
            static_cast<std::size_t>(std::ranges::find(programs[side], step.program) - programs[side].begin());
        records.push_back(
            call_queue_.record(step.program ? first_program_code + index : side, step.program, step.call));
    });

    const std::size_t groups = divide_up(all_lines(), tile.lines);
    const std::size_t groups_a_launch = tile.is_shared ? groups : std::min(groups, groups_sharing_scratch);
    const std::size_t scratch_bytes = groups_a_launch * tile.complexes * 2 * real_bytes(layout_.precision);
    if (!tile.is_shared && scratch_.size() < scratch_bytes) scratch_ = stream_.allocate(scratch_bytes);
    for (std::size_t first = 0; first < groups; first += groups_a_launch) {
        call_queue_.launch(kernel_for(tile, programs), std::min(groups_a_launch, groups - first),
                           {{"field", call_queue_.buffer_of(field)},
                            {"plan", plan_table_},
                            {"scratch", scratch_},
                            {"first_record", records[0]},
                            {"record_count", records.size()},
                            {"first_group", first},
                            {"starts_in_modes", std::size_t{starts_in_modes}}},
                           steps.size() * tile.iterations_a_step);
    }
}

}  // namespace orrery

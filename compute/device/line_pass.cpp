#include "compute/device/line_pass.hpp"

#include <fmt/format.h>

#include <algorithm>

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
    : layout_(layout),
      axis_(axis),
      plan_(layout.plans[axis]),
      stream_(stream),
      workgroup_(workgroup),
      plan_table_(upload_plan(plan_, layout.precision, stream)) {}

LineTile LinePass::tile_for(std::size_t components) const {
    return {plan_, {components, all_lines(), axis_ == 0, layout_.precision, workgroup_}, stream_.device()};
}

KernelSource LinePass::source_for(std::size_t components, const std::vector<Pointwise>& programs) const {
    const LineTile tile = tile_for(components);
    KernelSource source =
        grid_source(layout_, tile.workgroup, std::ranges::any_of(programs, [](auto& f) { return uses_noise(*f); }));
    tile.add_to(source.define("STRIDE", layout_.point_stride(axis_)), plan_);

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
    source.include("compute/device/kernels/line_pass.kernel").name += std::string("_") + "xyz"[axis_];
    return source;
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

    const LineTile tile = tile_for(field->components);
    const std::size_t groups = divide_up(all_lines(), tile.lines);
    const std::size_t groups_a_launch = tile.is_shared ? groups : std::min(groups, groups_sharing_scratch);
    const std::size_t scratch_bytes = groups_a_launch * tile.complexes * 2 * real_bytes(layout_.precision);
    if (!tile.is_shared && scratch_.size() < scratch_bytes) scratch_ = stream_.allocate(scratch_bytes);

    for (std::size_t done = 0; done < steps.size(); done += tile.steps_a_launch) {
        const auto part = steps.subspan(done, std::min(tile.steps_a_launch, steps.size() - done));
        std::vector<std::size_t> records;
        for (const PassStep& step : part) {
            const auto index = static_cast<std::size_t>(std::ranges::find(programs, step.program) - programs.begin());
            records.push_back(
                step.program ? tape.record(first_program_code + index, device_program(step.program).tables, step.call)
                             : tape.record(step.kind == PassStep::Kind::inverse ? 1 : 0, {}, {}));
        }
        for (std::size_t first = 0; first < groups; first += groups_a_launch) {
            tape.launch(kernel, std::min(groups_a_launch, groups - first),
                        {{"field", *field->buffer()},
                         {"plan", plan_table_},
                         {"scratch", scratch_},
                         {"first_record", records[0]},
                         {"record_count", records.size()},
                         {"first_group", first}},
                        {programs.begin(), programs.end()}, part.size() * tile.iterations_a_step);
        }
    }
}

}  // namespace orrery

#include "compute/device/device_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <stdexcept>

#include "compute/base/text.hpp"
#include "compute/device/device_grid.hpp"
#include "compute/device/device_tables.hpp"
#include "compute/grid/leaves.hpp"
#include "compute/grid/tabulate.hpp"
#include "compute/random/philox.hpp"

namespace orrery {
namespace {

std::atomic<std::uint64_t> programs_made;

/// The place of `point` in a table over these loops.
std::string index_in(const GridLayout& layout, std::span<const Loop> loops) {
    if (loops.size() == layout.axes) return "point";
    std::string index;
    std::size_t stride = 1;
    for (const Loop& loop : loops) {
        index += fmt::format("{}point / {}u % {}u * {}u", index.empty() ? "" : " + ", layout.point_stride(loop.axis),
                             loop.count, stride);
        stride *= loop.count;
    }
    return index;
}

}  // namespace

DeviceProgram::DeviceProgram(Hoisted hoisted, std::span<CallQueue* const> queues, bool is_update)
    : Program(std::move(hoisted)), ir(graph.outputs), tables(queues.size()), serial(programs_made++) {
    const GridLayout& layout = queues[0]->layout();
    std::vector<TablePlace> places;
    for (const Real& table : graph.tables) {
        const auto loops = loops_over(layout, table->dependence);
        places.push_back({table, first_constant});
        table_indices.push_back(fmt::format("{}u + {}", first_constant, index_in(layout, loops)));
        first_constant += turns_of(loops);
    }
    const std::vector<double> constants = runtime_constants(ir);
    if (first_constant + constants.size() == 0) return;
    for (std::size_t m = 0; m < queues.size(); ++m) {
        Stream& stream = queues[m]->stream();
        const Precision precision = is_update ? wide_precision(stream) : layout.precision;
        tables[m] = stream.allocate((first_constant + constants.size()) * real_bytes(precision));
        stream.upload(tables[m], first_constant * real_bytes(precision), rounded_to(precision, constants));
    }
    fill_tables(places, queues, tables);
}

Statements DeviceProgram::print(const std::function<std::string(std::size_t, std::size_t)>& read) const {
    std::string loads;
    std::set<std::string> loaded;
    const auto part_of = [&](const std::string& name, const std::string& value, std::size_t part) {
        if (loaded.insert(name).second) loads += fmt::format("Complex {} = {};\n", name, value);
        return name + (part % 2 == 0 ? ".x" : ".y");
    };
    const auto leaf_text = [&](const Real& node) {
        const auto slot = static_cast<std::size_t>(node->slot);
        if (node->op == Op::input)
            return part_of(fmt::format("f{}", slot / 2), read(field_of(node), plane_of(node) / 2), slot);
        if (node->op == Op::noise)
            return part_of(fmt::format("n{}", slot / 2), fmt::format("draw_at(call, trajectory, point, {}u)", slot / 2),
                           slot);
        if (node->op == Op::table) return fmt::format("call.tables.at[{}]", table_indices[slot]);
        if (node->op == Op::uniform) return fmt::format("call.numbers.at[call.first_number + {}u]", slot);
        if (node->op != Op::per_trajectory) throw std::logic_error("a leaf that was not hoisted has reached a kernel");
        return fmt::format("real(call.variables.at[trajectory * call.per_trajectory + {}u])", slot);
    };
    Statements printed = print_ir(
        ir, leaf_text, [&](std::size_t number) { return fmt::format("call.tables.at[{}u]", first_constant + number); });
    printed.text.insert(0, loads);
    return printed;
}

KernelSource grid_source(const GridLayout& layout, std::size_t workgroup, bool with_noise) {
    KernelSource source{.precision = layout.precision, .workgroup = workgroup};
    source.define("POINTS", layout.point_count()).define("TRAJECTORIES", layout.trajectories);
    source.define("RECORD_WORDS", record_words).include("compute/device/kernels/call.kernel");
    if (with_noise) philox::include_draws(source).include("compute/device/kernels/draw.kernel");
    return source;
}

bool uses_noise(const Program& program) {
    return std::ranges::any_of(in_order(program.graph.outputs), [](const Real& node) { return node->op == Op::noise; });
}

std::string as_macro(std::string_view name, const std::string& text) {
    return fmt::format("#define {} {}\n", name, replace_all(text, "\n", " "));
}

}  // namespace orrery

#include "compute/device/device_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <stdexcept>

#include "compute/device/call_queue.hpp"
#include "compute/grid/leaves.hpp"
#include "compute/grid/tabulate.hpp"
#include "compute/random/philox.hpp"
#include "compute/system/machine.hpp"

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

DeviceProgram::DeviceProgram(Hoisted hoisted, const GridLayout& layout, const Team& team)
    : Program(std::move(hoisted)), ir(graph.outputs), tables(team.size()), serial(programs_made++) {
    const std::size_t real = real_bytes(layout.precision);
    std::vector<std::size_t> offsets{0};
    std::map<Dependence, std::vector<std::size_t>> by_axes;
    for (const Real& table : graph.tables) {
        const auto loops = loops_over(layout, table->dependence);
        by_axes[table->dependence].push_back(table_indices.size());
        table_indices.push_back(fmt::format("{}u + {}", offsets.back(), index_in(layout, loops)));
        offsets.push_back(offsets.back() + turns_of(loops));
    }
    first_constant = offsets.back();
    const Bytes constants = rounded_to(layout.precision, runtime_constants(ir));
    if (first_constant + constants.size() == 0) return;
    for (std::size_t m = 0; m < team.size(); ++m)
        tables[m] = team[m].stream->allocate(first_constant * real + constants.size());
    const auto upload = [&](std::size_t first, std::span<const std::byte> values) {
        for (std::size_t m = 0; m < team.size(); ++m) team[m].stream->upload(tables[m], first * real, values);
    };
    upload(first_constant, constants);
    for (const auto& [dependence, members] : by_axes) {
        // In pieces, so that the host never holds a large table.
        constexpr std::size_t most_bytes = std::size_t{64} << 20U;
        const auto loops = loops_over(layout, dependence);
        const std::size_t points = turns_of(loops),
                          piece = std::min(points, divide_up(most_bytes, members.size() * real));
        const LazyMemory memory(members.size() * piece * real);
        std::vector<Real> outputs;
        std::vector<std::byte*> destinations;
        for (const std::size_t k : members) {
            destinations.push_back(&memory.bytes()[outputs.size() * piece * real]);
            outputs.push_back(graph.tables[k]);
        }
        for (std::size_t first = 0; first < points; first += piece) {
            tabulate(outputs, layout, loops, layout.precision, destinations, first, piece);
            for (std::size_t k = 0; k < members.size(); ++k)
                upload(offsets[members[k]] + first, {destinations[k], std::min(piece, points - first) * real});
        }
    }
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
        return fmt::format("call.numbers.at[call.first_number + {}u + trajectory * call.per_trajectory]",
                           graph.scalars.size() + slot);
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

}  // namespace orrery

#include "compute/device/device_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "compute/device/device_program.hpp"
#include "compute/grid/tabulate.hpp"
#include "compute/system/machine.hpp"

namespace orrery {
namespace {

/// Tables over the same axes, which mostly share their subexpressions.
struct TableGroup {
    std::vector<Real> graphs;
    std::vector<std::size_t> firsts;
};

/// Whether the table repays a kernel, and gets the host's values from it but for rounding. One with a jump does not:
/// rounding decides on which side of a wall a point lies.
bool suits_a_device(const Real& table, const GridLayout& layout) {
    constexpr std::size_t least_entries = 1U << 16U, most_nodes = 1000;
    const auto loops = loops_over(layout, table->dependence);
    if (loops.size() < 2 || turns_of(loops) < least_entries) return false;
    const auto nodes = in_order(AxisFactors({&table, 1}).outputs);
    return nodes.size() <= most_nodes && std::ranges::none_of(nodes, [](const Real& node) {
               const Op op = node->op;
               return op == Op::lookup || op == Op::floor || op == Op::less || op == Op::less_equal ||
                      op == Op::equal || op == Op::select;
           });
}

void fill_on_host(const TableGroup& group, std::span<const Loop> loops, std::span<CallQueue* const> queues,
                  std::span<const Buffer> buffers) {
    // In pieces, so that the host never holds a large table.
    constexpr std::size_t most_bytes = std::size_t{64} << 20U;
    const GridLayout& layout = queues[0]->layout();
    const std::size_t real = real_bytes(layout.precision), count = group.graphs.size(), entries = turns_of(loops),
                      piece = std::min(entries, divide_up(most_bytes, count * real));
    const LazyMemory memory(count * piece * real);
    std::vector<std::byte*> destinations;
    for (std::size_t k = 0; k < count; ++k) destinations.push_back(&memory.bytes()[k * piece * real]);
    for (std::size_t first = 0; first < entries; first += piece) {
        tabulate(group.graphs, layout, loops, layout.precision, destinations, first, piece);
        for (std::size_t k = 0; k < count; ++k) {
            for (std::size_t m = 0; m < queues.size(); ++m) {
                queues[m]->stream().upload(buffers[m], (group.firsts[k] + first) * real,
                                           {destinations[k], std::min(piece, entries - first) * real});
            }
        }
    }
}

void fill_on_devices(const TableGroup& group, std::span<const Loop> loops, std::span<CallQueue* const> queues,
                     std::span<const Buffer> buffers) {
    const GridLayout& layout = queues[0]->layout();
    const AxisFactors factored(group.graphs);
    const LinearIr ir(factored.outputs);
    std::vector<double> values = runtime_constants(ir);
    std::vector<std::string> factor_texts;
    for (const Real& factor : factored.factors) {
        const auto axis = static_cast<std::size_t>(std::countr_zero(factor->dependence));
        const auto loop = std::ranges::find(loops, axis, &Loop::axis);
        const std::size_t first = values.size();
        values.resize(first + loop->count);
        tabulate({&factor, 1}, layout, {loop, 1}, Precision::float64,
                 std::array{reinterpret_cast<std::byte*>(&values[first])});
        factor_texts.push_back(
            fmt::format("FACTOR({}u + entry / {}u % {}u)", first, turns_of({loops.begin(), loop}), loop->count));
    }
    Statements body = print_ir(
        ir, [&](const Real& node) { return factor_texts[static_cast<std::size_t>(node->slot)]; },
        [](std::size_t k) { return fmt::format("FACTOR({}u)", k); });
    for (std::size_t k = 0; k < group.firsts.size(); ++k)
        body.text += fmt::format("STORE({}u, {})\n", group.firsts[k], body.results[k]);

    constexpr std::size_t threads = 128;
    KernelSource source = grid_source({}, threads, false);
    source.precision = Precision::float64;
    if (layout.precision == Precision::float32) source.define("STORES_SINGLES", 1);
    source.define("ENTRIES", turns_of(loops)).text += as_macro("STATEMENTS", body.text);
    source.include("compute/device/kernels/tabulate.kernel");
    for (std::size_t m = 0; m < queues.size(); ++m) {
        CallQueue& queue = *queues[m];
        const std::array<CallQueue::Operand, 2> operands{
            {{buffers[m]}, {queue.stream().allocate_from(std::as_bytes(std::span(values)))}}};
        queue.launch(std::make_shared<LazyKernel>(source), divide_up(turns_of(loops), threads),
                     {{"record", queue.record(0, nullptr, {}, operands)}});
    }
}

}  // namespace

void fill_tables(std::span<const TablePlace> tables, std::span<CallQueue* const> queues,
                 std::span<const Buffer> buffers) {
    const GridLayout& layout = queues[0]->layout();
    const bool has_float64 =
        std::ranges::all_of(queues, [](CallQueue* queue) { return queue->stream().device().info().float64; });
    std::map<std::pair<Dependence, bool>, TableGroup> groups;
    for (const auto& [graph, first] : tables) {
        TableGroup& group = groups[{graph->dependence, has_float64 && suits_a_device(graph, layout)}];
        group.graphs.push_back(graph);
        group.firsts.push_back(first);
    }
    for (const auto& [kind, group] : groups)
        (kind.second ? fill_on_devices : fill_on_host)(group, loops_over(layout, kind.first), queues, buffers);
}

}  // namespace orrery

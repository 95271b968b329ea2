#include "compute/batch/call.hpp"

#include <algorithm>
#include <bit>

#include "compute/random/philox.hpp"

namespace orrery::batch {
namespace {

KernelSource totals_source(const Target& target) {
    return member_source(target, KernelSource().workgroup, false).include("compute/batch/kernels/totals.kernel");
}

}  // namespace

std::size_t values_a_thread(Precision precision) {
    constexpr std::size_t registers = 176;  // Of CUDA's 255.
    return registers * sizeof(float) / real_bytes(precision);
}

std::size_t operations_in(const LinearIr& ir) {
    const auto fused = std::ranges::count_if(ir, is_fused, &IrInstruction::op);
    return ir.size() - ir.output_count() + static_cast<std::size_t>(fused);
}

std::size_t most_compiled_operations(const DeviceInfo& device) {
    return device.software ? 2'500 : 20'000;
}

std::size_t iterations_of(const LinearIr& ir, const Task& task) {
    constexpr std::size_t instructions_an_iteration = 16;
    const auto draws = std::ranges::count_if(task, [&](ValueId id) { return ir[id].op == Op::noise; });
    return 1 + cost_of(ir, task) / instructions_an_iteration + philox::rounds * static_cast<std::size_t>(draws);
}

KernelSource member_source(const Target& target, std::size_t workgroup, bool exchanges_cells) {
    KernelSource source{.name = "routine", .precision = target.precision, .workgroup = workgroup};
    source.text = exchanges_cells ? "#define Cells GroupReals\n#define WideCells GroupWides\n"
                                  : "#define Cells Reals\n#define WideCells Wides\n";
    philox::include_draws(source).define("TERMS_PORT", terms_port).define("SCRATCH_PORT", scratch_port);
    return source.include("compute/batch/kernels/sheet.kernel").include("compute/batch/kernels/member.kernel");
}

Call::Call(const Target& target, Extent given_extent, std::span<const Port> ports, const RngCounter& rng,
           Steps given_steps, std::size_t term_columns, std::size_t scratch_columns, const Buffer* given_clock)
    : extent(given_extent), steps(given_steps) {
    using philox::high_word, philox::low_word;
    // Of few sizes, since the pool keeps a buffer of each.
    const Extent capacity{extent.groups > 1 || steps.count > 1 ? extent.members : std::bit_ceil(extent.members),
                          extent.groups};
    if (term_columns > 0) terms = {target, capacity, steps.count * term_columns};
    if (scratch_columns > 0) scratch = {target, capacity, scratch_columns};
    std::vector<Port> all(ports.begin(), ports.end());
    all.resize(most_ports);
    all.insert(all.end(), {{&terms, 0, steps.count > 1 ? term_columns : 0}, {&scratch}});

    std::vector list{0U,
                     low_word(extent.members),
                     low_word(extent.groups),
                     low_word(round_up(extent.members, ColumnBuffer::device_tile)),
                     low_word(steps.at(0)),
                     steps.backwards ? UINT32_MAX : 1U,
                     low_word(target.seed),
                     high_word(target.seed),
                     rng.first_member,
                     rng.first_group,
                     rng.step,
                     rng.purpose};
    const ColumnBuffer none;
    for (const Port& port : all) {
        const ColumnBuffer& buffer = port.buffer != nullptr ? *port.buffer : none;
        const std::uint64_t address =
            buffer.buffer().address() + buffer.place(0, port.first_column) * real_bytes(target.precision);
        list.insert(list.end(), {low_word(address), high_word(address), low_word(buffer.columns()),
                                 low_word(port.columns_per_step), buffer.has_one_item() ? 0 : UINT32_MAX});
    }
    words = target.stream->allocate_from(std::as_bytes(std::span(list)));
    clock = given_clock != nullptr ? *given_clock : words;
}

Routine Totals::with_terms(const Routine& routine) {
    Routine changed;
    for (const auto& [action, slot, value] : routine.outputs) {
        if (action == Routine::Action::set) {
            changed.outputs.push_back({action, slot, value});
            continue;
        }
        const auto term = static_cast<std::size_t>(std::ranges::find(slots_, slot) - slots_.begin());
        changed.set(terms_port, {term, 1}, {value});
        if (term < count()) continue;
        slots_.push_back(slot);
        descriptions_.insert(descriptions_.end(), {action == Routine::Action::add_up ? 1U : 0U,
                                                   philox::low_word(port_of(slot)), philox::low_word(column_of(slot))});
    }
    return changed;
}

void Totals::add_source(const Target& target, std::vector<KernelSource>& sources) const {
    if (count() > 0) sources.push_back(totals_source(target));
}

void Totals::load(const Target& target) {
    if (count() == 0) return;
    stream_ = target.stream;
    kernel_ = stream_->device().kernel(totals_source(target));
    outputs_ = stream_->allocate_from(std::as_bytes(std::span(descriptions_)));
}

Launches Totals::prepare(const Call& call) const {
    constexpr std::size_t terms_a_thread = 32;
    std::vector<std::pair<std::size_t, std::vector<KernelArgument>>> levels;
    Buffer from = call.words;
    for (std::size_t terms = call.extent.members; count() > 0 && (levels.empty() || terms > 1);) {
        const std::size_t parts = divide_up(terms, terms_a_thread),
                          threads = call.extent.groups * call.steps.count * count() * parts;
        const Buffer to = stream_->allocate(std::bit_ceil(threads * sizeof(double)));
        levels.push_back({divide_up(threads, kernel_->source.workgroup),
                          {{"call", call.words},
                           {"clock", call.clock},
                           {"outputs", outputs_},
                           {"from", from},
                           {"to", to},
                           {"totals", count()},
                           {"steps", call.steps.count},
                           {"count", terms},
                           {"parts", parts},
                           {"level", levels.size()}}});
        from = to;
        terms = parts;
    }
    return [this, levels] {
        for (const auto& [groups, arguments] : levels) stream_->launch(kernel_, groups, arguments);
    };
}

}  // namespace orrery::batch

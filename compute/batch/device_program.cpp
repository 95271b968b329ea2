#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "compute/batch/bytecode.hpp"
#include "compute/batch/program.hpp"
#include "compute/device/kernel_text.hpp"
#include "compute/random/philox.hpp"

namespace orrery::batch {
namespace {

using Action = Routine::Action;
using Word = std::uint32_t;

/// The ports that a device's programs have besides the routine's own.
constexpr std::size_t terms_port = most_ports, scratch_port = most_ports + 1;

/// Longer routines run as bytecode. The time that kernel compilers take grows faster than the text, above all on a
/// software device.
std::size_t most_compiled_operations(const DeviceInfo& device) {
    return device.software ? 2'500 : 20'000;
}

/// A multiply-add counts as two.
std::size_t operations_in(const LinearIr& ir) {
    const auto fused = std::ranges::count_if(ir, is_fused, &IrInstruction::op);
    return ir.size() - ir.output_count() + static_cast<std::size_t>(fused);
}

/// A long routine fills a multiprocessor's registers and cache with one warp, so its warps had better spread over all.
std::size_t workgroup_for(std::size_t operations, const Target& target) {
    const std::size_t tuned = operations > 2'000 ? ColumnBuffer::device_tile : 128;
    return std::min(target.workgroup > 0 ? target.workgroup : tuned, target.stream->device().limits().workgroup);
}

std::string kernel_text(const LinearIr& ir, std::span<const int> output_slots) {
    std::set<std::size_t> ports, pairs_of_draws;
    const auto cell_text = [&](const char* macro, int slot) {
        ports.insert(port_of(slot));
        return fmt::format("{}(port{}, {}u)", macro, port_of(slot), column_of(slot));
    };
    const auto leaf_text = [&](const Real& leaf) {
        if (leaf->op != Op::noise) return cell_text(leaf->op == Op::input ? "OWN" : "OF_GROUP", leaf->slot);
        pairs_of_draws.insert(column_of(leaf->slot) / 2);
        return fmt::format("real(draw{}.{})", leaf->slot / 2, leaf->slot % 2 == 0 ? "re" : "im");
    };
    Statements body =
        print_ir(ir, leaf_text, [](std::size_t number) { return fmt::format("constants.at[{}u]", number); });
    for (std::size_t k = 0; k < output_slots.size(); ++k)
        body.text += fmt::format("{} = {};\n", cell_text("OWN", output_slots[k]), body.results[k]);
    std::string text = "\nKERNEL(Uints call, Reals constants) {\nif (IS_IDLE) return;\n";
    for (const std::size_t port : ports)
        text += fmt::format("Port port{0} = port_at(call, {0}u, GLOBAL_INDEX);\n", port);
    for (const std::size_t pair : pairs_of_draws)
        text += fmt::format("Draw draw{} = draws_at(call, {}u, {});\n", pair, pair / 2, pair % 2 != 0);
    return text + body.text + "}\n";
}

/// A thread for each member. The terms of totals go to a buffer, which further launches add up.
class DeviceProgram : public Program {
public:
    DeviceProgram(const Routine& whole, const Target& target) : target_(target), stream_(*target.stream) {
        Routine routine;
        std::vector<Word> totals;
        for (const Routine::Output& output : whole.outputs) {
            if (output.action == Action::set) {
                routine.outputs.push_back(output);
                continue;
            }
            routine.set(terms_port, {total_count_++, 1}, {output.value});
            totals.insert(totals.end(),
                          {output.action == Action::add_up ? 1U : 0U, static_cast<Word>(port_of(output.slot)),
                           static_cast<Word>(column_of(output.slot))});
        }
        std::vector<int> slots;
        for (const Routine::Output& output : routine.outputs) slots.push_back(output.slot);
        const LinearIr ir(routine.values(), {.overwrites = slots});
        work = operations_in(ir);
        workgroup_ = workgroup_for(work, target);
        if (total_count_ > 0) {
            totals_ = stream_.allocate_from(std::as_bytes(std::span(totals)));
            totalling_ = stream_.device().kernel(source("").include("compute/batch/kernels/totals.kernel"));
        }
        if (work <= most_compiled_operations(stream_.device().info())) {
            kernel_ = stream_.device().kernel(source(kernel_text(ir, slots)));
            std::vector<double> constants = runtime_constants(ir);
            constants.push_back(0);  // A buffer cannot be empty.
            constants_ = stream_.allocate_from(rounded_to(target.precision, constants));
        } else {
            const Bytecode bytecode(ir, slots);
            kernel_ = stream_.device().kernel(
                source(Bytecode::definitions()).include("compute/batch/kernels/interpret.kernel"));
            bytecode_ = stream_.allocate_from(std::as_bytes(std::span(bytecode.words)));
            constants_ = stream_.allocate_from(rounded_to(target.precision, bytecode.constants));
            instruction_count_ = bytecode.words.size() / Bytecode::words_per_instruction;
            scratch_columns = bytecode.registers;
        }
        scratch_columns += total_count_;
    }

    void run(Extent extent, std::span<const Port> ports, const RngCounter& rng) const override {
        if (extent.members == 0) return;
        // Of few sizes, since the pool keeps a buffer of each.
        const Extent capacity{extent.groups > 1 ? extent.members : std::bit_ceil(extent.members), extent.groups};
        const ColumnBuffer terms(target_, capacity, total_count_),
            scratch(target_, capacity, scratch_columns - total_count_);
        std::vector<Port> all(ports.begin(), ports.end());
        all.resize(most_ports);
        all.insert(all.end(), {{&terms}, {&scratch}});
        const Buffer call = call_for(extent, all, rng);
        const std::size_t groups =
            divide_up(extent.groups * round_up(extent.members, ColumnBuffer::device_tile), workgroup_);
        if (instruction_count_ == 0) {
            stream_.launch(kernel_, groups, {{"call", call}, {"constants", constants_}});
        } else {
            constexpr std::size_t iterations_each = 16;  // Elementary functions and draws have loops of their own.
            stream_.launch_in_parts(kernel_, groups,
                                    {{"call", call}, {"bytecode", bytecode_}, {"constants", constants_}},
                                    {instruction_count_, iterations_each});
        }
        if (total_count_ > 0) find_totals(extent, call);
    }

private:
    [[nodiscard]] KernelSource source(const std::string& text) const {
        KernelSource made{.name = "routine", .precision = target_.precision, .workgroup = workgroup_};
        philox::include_draws(made);
        made.define("TERMS_PORT", terms_port).define("SCRATCH_PORT", scratch_port);
        made.include("compute/batch/kernels/sheet.kernel").include("compute/batch/kernels/member.kernel").text += text;
        return made;
    }

    [[nodiscard]] Buffer call_for(Extent extent, const std::vector<Port>& ports, const RngCounter& rng) const {
        using philox::high_word, philox::low_word;
        std::vector words{low_word(extent.members),
                          low_word(extent.groups),
                          low_word(round_up(extent.members, ColumnBuffer::device_tile)),
                          low_word(target_.seed),
                          high_word(target_.seed),
                          rng.first_member,
                          rng.first_group,
                          rng.step,
                          rng.purpose};
        const ColumnBuffer none;
        for (const Port& port : ports) {
            const ColumnBuffer& buffer = port.buffer != nullptr ? *port.buffer : none;
            const std::uint64_t address =
                buffer.buffer().address() + buffer.place(0, port.first_column) * real_bytes(target_.precision);
            words.insert(words.end(), {low_word(address), high_word(address), low_word(buffer.columns()),
                                       buffer.has_one_item() ? 0 : UINT32_MAX});
        }
        return stream_.allocate_from(std::as_bytes(std::span(words)));
    }

    void find_totals(Extent extent, const Buffer& call) const {
        constexpr std::size_t terms_a_thread = 32;
        Buffer from = call;
        for (std::size_t count = extent.members, level = 0; level == 0 || count > 1; ++level) {
            const std::size_t parts = divide_up(count, terms_a_thread), threads = extent.groups * total_count_ * parts;
            const Buffer to = stream_.allocate(std::bit_ceil(threads * sizeof(double)));
            stream_.launch(totalling_, divide_up(threads, workgroup_),
                           {{"call", call},
                            {"outputs", totals_},
                            {"from", from},
                            {"to", to},
                            {"totals", total_count_},
                            {"count", count},
                            {"parts", parts},
                            {"level", level}});
            from = to;
            count = parts;
        }
    }

    Target target_;
    Stream& stream_;
    std::size_t workgroup_ = 0, total_count_ = 0, instruction_count_ = 0;
    std::shared_ptr<const Kernel> kernel_, totalling_;
    Buffer totals_, bytecode_, constants_;
};

}  // namespace

Compiled compile_for_device(const Routine& routine, const Target& target) {
    return std::make_shared<const DeviceProgram>(routine, target);
}

}  // namespace orrery::batch

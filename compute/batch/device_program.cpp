#include <fmt/format.h>

#include <bit>
#include <set>

#include "compute/batch/device_steps.hpp"
#include "compute/batch/program.hpp"
#include "compute/device/kernel_text.hpp"
#include "compute/random/philox.hpp"

namespace orrery::batch {
namespace {

using Action = Routine::Action;
using Word = std::uint32_t;

/// The time that compilers take grows faster than the text, above all that of a CPU which poses as a GPU.
std::size_t most_printed_nodes(const DeviceInfo& device) {
    return device.software ? 2'500 : 20'000;
}

/// A long routine fills a multiprocessor's registers and cache with one warp, so its warps had better spread over all.
std::size_t workgroup_for(std::size_t nodes, const Target& target) {
    const std::size_t tuned = nodes > 2'000 ? ColumnBuffer::device_tile : 128;
    return std::min(target.workgroup > 0 ? target.workgroup : tuned, target.stream->device().limits().workgroup);
}

std::string printed(const Routine& routine) {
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
    Statements body = print_graph(routine.values(), leaf_text,
                                  [](std::size_t number) { return fmt::format("constants.at[{}u]", number); });
    for (std::size_t k = 0; k < routine.outputs.size(); ++k)
        body.text += fmt::format("{} = {};\n", cell_text("OWN", routine.outputs[k].slot), body.results[k]);
    std::string text = "\nKERNEL(Uints call, Reals constants) {\nif (IS_IDLE) return;\n";
    for (const std::size_t port : ports)
        text += fmt::format("Port port{0} = port_at(call, {0}u, GLOBAL_INDEX);\n", port);
    for (const std::size_t pair : pairs_of_draws)
        text += fmt::format("Draw draw{} = draws_at(call, {}u, {});\n", pair, pair / 2, pair % 2 != 0);
    return text + body.text + "}\n";
}

/// A thread for each member. The terms of totals go to a sheet, which further launches add up.
class DeviceProgram : public Program {
public:
    DeviceProgram(const Routine& whole, const Target& target) : target_(target), stream_(*target.stream) {
        work = in_order(whole.values()).size();
        workgroup_ = workgroup_for(work, target);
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
        if (total_count_ > 0) {
            totals_ = stream_.allocate_from(std::as_bytes(std::span(totals)));
            totalling_ = stream_.device().kernel(source("").include("compute/batch/kernels/totals.kernel"));
        }
        if (work <= most_printed_nodes(stream_.device().info())) {
            kernel_ = stream_.device().kernel(source(printed(routine)));
            std::vector<double> constants = loose_constants(routine.values());
            constants.push_back(0);  // A buffer cannot be empty.
            constants_ = stream_.allocate_from(rounded_to(target.precision, constants));
        } else {
            const DeviceSteps steps(routine);
            kernel_ = stream_.device().kernel(
                source(DeviceSteps::definitions()).include("compute/batch/kernels/interpret.kernel"));
            steps_ = stream_.allocate_from(std::as_bytes(std::span(steps.words)));
            constants_ = stream_.allocate_from(rounded_to(target.precision, steps.constants));
            step_count_ = steps.words.size() / DeviceSteps::words_a_step;
            scratch_columns = steps.scratch_columns;
        }
        scratch_columns += total_count_;
    }

    void run(Extent extent, std::span<const Port> ports, const RngCounter& rng) const override {
        if (extent.members == 0) return;
        // Of few sizes, since the pool keeps a buffer of each.
        const Extent room{extent.groups > 1 ? extent.members : std::bit_ceil(extent.members), extent.groups};
        const ColumnBuffer terms(target_, room, total_count_), scratch(target_, room, scratch_columns - total_count_);
        std::vector<Port> all(ports.begin(), ports.end());
        all.resize(most_ports);
        all.insert(all.end(), {{&terms}, {&scratch}});
        const Buffer call = call_for(extent, all, rng);
        const std::size_t groups =
            divide_up(extent.groups * round_up(extent.members, ColumnBuffer::device_tile), workgroup_);
        if (step_count_ == 0) {
            stream_.launch(kernel_, groups, {{"call", call}, {"constants", constants_}});
        } else {
            constexpr std::size_t iterations_a_step = 16;  // Elementary functions and draws have loops of their own.
            stream_.launch_in_parts(kernel_, groups, {{"call", call}, {"steps", steps_}, {"constants", constants_}},
                                    {step_count_, iterations_a_step});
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
            const ColumnBuffer& sheet = port.sheet != nullptr ? *port.sheet : none;
            const std::uint64_t address =
                sheet.buffer().address() + sheet.place(0, port.first_column) * real_bytes(target_.precision);
            words.insert(words.end(), {low_word(address), high_word(address), low_word(sheet.columns()),
                                       sheet.has_one_item() ? 0 : UINT32_MAX});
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
    std::size_t workgroup_ = 0, total_count_ = 0, step_count_ = 0;
    std::shared_ptr<const Kernel> kernel_, totalling_;
    Buffer totals_, steps_, constants_;
};

}  // namespace

Compiled compile_for_device(const Routine& routine, const Target& target) {
    return std::make_shared<const DeviceProgram>(routine, target);
}

}  // namespace orrery::batch

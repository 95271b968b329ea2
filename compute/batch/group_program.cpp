#include "compute/batch/group_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "compute/batch/routine_text.hpp"

namespace orrery::batch {

GroupProgram::GroupProgram(std::span<const Part> parts, const Driver& driver, std::size_t members, const Target& target)
    : target_(target),
      members_(members),
      workgroup_(driver.source.workgroup),
      iterations_(driver.iterations),
      source_(member_source(target, workgroup_, true)) {
    const Device& device = target.stream->device();
    std::string functions;
    for (const Part& part : parts) {
        if (is_feasible_) functions += function_for(part);
    }
    const std::size_t lanes = std::clamp<std::size_t>(device.limits().subgroup, 1, 32),
                      shared_bytes = (most_totals_ * workgroup_ / lanes + workgroup_) * sizeof(double);
    constexpr std::size_t least_shared_bytes = 16U << 10U;  // What every device has.
    is_feasible_ = is_feasible_ && iterations_ <= device.limits().loop_iterations && shared_bytes <= least_shared_bytes;
    source_.include_lanes(lanes).define("MOST_TOTALS", most_totals_).include("compute/batch/kernels/group.kernel");
    source_.text += functions + driver.source.text;
    source_.name = driver.source.name;
}

std::string GroupProgram::function_for(const Part& part) {
    const std::string head =
        fmt::format("FUNCTION void {}(Uints {}, Uints {}, Reals constants, uint step) {{\n", part.name,
                    part.is_for_members ? "call" : "member_call", part.is_for_members ? "group_call" : "call");
    if (part.routine.outputs.empty()) return head + "}\n";
    const Routine routine = part.is_for_members ? part.routine : totals_.with_terms(part.routine);
    const auto sets = [&](std::size_t output) { return routine.outputs[output].action == Routine::Action::set; };
    const auto kind = [&](std::size_t output) {
        return routine.outputs[output].action == Routine::Action::add_up ? "sum" : "greatest";
    };
    std::vector<int> slots = routine.slots();
    for (std::size_t k = 0; k < slots.size(); ++k) slots[k] = sets(k) ? slots[k] : IrOptions::no_input;
    const LinearIr ir(routine.values(), {.overwrites = slots});
    RoutineText text(ir, constant_values_, [&](std::size_t output, const std::string& value) {
        return sets(output) ? text.cell(slots[output]) + " = " + value + ";\n"
                            : fmt::format("total{0} = next_{1}(total{0}, wide({2}));\n", output, kind(output), value);
    });
    const std::string statements = text.statements(), body = text.declarations() + statements;

    std::string before, after, conclusion;
    std::size_t totals = 0;
    for (std::size_t k = 0; k < slots.size(); ++k) {
        if (sets(k)) continue;
        const int slot = routine.outputs[k].slot;
        before += fmt::format("wide total{} = EMPTY_{};\n", k, kind(k));
        after += fmt::format("offer_{}({}u, total{});\n", kind(k), totals, k);
        conclusion +=
            fmt::format("conclude_{}({}u, call, {}u, {}u, step);\n", kind(k), totals++, port_of(slot), column_of(slot));
    }
    const Task all = whole_task(ir);
    constexpr std::size_t iterations_a_total = 40;
    iterations_ += iterations_of(ir, all) * (part.is_for_members ? divide_up(members_, workgroup_) : 1) +
                   iterations_a_total * totals;
    most_totals_ = std::max(most_totals_, totals);
    operations_ += operations_in(ir);
    const std::size_t live = peak_live_values(ir, all) + totals * sizeof(double) / real_bytes(target_.precision);
    is_feasible_ = live <= values_a_thread(target_.precision) &&
                   operations_ <= most_compiled_operations(target_.stream->device().info());
    if (!part.is_for_members)
        return fmt::format(
            "{}if (LOCAL_INDEX == 0u) {{\nMember member = member_of(call, 0u, GROUP_INDEX, step);\n{}}}\n"
            "BUFFER_BARRIER();\n}}\n",
            head, body);
    return fmt::format(
        "{}{}NO_UNROLL for (uint index = LOCAL_INDEX; index < MEMBERS; index += WORKGROUP) {{\n"
        "Member member = member_of(call, GROUP_INDEX, index, step);\n{}}}\n{}BARRIER();\n{}BUFFER_BARRIER();\n}}\n",
        head, before, body, after, conclusion);
}

std::vector<KernelSource> GroupProgram::sources() const {
    std::vector all{source_};
    totals_.add_source(target_, all);
    return all;
}

void GroupProgram::load() {
    kernel_ = target_.stream->device().kernel(source_);
    constants_ = target_.stream->allocate_from(rounded_to(target_.precision, constant_values_));
    totals_.load(target_);
}

void GroupProgram::run(std::size_t steps, std::size_t groups, std::span<const Port> ports, const RngCounter& rng,
                       std::vector<KernelArgument> arguments) const {
    const Call call(target_, {members_, groups}, ports, rng, {steps}),
        group_call(target_, {groups}, ports, rng, {steps}, totals_.count());
    arguments.insert(arguments.end(),
                     {{"call", call.words}, {"group_call", group_call.words}, {"constants", constants_}});
    target_.stream->launch_in_parts(kernel_, groups, std::move(arguments), {steps, iterations_});
    totals_.prepare(group_call)();
}

}  // namespace orrery::batch

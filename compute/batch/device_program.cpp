#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "compute/batch/bytecode.hpp"
#include "compute/batch/call.hpp"
#include "compute/batch/routine_text.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery::batch {
namespace {

constexpr std::size_t tile = ColumnBuffer::device_tile;

/// A routine that fits a thread's registers has a thread for each member. A larger one has a workgroup for each tile of
/// members, whose warps are the workers of a `Schedule`; they run compiled code, or bytecode if that would be too long.
class DeviceProgram : public Program {
public:
    /// It uses the stream only once it is loaded, so that several can be made at once.
    DeviceProgram(const Job& job, const Target& target) : target_(target), limits_(target.stream->device().limits()) {
        constexpr std::size_t most_compiled_if_rare = 2'500;
        const Routine routine = totals_.with_terms(job.routine);
        const std::vector<int> slots = routine.slots();
        const LinearIr ir(routine.values(), {.overwrites = slots});
        work = operations_in(ir);
        term_columns = totals_.count();
        if (work > most_compiled_operations(target.stream->device().info()) ||
            (job.is_rare && work > most_compiled_if_rare)) {
            encode(ir, slots);
        } else {
            print(ir, slots, job.members);
        }
        constant_values_.push_back(0);  // A buffer cannot be empty.
    }

    [[nodiscard]] KernelSource take_source() { return std::move(source_); }
    [[nodiscard]] const Totals& totals() const { return totals_; }

    void load(std::shared_ptr<const Kernel> kernel) {
        kernel_ = std::move(kernel);
        totals_.load(target_);
        constants_ = target_.stream->allocate_from(rounded_to(target_.precision, constant_values_));
        if (!words_.empty()) bytecode_ = target_.stream->allocate_from(std::as_bytes(std::span(words_)));
        words_ = {};
    }

    void run_steps(Steps steps, Extent extent, std::span<const Port> ports, const RngCounter& rng) const override {
        if (extent.members == 0 || steps.count == 0) return;
        launches_of({target_, extent, ports, rng, steps, term_columns, scratch_columns})();
    }

    [[nodiscard]] Launches prepare(const Buffer& clock, Extent extent, std::span<const Port> ports,
                                   const RngCounter& rng) const override {
        return launches_of({target_, extent, ports, rng, {}, term_columns, scratch_columns, &clock});
    }

private:
    [[nodiscard]] std::size_t workgroup_or(std::size_t tuned) const {
        return std::min(target_.workgroup > 0 ? target_.workgroup : tuned, limits_.workgroup);
    }

    [[nodiscard]] std::size_t workers_or(std::size_t tuned) const {
        return std::max<std::size_t>(workgroup_or(tuned * tile) / tile, 1);
    }

    /// A long routine fills a multiprocessor's registers and cache with one warp, so its warps had better spread over
    /// all. So had those of few members.
    [[nodiscard]] std::size_t workgroup_for(std::size_t members) const {
        const std::size_t filling = std::bit_floor(members / (2 * limits_.multiprocessors));
        return workgroup_or(work > 2'000 ? tile : std::clamp<std::size_t>(filling, tile, 128));
    }

    [[nodiscard]] std::size_t most_shared_slots() const {
        return limits_.shared_bytes / (tile * real_bytes(target_.precision));
    }

    /// The other exchange slots are in scratch memory.
    void begin_source(const Schedule& schedule, const ExchangeSlots& exchange, std::size_t shared) {
        source_ = member_source(target_, schedule.workers * tile, true);
        source_.shared_complexes = std::max<std::size_t>(shared, 1) * tile / 2;
        source_.include("compute/batch/kernels/workers.kernel");
        scratch_columns = exchange.count - std::min(shared, exchange.count);
        members_a_group_ = tile;
    }

    void print(const LinearIr& ir, std::span<const int> slots, std::size_t members) {
        RoutineText text(ir, constant_values_, [&](std::size_t output, const std::string& value) {
            return text.cell(slots[output]) + " = " + value + ";\n";
        });
        const std::size_t registers = values_a_thread(target_.precision);
        std::string statements;
        if (const Task all = whole_task(ir); peak_live_values(ir, all) <= registers) {
            source_ = member_source(target_, members_a_group_ = workgroup_for(members), false);
            iterations_ = iterations_of(ir, all);
            statements = text.statements();
            source_.text += "#define SHARES_MEMBERS 0\n";
        } else {
            const Schedule schedule(ir, slots, workers_or(work > 4'000 ? 8 : 4), registers * 2 / 3);
            const ExchangeSlots exchange(ir, schedule, false);
            const std::size_t shared = std::min(exchange.count, most_shared_slots());
            begin_source(schedule, exchange, shared);
            for (std::size_t phase = 0; phase < schedule.phases(); ++phase) {
                std::size_t longest = 0;
                for (const Task& task : schedule.phase(phase)) longest = std::max(longest, iterations_of(ir, task));
                iterations_ += longest;
            }
            statements = text.statements(schedule, exchange, shared);
            source_.text += "#define SHARES_MEMBERS 1\n";
        }
        source_.text.append("FUNCTION void run_step(Uints call, Reals constants, Member member, uint worker) {\n")
            .append(text.declarations())
            .append(statements)
            .append("}\n");
        source_.include("compute/batch/kernels/routine.kernel");
    }

    void encode(const LinearIr& ir, std::span<const int> slots) {
        constexpr std::size_t iterations_each = 16;  // Draws have loops of their own.
        const Schedule schedule(ir, slots, workers_or(target_.stream->device().info().software ? 2 : 16), SIZE_MAX);
        const ExchangeSlots exchange(ir, schedule, true);
        std::size_t longest_phase = 0;
        for (std::size_t phase = 0; phase < schedule.phases(); ++phase) {
            const std::size_t iterations =
                iterations_each * std::ranges::max_element(schedule.phase(phase), {}, &Task::size)->size();
            iterations_ += iterations;
            longest_phase = std::max(longest_phase, iterations);
        }
        // Of few sizes, so that routines share the interpreter.
        std::size_t shared = std::min(std::bit_ceil(exchange.count), most_shared_slots());
        phases_an_item_ = schedule.phases();
        if (iterations_ > limits_.loop_iterations) {
            shared = 0;  // It would not last from one launch to the next.
            items_a_step_ = std::exchange(phases_an_item_, 1);
            iterations_ = longest_phase;
        }
        Bytecode bytecode(ir, slots, schedule, exchange, shared);
        words_ = std::move(bytecode.words);
        constant_values_ = std::move(bytecode.constants);
        begin_source(schedule, exchange, shared);
        source_.text += Bytecode::definitions();
        source_.include("compute/batch/kernels/interpret.kernel");
    }

    [[nodiscard]] Launches launches_of(const Call& call) const {
        std::vector<KernelArgument> arguments{{"call", call.words}, {"clock", call.clock}, {"constants", constants_}};
        if (phases_an_item_ > 0)
            arguments.insert(arguments.end(), {{"bytecode", bytecode_}, {"unit", phases_an_item_}});
        return [this, call, arguments, find_totals = totals_.prepare(call)] {
            const std::size_t members = call.extent.groups * round_up(call.extent.members, tile);
            target_.stream->launch_in_parts(kernel_, divide_up(members, members_a_group_), arguments,
                                            {call.steps.count * items_a_step_, iterations_});
            find_totals();
        };
    }

    Target target_;
    const DeviceLimits& limits_;
    Totals totals_;
    std::size_t members_a_group_ = 0;

    /// The kernel's loop is over items of so many `iterations_`. An item is a step, or a phase of bytecode if a step is
    /// too long for one launch. Compiled code has no `phases_an_item_`.
    std::size_t items_a_step_ = 1, phases_an_item_ = 0, iterations_ = 0;

    /// Until it is loaded.
    KernelSource source_;
    std::vector<double> constant_values_;
    std::vector<std::uint32_t> words_;

    std::shared_ptr<const Kernel> kernel_;
    Buffer bytecode_, constants_;
};

}  // namespace

std::vector<Compiled> compile_for_device(std::span<const Job> jobs, const Target& target,
                                         std::vector<KernelSource> other_kernels) {
    std::vector<std::shared_ptr<DeviceProgram>> programs(jobs.size());
    cpu::parallel_for(jobs.size(), SIZE_MAX / 2, [&](std::size_t begin, std::size_t end, std::size_t) {
        for (std::size_t k = begin; k < end; ++k) programs[k] = std::make_shared<DeviceProgram>(jobs[k], target);
    });
    std::vector<KernelSource> sources;
    for (const auto& program : programs) sources.push_back(program->take_source());
    std::ranges::move(other_kernels, std::back_inserter(sources));
    const auto has_totals = [](const auto& program) { return program->totals().count() > 0; };
    if (const auto found = std::ranges::find_if(programs, has_totals); found != programs.end())
        (*found)->totals().add_source(target, sources);
    const auto kernels = target.stream->device().kernels(sources);
    for (std::size_t k = 0; k < programs.size(); ++k) programs[k]->load(kernels[k]);
    return {programs.begin(), programs.end()};
}

}  // namespace orrery::batch

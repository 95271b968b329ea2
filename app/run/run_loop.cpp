#include "app/run/run_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "app/run/placement.hpp"
#include "compute/base/text.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery {
namespace {

/// The length of one `Solver::advance`. A live view needs shorter ones.
constexpr double seconds_per_advance = 0.25, seconds_per_watched_advance = 0.05;

/// Pictures are made at about the screen's rate, and take at most this fraction of the run's time.
constexpr double seconds_between_pictures = 0.03, time_fraction_for_pictures = 0.025;

bool is_set(const std::atomic<bool>* flag) {
    return flag != nullptr && *flag;
}

VisitState state_of(Solver& solver) {
    return [&solver](Archive& state) {
        if (!state.is_loading()) solver.flush();
        solver.visit(state);
    };
}

}  // namespace

RunLoop::RunLoop(const Project& project, const Plan& plan, RunSink& sink, RunClock& clock,
                 std::optional<SavedState> saved)
    : compute_(project.compute),
      plan_(plan),
      options_(sink.options()),
      sink_(sink),
      clock_(clock),
      saved_(std::move(saved)),
      is_resumed_(saved_.has_value()) {}

bool RunLoop::solve(Slot slot) {
    sink_.begin_stage("solving");
    if (plan_.on_cpu()) return solve_on_cpu();
    try {
        return solve_on_gpu();
    } catch (const DeviceError& error) {
        sink_.abandon_downloads();
        if (compute_.backend != "auto" || std::ranges::count(plan_.demand.backends, "cpu") == 0) throw;
        require_memory(plan_.demand.cpu_bytes, plan_.demand);
        slot.reset();
        sink_.credit("cpu", describe_cpu().name);
        saved_ = sink_.roll_back();
        sink_.warn(fmt::format("{} failed ({}); ran on the CPU", plan_.choice.device.backend, error.what()));
        return solve_on_cpu();
    }
}

// A GPU may have less free memory than it reported, as when another program has taken some.
bool RunLoop::solve_on_gpu() {
    for (std::size_t max_bytes = options_.device_bytes;; saved_ = sink_.roll_back()) {
        const Lease lease(plan_, compute_, options_, sink_, max_bytes);
        try {
            const bool is_complete = solve_on(lease.target());
            lease.report();
            return is_complete;
        } catch (const DeviceMemoryError&) {
            sink_.abandon_downloads();
            if (lease.target().memory_bytes <= std::max<std::size_t>(plan_.request.least_memory, 1)) throw;
            max_bytes = std::max(lease.target().memory_bytes / 4, plan_.request.least_memory);
            lease.target().stream->empty_pool();
            sink_.note("the GPU ran out of memory: continued with smaller batches");
        }
    }
}

bool RunLoop::solve_on_cpu() {
    if (options_.verbose) sink_.note(fmt::format("used {} of {}", compute_.threads, describe_cpu().driver));
    return solve_on(plan_.target_on(describe_cpu(), compute_));
}

bool RunLoop::solve_on(const Target& target) {
    bool is_complete = false;
    cpu::with_threads(compute_.threads, [&] { is_complete = solve_with_revisions(target); });
    sink_.drain();
    if (options_.verbose) report_times();
    return is_complete;
}

void RunLoop::report_times() {
    const double writing = sink_.writing_seconds(), computing = clock_.compute_seconds();
    if (clock_.startup_seconds() > 0) sink_.note("start-up took " + format_duration(clock_.startup_seconds()));
    for (const auto& [name, seconds] : clock_.stages()) sink_.note(name + " took " + format_duration(seconds));
    sink_.note(fmt::format("the solver waited {} for results to be written, {:.1f} % of its time",
                           format_duration(writing), 100 * writing / (writing + computing)));
}

bool RunLoop::solve_with_revisions(const Target& target) {
    std::any handover;
    for (std::shared_ptr<const Problem> problem = sink_.problem();;) {
        try {
            const std::unique_ptr<Solver> solver = problem->make_solver(target, sink_);
            if (handover.has_value()) {
                const bool had_checkpoint = sink_.revise(problem, [&](const ReadValues& earlier) {
                    solver->take_over(std::exchange(handover, {}), earlier);
                });
                if (had_checkpoint) save(state_of(*solver));
            } else if (!load(state_of(*solver))) {
                solver->start();
            }
            return advance_to_end(*solver);
        } catch (StartAgain& again) {
            if (!again.handover.has_value()) throw;  // `run_project` plans the whole run again.
            handover = std::move(again.handover);
            problem = problem->revised(again.revision);
        }
    }
}

bool RunLoop::advance_to_end(Solver& solver) {
    const VisitState state = state_of(solver);
    const auto report = [&] {
        const Solver::Progress progress = solver.progress();
        sink_.progress(progress.fraction, progress.activity);
        return progress.fraction;
    };
    Budget budget(sink_.is_watched() ? seconds_per_watched_advance : seconds_per_advance, [&] {
        report();
        poll(state, may_time_out_);
    });
    const double first_fraction = solver.progress().fraction;
    bool is_complete = true;
    show(solver);
    try {
        while (!solver.is_finished()) {
            poll(state, may_time_out_);
            if (!is_resumed_) may_time_out_ = true;
            solver.advance(budget);
            if (report() != first_fraction) may_time_out_ = true;
            if (since_picture_.seconds() >=
                std::max(seconds_between_pictures, picture_seconds_ / time_fraction_for_pictures))
                show(solver);
        }
    } catch (const Interrupted&) {
        is_complete = false;
    }
    sink_.is_watched() ? show(solver) : solver.flush();
    solver.finish(is_complete);
    return is_complete;
}

void RunLoop::show(Solver& solver) {
    if (!sink_.is_watched()) return;
    since_picture_.restart();
    solver.flush();
    solver.show();
    picture_seconds_ = since_picture_.seconds();
}

bool RunLoop::load(const VisitState& state) {
    if (!saved_) return false;
    Archive::load(*std::exchange(saved_, std::nullopt), state);
    return true;
}

void RunLoop::save(const VisitState& state) {
    if (!sink_.keeps_checkpoints()) return;
    sink_.save_checkpoint(Archive::save(state));
    since_checkpoint_.restart();
}

void RunLoop::poll(const VisitState& state, bool may_time_out) {
    wait_while_paused();
    const bool must_stop = is_set(options_.stop) || (may_time_out && clock_.wall_seconds() >= options_.max_seconds);
    if (must_stop || since_checkpoint_.seconds() >= compute_.checkpoint_seconds) save(state);
    if (must_stop) throw Interrupted();  // NOLINT(bugprone-std-exception-baseclass): see its declaration.
}

void RunLoop::wait_while_paused() {
    if (!is_set(options_.pause)) return;
    clock_.exclude([&] {
        while (is_set(options_.pause) && !is_set(options_.stop))
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
    });
    sink_.reset_time_estimate();
}

}  // namespace orrery

#pragma once

#include <algorithm>
#include <any>
#include <functional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "compute/base/stopwatch.hpp"
#include "models/archive.hpp"
#include "models/sink.hpp"

namespace orrery {

/// How much work one call of `Solver::advance` should do: enough to hide the cost of waiting for a GPU, and little
/// enough that the run stays responsive. It learns the solver's speed from call to call.
class Budget {
public:
    explicit Budget(double seconds, std::function<void()> poll = {}) : seconds_(seconds), poll_(std::move(poll)) {}

    /// Calls `work(count)` for as many of the `available` items (steps, rows, tiles) as fit the budget: a multiple of
    /// `multiple`, or all of them. Returns how many were done, which is `count` unless `work` returns a number.
    /// The count depends on timing, so results must not depend on it.
    template <class Work>
    std::size_t spend(std::size_t available, Work work, std::size_t multiple = 1) {
        const std::size_t affordable = std::max<std::size_t>(static_cast<std::size_t>(items_) / multiple, 1) * multiple;
        std::size_t count = std::min(available, affordable);
        const Stopwatch clock;
        if constexpr (std::is_void_v<std::invoke_result_t<Work, std::size_t>>) {
            work(count);
        } else {
            count = work(count);
        }
        // The first items may be cheaper than the rest, so the count grows gradually.
        items_ = std::min({static_cast<double>(count) * seconds_ / (clock.seconds() + 1e-9),
                           8 * static_cast<double>(affordable), 1e12});
        return count;
    }

    /// Forgets the measured speed. For when the items change, as at the start of a stage.
    void reset() { items_ = 1; }

    /// For a long computation that `advance` cannot leave part-way. Call it often, on the thread of `advance`. The run
    /// may pause there, save a checkpoint, or stop by throwing `Interrupted`. So `visit` must still give the state from
    /// before that computation, which a resumed run repeats.
    void poll() const {
        if (poll_) poll_();
    }

private:
    double seconds_, items_ = 1;
    std::function<void()> poll_;
};

/// How a run is stopped: the run loop throws it after saving a checkpoint. Like `StartAgain` it is not a
/// `std::exception`, so that no error handler catches it.
struct Interrupted {};

/// Thrown by a solver that needs another discretisation, such as a finer grid. The run loop replaces it with a solver
/// of `Problem::revised(revision)`.
struct StartAgain {
    std::vector<double> revision;
    std::any handover;  ///< Empty: the run starts from the beginning. Otherwise it goes to `Solver::take_over`.
};

/// A problem being solved on one target. It only computes, and writes results to its `Sink`. The run loop
/// (`app/run/run_loop.hpp`) decides when to pause, save, show and stop, and what to do if a GPU fails:
///
///     start(), or visit(archive) to load a checkpoint
///     while (!is_finished()) advance(budget), and in between progress(), flush(), show() and visit(archive) to save
///     flush(), show(), finish()
///
/// Results must be bitwise the same however the work is divided among calls, and wherever the run was resumed.
class Solver : public Polymorphic {
public:
    struct Progress {
        double fraction = 0;   ///< Of the whole run. `--max-time` stops a resumed run only after this has changed.
        std::string activity;  ///< For the user, as in "step 20 of 100".
    };

    /// Sets up the initial state, and writes the results that are known from the start. Not called when resuming.
    virtual void start() = 0;

    /// Passes everything that a resumed run needs to the archive. It may be loaded on another backend.
    virtual void visit(Archive& state) = 0;

    [[nodiscard]] virtual bool is_finished() const = 0;

    /// Does the next piece of work. It may return early, as at the end of a stage.
    virtual void advance(Budget& budget) = 0;

    [[nodiscard]] virtual Progress progress() const = 0;

    /// Writes the results that it holds back or accumulates. Called before each checkpoint and before each `show`.
    virtual void flush() {}

    /// Sends the current state to `Sink::picture`. Called only if a live view is open, at a limited rate.
    virtual void show() {}

    /// Writes the final results and notes. If the run was stopped, its checkpoint has already been saved.
    virtual void finish(bool /*is_complete*/) {}

    /// In place of `start`, after a `StartAgain` with a handover: continues from it, and copies what is to be kept from
    /// the earlier results into the new, empty ones. It must not use a GPU, as the result file is being replaced.
    virtual void take_over(std::any&& /*handover*/, const ReadValues& /*earlier*/) {
        throw std::logic_error("the solver cannot take over from another");
    }
};

}  // namespace orrery

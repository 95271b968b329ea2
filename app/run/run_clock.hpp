#pragma once

#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "compute/base/stopwatch.hpp"
#include "compute/device/device.hpp"

namespace orrery {

/// What a result's attributes of these names say.
struct RunTimes {
    double compute_seconds = 0, startup_seconds = 0;
};

/// A run's wall time, the part of it that went into starting a GPU, and the part that was spent computing, by stage.
/// Only the run's own thread may read these.
class RunClock {
public:
    struct Stage {
        std::string name;
        double seconds = 0;
    };

    [[nodiscard]] double wall_seconds() const { return clock_.seconds(); }
    [[nodiscard]] double startup_seconds() const {
        return opening_seconds_ + seconds_spent_on_kernels() - on_earlier_kernels_;
    }
    [[nodiscard]] double compute_seconds() const { return clock_.seconds() - excluded_seconds_ - startup_seconds(); }

    void add_opening_of_device(double seconds) { opening_seconds_ += seconds; }

    /// For work that does not count as computing: writing results, pausing, waiting for a GPU slot. Its time is added
    /// to `subtotal` too. It must not load a kernel, or call this again.
    template <class Work>
    std::invoke_result_t<Work> exclude(Work work, double* subtotal = nullptr) {
        struct Timer {
            double &total, *subtotal;
            Stopwatch clock;
            ~Timer() {
                const double seconds = clock.seconds();
                total += seconds;
                if (subtotal != nullptr) *subtotal += seconds;
            }
        } const timer{excluded_seconds_, subtotal};
        return work();
    }

    void begin_stage(const std::string& name) {
        const double now = compute_seconds();
        stages_[current_].seconds += now - std::exchange(stage_start_, now);
        current_ = static_cast<std::size_t>(std::ranges::find(stages_, name, &Stage::name) - stages_.begin());
        if (current_ == stages_.size()) stages_.push_back({name});
    }

    /// In the order in which they first began.
    [[nodiscard]] std::vector<Stage> stages() const {
        std::vector<Stage> all = stages_;
        all[current_].seconds += compute_seconds() - stage_start_;
        return all;
    }

private:
    Stopwatch clock_;
    double on_earlier_kernels_ = seconds_spent_on_kernels();
    double opening_seconds_ = 0, excluded_seconds_ = 0, stage_start_ = 0;
    std::vector<Stage> stages_{{"planning"}};
    std::size_t current_ = 0;
};

}  // namespace orrery

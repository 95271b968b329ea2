#pragma once

#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "compute/base/stopwatch.hpp"

namespace orrery {

/// A run's wall time, and the part of it that was spent computing, by stage.
class RunClock {
public:
    struct Stage {
        std::string name;
        double seconds = 0;
    };

    [[nodiscard]] double wall_seconds() const { return clock_.seconds(); }
    [[nodiscard]] double compute_seconds() const { return clock_.seconds() - excluded_seconds_; }

    /// For work that does not count as computing: writing results, pausing, waiting for a GPU slot.
    template <class Work>
    std::invoke_result_t<Work> exclude(Work work) {
        struct Timer {
            double& total;
            Stopwatch clock;
            ~Timer() { total += clock.seconds(); }
        } const timer{excluded_seconds_};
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
    double excluded_seconds_ = 0, stage_start_ = 0;
    std::vector<Stage> stages_{{"planning"}};
    std::size_t current_ = 0;
};

}  // namespace orrery

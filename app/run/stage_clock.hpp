#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace orrery {

/// Adds up a run's seconds by the name of the stage that it is in.
class StageClock {
public:
    struct Stage {
        std::string name;
        double seconds = 0;
    };

    /// `now` is the run's time so far.
    void begin(const std::string& name, double now) {
        stages_[current_].seconds += now - std::exchange(since_, now);
        current_ = static_cast<std::size_t>(std::ranges::find(stages_, name, &Stage::name) - stages_.begin());
        if (current_ == stages_.size()) stages_.push_back({name});
    }

    /// In the order in which they first began.
    [[nodiscard]] std::vector<Stage> stages(double now) const {
        std::vector<Stage> all = stages_;
        all[current_].seconds += now - since_;
        return all;
    }

private:
    std::vector<Stage> stages_{{"planning"}};
    std::size_t current_ = 0;
    double since_ = 0;
};

}  // namespace orrery

#pragma once

#include <algorithm>

#include "compute/base/stopwatch.hpp"

namespace orrery {

/// Cuts work into turns of about so many seconds, between which a solver can report, show and stop.
class Pace {
public:
    explicit Pace(double seconds) : seconds_(seconds) {}

    /// Calls `work(count)` for `least` or more of the items that are left, and returns that count.
    template <class Work>
    std::size_t turn(std::size_t left, Work work, std::size_t least = 1) {
        const std::size_t count =
            std::min(left, std::max(static_cast<std::size_t>(items_) / least, std::size_t{1}) * least);
        const Stopwatch clock;
        work(count);
        items_ = static_cast<double>(count) * std::min(seconds_ / clock.seconds(), 2.0);
        return count;
    }

private:
    double seconds_, items_ = 1;
};

}  // namespace orrery

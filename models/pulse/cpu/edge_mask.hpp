#pragma once

#include <algorithm>
#include <vector>

#include "compute/cpu/vectors.hpp"
#include "models/pulse/cpu/loops.hpp"

namespace orrery::pulse {

/// Some places of an array of vectors, such as the edge of an axis. It reads only the vectors that hold one.
class EdgeMask {
public:
    EdgeMask() = default;
    EdgeMask(const std::vector<bool>& has_place, Precision precision)
        : loops_(&cpu_loops(precision)), lanes_(cpu::simd_kernels(precision).lanes) {
        for (std::size_t place = 0; place < has_place.size(); ++place) {
            if (has_place[place] && (vectors_.empty() || vectors_.back() != place / lanes_))
                vectors_.push_back(place / lanes_);
        }
        masks_ = {vectors_.size() * lanes_, precision};
        for (std::size_t k = 0; k < vectors_.size() * lanes_; ++k)
            masks_.set(k, has_place[vectors_[k / lanes_] * lanes_ + k % lanes_] ? 1 : 0);
    }

    /// Σ|v|² over its places in so many vectors from `place` on, of an array that starts at `start`.
    [[nodiscard]] double squared_norm(cpu::Line start, std::size_t place, std::size_t vectors) const {
        const auto index_of = [&](std::size_t vector) {
            return static_cast<std::size_t>(std::ranges::lower_bound(vectors_, vector) - vectors_.begin());
        };
        const std::size_t first = index_of(place / lanes_), end = index_of(place / lanes_ + vectors);
        return first < end ? loops_->masked_norm(start, &vectors_[first], masks_.at(first * lanes_), end - first) : 0;
    }

private:
    const CpuLoops* loops_ = nullptr;
    std::size_t lanes_ = 1;
    std::vector<std::size_t> vectors_;
    cpu::RealVectors masks_;  ///< One for each of those.
};

}  // namespace orrery::pulse

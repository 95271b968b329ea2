#pragma once

#include <random>

#include "tests/support/support.hpp"

/// Windows and their distances by the definitions, in long double.
namespace orrery::test {

using Samples = std::vector<double>;

struct TrueWindows {
    TrueWindows(const Samples& samples, std::size_t window);

    [[nodiscard]] std::size_t count() const { return states.size(); }

    /// +∞ if the pair takes no part.
    [[nodiscard]] double distance(std::size_t i, const TrueWindows& other, std::size_t j,
                                  bool flats_match = false) const;

    std::size_t length;
    std::vector<int> states;
    std::vector<std::vector<long double>> shapes;
};

/// Noise with an offset, drift, a loud stretch, a spike, a gap and a flat stretch, in a unit far from 1.
Samples hostile_series(std::mt19937& random, std::size_t count);
Samples plain_series(std::mt19937& random, std::size_t count);

}  // namespace orrery::test

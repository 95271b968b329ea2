#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace orrery::step_functions {

/// From `start` up to, but not including, `end`.
struct Domain {
    double start = -HUGE_VAL, end = HUGE_VAL;
};

/// A step function with the value `values[k]` from `times[k]` on, and 0 before the first time.
struct Function {
    std::span<const double> times, values;

    [[nodiscard]] double operator()(double time) const {
        const auto passed = static_cast<std::size_t>(std::ranges::upper_bound(times, time) - times.begin());
        return passed == 0 ? 0 : values[passed - 1];
    }

    /// The steps that matter in the domain, with 0 before it. The first may begin before the domain.
    [[nodiscard]] Function within(Domain domain) const;

    /// Calls `visit(time, value)` for each step of this function restricted to the domain, with 0 before the domain.
    template <class Visit>
    void for_each_step_in(Domain domain, Visit visit) const {
        const Function part = within(domain);
        for (std::size_t k = 0; k < part.times.size(); ++k)
            visit(std::max(part.times[k], domain.start), part.values[k]);
    }

    [[nodiscard]] double norm(double p, Domain domain) const;
    [[nodiscard]] double peak() const;  ///< The largest magnitude.
};

/// Functions in canonical form, concatenated as a result stores them.
struct Collection {
    std::vector<std::int64_t> ids, sources, offsets{0};
    std::vector<double> times, values;

    /// The bars from which the functions were made, as (birth, death).
    std::vector<std::int64_t> bar_offsets{0};
    std::vector<double> bars;

    [[nodiscard]] std::size_t size() const { return ids.size(); }
    [[nodiscard]] Function operator[](std::size_t index) const;

    /// Adds a step to the function being built. Times must not decrease, and of steps at equal times the last counts.
    void add_step(double time, double value);
    void end_function(std::int64_t id, std::size_t source);

    void append(const Collection& other);

    /// Keeps the allocated memory.
    void clear();
};

/// (aᵖ + bᵖ)^(1/p), without forming either power.
double lp_sum(double a, double b, double p);

}  // namespace orrery::step_functions

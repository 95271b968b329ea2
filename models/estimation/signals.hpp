#pragma once

#include "models/estimation/system.hpp"

namespace orrery::estimation {

/// For each `Known` slot, its value in each of some steps.
using Planes = std::vector<std::vector<double>>;

/// Graphs of what is known beforehand, for those steps, in float64.
Planes values_in(const Planes& steps, const Reals& graphs);

/// The parameters with t and dt, which they must not name. `dt` is a number if all steps are alike. Throws InputError.
Scope names_with_time(const Parameters& parameters, const Real& dt);

/// The parts of routines that depend only on what is known of a step beforehand. The host computes them in float64, so
/// that epoch seconds keep their digits, and routines read them from a port.
class Signals {
public:
    explicit Signals(std::size_t port) : port_(port) {}

    [[nodiscard]] batch::Routine bound(batch::Routine routine, batch::Reach reach);

    [[nodiscard]] std::size_t width() const { return graphs_.size(); }

    /// A row of that width for each step.
    [[nodiscard]] std::vector<double> rows(const Planes& steps) const;

private:
    std::size_t port_;
    Reals graphs_;
    std::map<std::uint64_t, std::size_t> column_of_;
};

}  // namespace orrery::estimation

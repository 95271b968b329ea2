#pragma once

#include "models/estimation/system.hpp"

namespace orrery::estimation {

/// Columns of numbers. For the inputs of steps, there is one column per `StepInput` slot and one row per step.
using ColumnValues = std::vector<std::vector<double>>;

/// Evaluates graphs of the step inputs at these steps, in float64.
ColumnValues values_in(const ColumnValues& steps, const Reals& graphs);

/// The parameters plus t and dt. `dt` is a constant if all steps are equal. Throws InputError if a parameter has one of
/// those names.
Scope names_with_time(const Parameters& parameters, const Real& dt);

/// The subexpressions of routines that depend only on a step's time and inputs. The host evaluates them in float64, so
/// that epoch seconds keep their precision, and the routines read them from a port.
class Signals {
public:
    explicit Signals(std::size_t port) : port_(port) {}

    [[nodiscard]] batch::Routine bound(batch::Routine routine, batch::Reach reach);

    [[nodiscard]] std::size_t width() const { return graphs_.size(); }

    /// One row of `width()` values for each step.
    [[nodiscard]] std::vector<double> rows(const ColumnValues& steps) const;

private:
    std::size_t port_;
    Reals graphs_;
    std::map<std::uint64_t, std::size_t> column_of_;
};

}  // namespace orrery::estimation

#pragma once

#include "compute/cpu/elementwise.hpp"
#include "models/estimation/system.hpp"

namespace orrery::estimation {

/// Columns of numbers. For the inputs of steps, there is one column per `StepInput` slot and one row per step.
using ColumnValues = std::vector<std::vector<double>>;

/// Evaluates graphs of the step inputs at these steps, in float64.
ColumnValues values_in(const ColumnValues& steps, const Reals& graphs);

/// The same for many calls, on one thread at a time.
class StepFunctions {
public:
    explicit StepFunctions(const Reals& graphs);
    StepFunctions(const StepFunctions&) = delete;
    StepFunctions& operator=(const StepFunctions&) = delete;

    /// A row of the graphs' values for each step.
    [[nodiscard]] std::vector<double> rows(const ColumnValues& steps) {
        return program_.rows(steps, steps[step_time].size(), frame_);
    }

private:
    cpu::Elementwise program_;
    cpu::BlockProgram::Frame frame_;
};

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

    /// One for each column of the port.
    [[nodiscard]] const Reals& graphs() const { return graphs_; }

private:
    std::size_t port_;
    Reals graphs_;
    std::map<std::uint64_t, std::size_t> column_of_;
};

}  // namespace orrery::estimation

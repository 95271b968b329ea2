#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compute/base/error.hpp"

/// The checks that keep a run with a wrong answer from completing: see docs/accuracy.md.
namespace orrery {

enum class Check : std::uint8_t { step, resolution, edge, convergence, range, precision };

/// As `compute.accept` spells them, in the order of Check.
constexpr std::array<std::string_view, 6> check_names{"step",        "resolution", "edge",
                                                      "convergence", "range",      "precision"};

constexpr std::string_view name_of(Check check) {
    return check_names.at(static_cast<std::size_t>(check));
}

using Checks = std::set<Check>;

/// A failed check. It refuses or stops the run, unless the project accepts that check.
struct Violation {
    Check check = Check::step;
    std::string key;     ///< The dotted path of the setting at fault. The run adds its file and line.
    std::string cause;   ///< What was seen, where, and how much. In lower case, with no full stop.
    std::string advice;  ///< Whole sentences, with a value that would work. The run adds how to accept the check.
    Fix fix;

    /// Its severity, in any unit. For each accepted check and key, the result records the most severe.
    double size = 0;
};

/// One way to make a discretisation finer, for `orrery converge`.
struct Refinement {
    std::string name;  ///< As in "half the step".
    Fix edits;         ///< The first names the setting that limits the accuracy, if this moves the answer most.
};

/// Edits to a number, a count, a word, and a list of numbers or of counts.
Edit number_edit(std::string key, double value);
Edit count_edit(std::string key, std::size_t value);
Edit text_edit(std::string key, std::string_view value);
Edit numbers_edit(std::string key, const std::vector<double>& values);
Edit counts_edit(std::string key, const std::vector<std::size_t>& values);

/// Rounded to two significant digits, for a value that a message suggests.
double rounded_up(double value);
double rounded_down(double value);

/// The usual fix for `Check::precision`.
inline Fix use_float64() {
    return {text_edit("compute.precision", "float64")};
}

}  // namespace orrery

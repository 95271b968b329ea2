#pragma once

#include "app/analysis/expression.hpp"

/// The functions that work on each line along one axis.
namespace orrery::analysis {

struct LineFunction {
    /// What becomes of the axis.
    enum class Result : std::uint8_t { coordinate, line, transform, inverse_transform };

    struct Input {
        const Axis& axis;
        const std::vector<double>& at;  ///< The axis's coordinates.
    };

    /// Replaces a line by its result.
    using Apply = std::function<void(Values& line)>;

    Result result;
    bool needs_real;
    int axis_power;  ///< Of the axis's unit, in that of a result that is not a coordinate.

    /// Throws InputError if the axis does not suit. Null for a transform.
    Apply (*prepare)(const Input& input);
};

const std::map<std::string, LineFunction>& line_functions();

constexpr std::string_view conjugate_suffix = "_conjugate";

/// The rising angular frequencies of a transform along these coordinates.
Operand conjugate_of(const Operand& coordinates, const std::string& name);

/// `target` has the coordinates of a transform's result, and is null for other functions.
Operand along_lines(const LineFunction& function, const Operand& operand, const Axis& axis, const Operand& target);

}  // namespace orrery::analysis

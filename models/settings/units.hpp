#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "compute/formula/formula.hpp"

namespace orrery {

struct Unit {
    double factor = 1;               ///< To SI.
    std::array<int, 6> dimension{};  ///< Powers of m, kg, s, A, K and rad.
};

/// Such as "nm", "ps^2/km", "1/W/km", "/m", "1/(W m)" or "dB/km". Nothing if it is not a unit.
std::optional<Unit> parse_unit(std::string_view text);

struct Quantity {
    double value;  ///< In SI.
    std::optional<Unit> unit;
    std::string unit_text;
};

/// A real constant formula over `parameters`, with an optional unit.
Quantity parse_quantity(std::string_view text, const Scope& parameters);

struct ScaledFormula {
    Formula formula;
    Quantity scale{1};
};

/// A formula over the names in `known`, with an optional unit.
ScaledFormula parse_scaled_formula(std::string_view text, const Scope& known);

/// As a user would write the SI unit of that dimension.
std::string si_unit_like(const Unit& unit);

/// Four digits and a prefix, as in "1.55 µm".
std::string format_quantity(double value, std::string_view unit);

/// Throws unless the quantity is a bare number or has the dimension of `wanted`, which is empty for a pure number.
double in_unit(const Quantity& quantity, std::string_view wanted);

}  // namespace orrery

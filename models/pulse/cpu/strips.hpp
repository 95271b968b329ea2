#pragma once

#include "models/pulse/cpu/arrangement.hpp"
#include "models/pulse/equation.hpp"

namespace orrery::pulse {

/// One line for each component. With one component the second is null.
using Lines = std::array<cpu::Line, 2>;

/// Where along an element N is evaluated.
struct Moment {
    double z = 0, g = 0;   ///< g as in `Equation`.
    double sign = 1;       ///< Of the crystal's domain.
    bool is_last = false;  ///< Of a step, so that the light at the window's edge is measured.
};

/// What an evaluation of N has seen in the samples.
struct Sighting {
    double peak = 0;       ///< The largest strength · s0.
    double time_edge = 0;  ///< Σ|v|² at the window's edge, in the units of that sum over the modes.
};

/// The times at which N is evaluated, and the modes that a stepper holds.
struct TimeAxis {
    /// All that the grid has.
    explicit TimeAxis(const TimeGrid& whole);

    /// Only the modes of a field element's band, and for a quadratic term alone as few times as do not alias.
    TimeAxis(const TimeGrid& whole, const Equation& equation);

    TimeGrid grid;
    std::vector<std::size_t> modes;  ///< For each of its own modes that of the space, or nothing.
    bool is_band = false;
};

/// The strips of a sweep, as the terms of N need to know them. A "row" is a strip with all samples of the time axis.
struct Strips {
    Strips(const Space& field_space, const TimeAxis& axis, std::size_t lanes_a_row, Precision real_type);

    /// `value` of each pick, and zero where that is nothing.
    template <class Value>
    [[nodiscard]] auto lay(const std::vector<std::size_t>& picks, Value value) const {
        constexpr bool is_complex = std::is_same_v<decltype(value(0)), Number>;
        std::conditional_t<is_complex, cpu::ComplexVectors, cpu::RealVectors> table(picks.size(), precision);
        for (std::size_t place = 0; place < picks.size(); ++place) {
            if (picks[place] != Arrangement::nothing) table.set(place, value(picks[place]));
        }
        return table;
    }

    /// A row for each component, over the modes.
    [[nodiscard]] std::array<cpu::RealVectors, 2> lay(const Table& table) const;

    /// `Equation::gain`, for transforms of this length.
    [[nodiscard]] Table gain_of(const Equation& equation) const;

    [[nodiscard]] cpu::ComplexVectors make_rows() const { return {space.components * row.places(), precision}; }
    [[nodiscard]] Lines lines_of(const cpu::ComplexVectors& rows) const {
        return {rows.at(), space.components == 2 ? rows.at(row.places()) : cpu::Line{}};
    }

    /// Of a row's spectrum. Its samples may fill fewer, and then the rest is zero.
    [[nodiscard]] std::size_t vectors() const { return row.places() / lanes; }

    const Space& space;
    TimeGrid grid;
    std::size_t spread, lanes;
    Precision precision;
    cpu::RowTransform row;
    std::vector<std::size_t> modes;   ///< Of the space, for each place of a row.
    std::vector<std::size_t> points;  ///< For each lane of each strip. The sweep fills this in.
    cpu::ComplexVectors carrier;      ///< Over the samples; null for an envelope.
    bool is_shared = false;           ///< Threads share each row, as in `cpu::Way`. The sweep sets it.
};

}  // namespace orrery::pulse

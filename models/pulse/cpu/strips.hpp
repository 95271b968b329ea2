#pragma once

#include "models/pulse/cpu/vector_layout.hpp"
#include "models/pulse/equation.hpp"
#include "models/pulse/on_host.hpp"

namespace orrery::pulse {

/// One line for each component. With one component the second is null.
using Lines = std::array<cpu::Line, 2>;

/// Where along an element N is evaluated.
struct EvaluationPoint {
    double z = 0, domain_sign = 1;
    bool is_measured = false;
};

/// Takes in the measures of another part of the field, or of another stage.
inline void accumulate(StepMeasures& total, const StepMeasures& part) {
    using M = StepMeasures;
    for (const auto sum : {&M::size, &M::band_edge, &M::time_edge, &M::difference, &M::quadrature, &M::strength})
        total.*sum += part.*sum;
    if (std::abs(part.rate) > std::abs(total.rate)) total.rate = part.rate;
}

/// The times at which N is evaluated, and the modes that a stepper holds.
struct TimeAxis {
    /// All that the grid has.
    explicit TimeAxis(const TimeGrid& whole);

    /// Only the modes of a field element's band, and for a quadratic term alone as few times as do not alias.
    TimeAxis(const TimeGrid& whole, const Equation& equation);

    TimeGrid grid;
    std::vector<std::size_t> modes;  ///< For each of its own modes that of the space, or `unused`.
};

/// How a traversal cuts the field into strips: lines of SIMD vectors along the time axis. A "row" is a strip with all
/// samples of that axis.
struct Strips {
    Strips(const Space& field_space, const TimeAxis& axis, std::size_t times_a_vector, Precision real_type);

    /// `value` of each index, and zero where that is `unused`.
    template <class Value>
    [[nodiscard]] auto tabulate(const std::vector<std::size_t>& indices, Value value) const {
        constexpr bool is_complex = std::is_same_v<decltype(value(0)), Number>;
        std::conditional_t<is_complex, cpu::ComplexVectors, cpu::RealVectors> table(indices.size(), precision);
        for (std::size_t place = 0; place < indices.size(); ++place) {
            if (indices[place] != VectorLayout::unused) table.set(place, value(indices[place]));
        }
        return table;
    }

    /// A row for each component, over the modes.
    [[nodiscard]] cpu::RealVectors tabulate(const Table& table, double factor) const;

    /// Of a row's spectrum. Its samples may fill fewer, and then the rest is zero.
    [[nodiscard]] std::size_t vectors() const { return row.places() / lanes; }

    const Space& space;
    TimeGrid grid;
    std::size_t spread, lanes;  ///< The first is how many consecutive times a vector holds.
    Precision precision;
    cpu::RowTransform row;
    std::vector<std::size_t> modes;   ///< Of the space, for each place of a row.
    std::vector<std::size_t> points;  ///< For each lane of each strip. The traversal fills this in.
    bool is_shared = false;           ///< Threads share each row, as in `cpu::Way`. The traversal sets it.
};

}  // namespace orrery::pulse

#pragma once

#include "compute/cpu/row_transform.hpp"
#include "compute/cpu/threads.hpp"

namespace orrery::pulse {

/// Where a field's values lie in SIMD vectors. A strip is a line of vectors along the time axis. Either its lanes
/// belong to different points of the plane, or all hold different times of the only one.
struct VectorLayout {
    static constexpr std::size_t unused = cpu::RowTransform::unused;

    /// Calls `visit(place, strip, vector)` for each vector of component 0 in the strips from `first` to `end`.
    template <class Visit>
    void for_vectors(std::size_t first, std::size_t end, Visit visit) const {
        // Strips that are interleaved go together, so that they use all of each cache line.
        for (const std::size_t together = stride > 1 ? 8 : 1; first < end; first += together) {
            for (std::size_t vector = 0; vector * lanes < indices.size(); ++vector) {
                for (std::size_t strip = first; strip < std::min(first + together, end); ++strip)
                    visit((starts[strip] + vector * stride) * lanes, strip, vector);
            }
        }
    }

    /// Calls `visit(place, point, index)` for each value in those.
    template <class Visit>
    void for_strips(std::size_t first, std::size_t end, Visit visit) const {
        for_vectors(first, end, [&](std::size_t place, std::size_t strip, std::size_t vector) {
            for (std::size_t lane = 0; lane < lanes; ++lane) {
                const std::size_t point = points[strip * lanes + lane], index = indices[vector * lanes + lane];
                if (point != unused && index != unused) visit(place + lane, point, index);
            }
        });
    }

    /// Calls `visit(place, component, point, index)` for all values, on several threads.
    template <class Visit>
    void for_all(Visit visit) const {
        cpu::parallel_for(starts.size(), all_places(), [&](std::size_t first, std::size_t end, std::size_t) {
            for (std::size_t component = 0; component < components; ++component)
                for_strips(first, end, [&](std::size_t place, std::size_t point, std::size_t index) {
                    visit(component * places + place, component, point, index);
                });
        });
    }

    /// With zero in the places that are not used.
    template <class Value>
    [[nodiscard]] cpu::RealVectors tabulate(Precision precision, Value value) const {
        cpu::RealVectors table(all_places(), precision);
        for_all([&](std::size_t place, std::size_t component, std::size_t point, std::size_t index) {
            table.set(place, value(component, point, index));
        });
        return table;
    }

    [[nodiscard]] std::size_t all_places() const { return components * places; }

    std::size_t components = 1, places = 0, lanes = 0;  ///< Places count for one component.
    std::vector<std::size_t> starts;                    ///< Of each strip, in vectors.
    std::size_t stride = 1;                             ///< Along a strip.
    std::vector<std::size_t> points;                    ///< For each lane of each strip.
    std::vector<std::size_t> indices;  ///< The time or the mode, for each lane of each vector of a strip.
};

}  // namespace orrery::pulse

#pragma once

#include <array>
#include <numbers>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "compute/formula/formula.hpp"
#include "compute/grid/leaves.hpp"
#include "models/data/array.hpp"

namespace orrery::gp {

/// The periodic grid. Axes count from x; arrays are indexed [z, y, x].
struct Box {
    std::vector<std::size_t> points;
    std::vector<double> lengths, origin;

    [[nodiscard]] std::size_t axes() const { return points.size(); }
    [[nodiscard]] std::size_t point_count() const { return count_of(points); }
    [[nodiscard]] Shape shape() const { return {points.rbegin(), points.rend()}; }
    [[nodiscard]] double extent(std::size_t axis) const { return static_cast<double>(points[axis]); }
    [[nodiscard]] double spacing(std::size_t axis) const { return lengths[axis] / extent(axis); }
    [[nodiscard]] double k_spacing(std::size_t axis) const { return 2 * std::numbers::pi / lengths[axis]; }
    [[nodiscard]] double volume_element() const;
    [[nodiscard]] double k_element() const;

    /// These multiply the points along each axis, keeping either the box, or the spacing and the centre.
    using Factors = std::array<std::size_t, 3>;
    [[nodiscard]] Box finer(const Factors& factors) const;
    [[nodiscard]] Box longer(const Factors& factors) const;

    [[nodiscard]] Real position(std::size_t axis) const { return position_at(axis, position_index(axis)); }

    /// The Nyquist wave number is negative.
    [[nodiscard]] Real wave_number(std::size_t axis) const;

    template <class Index>
    [[nodiscard]] Index position_at(std::size_t axis, const Index& index) const {
        return origin[axis] + index * lengths[axis] / extent(axis);
    }

    /// Stored k axes ascend: the signed mode at `index` there, and the same from 0 to n - 1.
    [[nodiscard]] double signed_mode(std::size_t axis, std::size_t index) const;
    [[nodiscard]] std::size_t mode_of(std::size_t axis, std::size_t index) const;

    /// The map of the grid's shape that starts at element `first` of `data`, as a function of the point.
    [[nodiscard]] Typed map_from(const ArrayView& data, std::size_t first = 0) const;
};

inline double total(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

inline std::string axis_name(std::size_t axis) {
    return {"xyz"[axis]};
}

}  // namespace orrery::gp

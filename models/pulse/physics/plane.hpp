#pragma once

#include <cstdint>
#include <span>

#include "models/pulse/physics/constants.hpp"
#include "models/settings/setting.hpp"

namespace orrery::pulse {

enum class Geometry : std::uint8_t { none, radial, cartesian };

/// The `[setup.transverse]` table. Without one the plane is a single point of weight 1.
struct Transverse {
    Transverse() = default;
    explicit Transverse(const Setting& keys);

    [[nodiscard]] bool exists() const { return geometry != Geometry::none; }
    [[nodiscard]] std::size_t points() const { return columns * rows; }

    /// A radial grid has one axis, and a Cartesian one has x and y.
    [[nodiscard]] std::size_t axes() const { return geometry == Geometry::radial ? 1 : 2; }
    [[nodiscard]] std::size_t count(std::size_t axis) const { return axis == 0 ? columns : rows; }
    [[nodiscard]] double size(std::size_t axis) const { return axis == 0 ? width : height; }
    [[nodiscard]] double to_boundary(std::size_t axis) const { return size(axis) / as_real(axes()); }
    [[nodiscard]] double spacing(std::size_t axis) const { return size(axis) / as_real(count(axis)); }

    Geometry geometry = Geometry::none;
    std::size_t columns = 1, rows = 1;  ///< Along x or r, and along y.
    double width = 0, height = 0;       ///< The width of a radial grid is its radius.
    bool is_uppe = false, saves_all = false;
    double absorber = 0, absorber_width = 0;
};

/// One number, or on a Cartesian grid also a pair for x and y.
std::pair<double, double> read_pair(const Setting& key, const Transverse& transverse);

/// The variables of a formula over the plane, which are the input leaves from `first_slot` on: x, y, r.
Scope plane_variables(const Setting& key, const Transverse& transverse, int first_slot);

/// The points and modes of a transverse grid, in C order.
///
/// Solvers keep Â such that Σ|Â|² is the power. Their transforms are not normalised: the inverse gives a v with
/// |A|² = `density` |v|², and the forward transform of that is `norm` Â.
struct Plane : Transverse {
    explicit Plane(const Transverse& transverse);

    /// A → Â, and back.
    void to_modes(std::span<Number> values) const;
    void to_points(std::span<Number> values) const;

    /// The quasi-discrete Hankel transform, which is symmetric and its own inverse. Computed on first use.
    [[nodiscard]] const std::vector<double>& hankel() const;

    /// The weight of each point's v in A(0).
    [[nodiscard]] std::vector<double> axis_weights() const;

    /// The component of a Cartesian mode's κ along the axis at `angle` from x.
    [[nodiscard]] double kappa_along(double angle, std::size_t mode) const;

    /// σ at a point, in 1/m.
    [[nodiscard]] double absorption(std::size_t point) const;

    double norm = 1;
    std::vector<double> x, y, r, weight, density;  ///< For each point; on a radial grid x is r.
    std::vector<double> kappa2;                    ///< For each mode.

private:
    void make_radial_grid();
    void make_cartesian_grid();

    std::vector<double> zeros_;
    mutable std::vector<double> hankel_;
};

}  // namespace orrery::pulse

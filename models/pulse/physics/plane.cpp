#include "models/pulse/physics/plane.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/cpu/packed_matrix.hpp"
#include "compute/cpu/row_transform.hpp"

namespace orrery::pulse {
namespace {

/// The m-th zero of J₀, by Newton's method from McMahon's estimate.
double bessel_zero(std::size_t m) {
    const double estimate = (as_real(m) - 0.25) * pi;
    double zero = estimate + 1 / (8 * estimate);
    for (int turn = 0; turn < 4; ++turn) zero += ::j0(zero) / ::j1(zero);
    return zero;
}

double distance_from_zero(std::size_t mode, std::size_t count) {
    return as_real(std::min(mode, count - mode));
}

}  // namespace

Transverse::Transverse(const Setting& keys) {
    if (!keys.given) return;
    const auto required = [&](const char* name, const char* meaning) -> const Setting& {
        if (!keys[name].given) keys[name].refuse("this key is missing", std::string("Add it: ") + meaning + ".");
        return keys[name];
    };
    const bool is_radial = required("geometry", "radial or cartesian").text() == "radial";
    geometry = is_radial ? Geometry::radial : Geometry::cartesian;
    const auto [across, up] = read_pair(required("points", "the number of radii, or of points along x and y"), *this);
    columns = static_cast<std::size_t>(across);
    rows = is_radial ? 1 : static_cast<std::size_t>(up);
    if (!is_radial && (columns % 2 != 0 || rows % 2 != 0))
        keys["points"].refuse("a Cartesian grid needs even numbers of points", "Add or remove one point.");
    std::tie(width, height) = read_pair(
        is_radial ? required("radius", "the radius of the grid") : required("width", "the full width of the grid"),
        *this);
    is_uppe = keys["coupling"].given && keys["coupling"].text() == "uppe";
    saves_all = keys["save_all"].flag();
    absorber = keys["absorber"].number();
    absorber_width = keys["absorber_width"].number();
}

std::pair<double, double> read_pair(const Setting& key, const Transverse& transverse) {
    const auto number = [](const Setting& one) {
        return std::holds_alternative<double>(one.content) ? one.number() : as_real(one.count());
    };
    if (!key.is_list) return {number(key), number(key)};
    if (transverse.geometry != Geometry::cartesian)
        key.refuse("a radial grid takes one number here", R"(Give one, or set transverse.geometry = "cartesian".)");
    if (key.items.size() != 2) key.refuse("this takes one number, or two for x and y", "Give one or two.");
    return {number(key.items[0]), number(key.items[1])};
}

Scope plane_variables(const Setting& key, const Transverse& transverse, int first_slot) {
    Scope variables;
    if (transverse.exists()) variables.emplace("r", leaf(Op::input, first_slot + 2));
    if (transverse.geometry == Geometry::cartesian)
        variables.insert({{"x", leaf(Op::input, first_slot)}, {"y", leaf(Op::input, first_slot + 1)}});
    if (transverse.geometry == Geometry::radial && (key.uses("x") || key.uses("y")))
        key.refuse("a radial grid has no `x` and `y`", R"(Use `r`, or set transverse.geometry = "cartesian".)");
    return variables;
}

Plane::Plane(const Transverse& transverse) : Transverse(transverse) {
    if (geometry == Geometry::radial) make_radial_grid();
    if (geometry == Geometry::cartesian) make_cartesian_grid();
    if (!exists()) {
        x = y = r = kappa2 = {0};
        weight = {1};
    }
    for (const double w : weight) density.push_back(1 / (w * norm));
}

void Plane::make_radial_grid() {
    for (std::size_t m = 0; m <= columns; ++m) zeros_.push_back(bessel_zero(m + 1));
    for (std::size_t m = 0; m < columns; ++m) {
        const double slope = std::abs(::j1(zeros_[m]));
        r.push_back(zeros_[m] * width / zeros_.back());
        weight.push_back(4 * pi * std::pow(width / (zeros_.back() * slope), 2));
        kappa2.push_back(std::pow(zeros_[m] / width, 2));
    }
    x = r;
    y.resize(columns);
}

void Plane::make_cartesian_grid() {
    norm = as_real(points());
    weight.assign(points(), width * height / norm);
    for (std::size_t j = 0; j < rows; ++j) {
        for (std::size_t i = 0; i < columns; ++i) {
            x.push_back((as_real(i) - as_real(columns / 2)) * width / as_real(columns));
            y.push_back((as_real(j) - as_real(rows / 2)) * height / as_real(rows));
            r.push_back(std::hypot(x.back(), y.back()));
            kappa2.push_back(std::norm(
                2 * pi * Number(distance_from_zero(i, columns) / width, distance_from_zero(j, rows) / height)));
        }
    }
}

const std::vector<double>& Plane::hankel() const {
    if (!hankel_.empty()) return hankel_;
    std::vector<double> rough(columns * columns), scale;
    for (std::size_t m = 0; m < columns; ++m) {
        scale.push_back(std::sqrt(2 / zeros_.back()) / std::abs(::j1(zeros_[m])));
        for (std::size_t n = 0; n <= m; ++n)
            rough[m * columns + n] = rough[n * columns + m] =
                ::j0(zeros_[m] * zeros_[n] / zeros_.back()) * scale[m] * scale[n];
    }
    // One Newton step towards a square root of the identity.
    const cpu::PackedMatrix matrix(rough, columns, Precision::float64);
    hankel_ = matrix.multiply(matrix.multiply(rough));
    for (std::size_t k = 0; k < rough.size(); ++k) hankel_[k] = (3 * rough[k] - hankel_[k]) / 2;
    return hankel_;
}

void Plane::to_modes(std::span<Number> values) const {
    for (std::size_t m = 0; m < points(); ++m) values[m] *= std::sqrt(weight[m] / norm);
    if (geometry == Geometry::radial) {
        const Numbers weighted(values.begin(), values.end());
        for (std::size_t m = 0; m < columns; ++m)
            values[m] = std::inner_product(weighted.begin(), weighted.end(), &hankel()[m * columns], Number());
    } else if (geometry == Geometry::cartesian) {
        const cpu::Fourier along_x(columns), along_y(rows);
        for (std::size_t j = 0; j < rows; ++j) along_x.forward(values.subspan(j * columns, columns));
        Numbers line(rows);
        for (std::size_t i = 0; i < columns; ++i) {
            for (std::size_t j = 0; j < rows; ++j) line[j] = values[j * columns + i];
            along_y.forward(line);
            for (std::size_t j = 0; j < rows; ++j) values[j * columns + i] = line[j];
        }
    }
}

void Plane::to_points(std::span<Number> values) const {
    // The transform is symmetric and unitary, so its inverse is its conjugate.
    for (std::size_t m = 0; m < points(); ++m) values[m] = std::conj(values[m]) / std::sqrt(weight[m]);
    to_modes(values);
    for (std::size_t m = 0; m < points(); ++m) values[m] = std::conj(values[m]) / std::sqrt(weight[m]);
}

std::vector<double> Plane::axis_weights() const {
    std::vector<double> weights(points());
    if (geometry != Geometry::radial) {
        weights[rows / 2 * columns + columns / 2] = std::sqrt(density[0]);
        return weights;
    }
    // No radius is 0, so A(0) is the sum of the modes there.
    for (std::size_t m = 0; m < columns; ++m) {
        const double on_axis = 1 / (std::sqrt(pi) * width * std::abs(::j1(zeros_[m])));
        const double* row = &hankel()[m * columns];
        for (std::size_t n = 0; n < columns; ++n) weights[n] += on_axis * row[n];
    }
    return weights;
}

double Plane::kappa_along(double angle, std::size_t mode) const {
    const auto with_sign = [](std::size_t index, std::size_t count) {
        return as_real(index) - as_real(index < count / 2 ? 0 : count);
    };
    return 2 * pi *
           (std::cos(angle) * with_sign(mode % columns, columns) / width +
            std::sin(angle) * with_sign(mode / columns, rows) / height);
}

double Plane::absorption(std::size_t point) const {
    const auto ramp = [&](double u) {
        return std::pow(std::max(0.0, (std::abs(u) - 1 + absorber_width) / absorber_width), 2);
    };
    if (geometry == Geometry::radial) return absorber * ramp(r[point] / width);
    return absorber * (ramp(2 * x[point] / width) + ramp(2 * y[point] / height));
}

}  // namespace orrery::pulse

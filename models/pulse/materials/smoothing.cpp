#include "models/pulse/materials/smoothing.hpp"

#include <cmath>
#include <numeric>

#include "models/pulse/physics/constants.hpp"

namespace orrery::pulse {
namespace {

using Column = std::vector<double>;

constexpr std::size_t min_rows = 8, min_degree = 3, max_degree = 80;

/// Noise below this gives no visible phase in a fibre of any realistic length.
constexpr double exact = 1e-13;

double dot(const Column& a, const Column& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Subtracts the projection onto `unit`, and returns its coefficient.
double project_out(const Column& unit, Column& from) {
    const double part = dot(unit, from);
    for (std::size_t row = 0; row < from.size(); ++row) from[row] -= part * unit[row];
    return part;
}

/// The r.m.s. rounding error, from the number of decimals that the values have.
double rounding_of(const Column& y) {
    constexpr int max_decimals = 12;
    for (int decimals = 0; decimals <= max_decimals; ++decimals) {
        const double scale = std::pow(10.0, decimals);
        if (std::ranges::all_of(y, [&](double v) { return std::abs(v - std::rint(v * scale) / scale) < 1e-15 * v; }))
            return 1 / (scale * std::sqrt(12.0));
    }
    return 0;
}

/// The values expanded in polynomials that are orthonormal over the rows.
class Expansion {
public:
    Expansion(const Column& x, const Column& y, std::size_t degree) : rest(y) {
        Column next(x.size(), 1);
        while (basis.size() <= degree) {
            for (int pass = 0; pass < 2; ++pass) {
                for (const Column& unit : basis) project_out(unit, next);
            }
            const double norm = std::sqrt(dot(next, next));
            for (double& value : next) value /= norm;
            parts.push_back(project_out(basis.emplace_back(next), rest));
            scatter.push_back(std::sqrt(dot(rest, rest) / as_real(x.size() - basis.size())));
            for (std::size_t row = 0; row < x.size(); ++row)
                next[row] *= (2 * x[row] - x.front() - x.back()) / (x.back() - x.front());
        }
    }

    /// The r.m.s. residual, if higher degrees no longer lower it and no row is an outlier. Otherwise 0.
    [[nodiscard]] double white_noise() const {
        constexpr std::size_t min_rows_to_tell = 30;
        const double noise = scatter.back();
        const bool is_white = rest.size() >= min_rows_to_tell && scatter[scatter.size() / 2] < 1.3 * noise &&
                              std::ranges::all_of(rest, [&](double value) { return std::abs(value) < 5 * noise; });
        return is_white ? noise : 0;
    }

    std::vector<Column> basis;
    Column parts, scatter;  ///< For each degree: its coefficient, and the r.m.s. residual.
    Column rest;
};

}  // namespace

std::optional<Smoothed> smoothed(const Column& x, const Column& y) {
    if (x.size() < min_rows) return std::nullopt;
    const Expansion series(x, y, std::min(x.size() * 2 / 3, max_degree));
    // Rounded wavelengths, float32 and a mode solver's tolerance add noise that the decimals do not show.
    const double noise = std::max(rounding_of(y), series.white_noise());
    const double enough = noise * (1.05 + 2 / std::sqrt(as_real(x.size())));
    std::size_t degree = min_degree;
    while (degree < series.parts.size() && series.scatter[degree] > enough) ++degree;
    if (noise < exact || degree == series.parts.size()) return std::nullopt;

    // A term can be well above the noise and yet add little to the scatter of many rows.
    const auto matters = [&](std::size_t k) {
        return k < series.parts.size() && std::abs(series.parts[k]) > 3 * noise;
    };
    while (matters(degree + 1) || matters(degree + 2)) ++degree;

    Smoothed result{Column(x.size()), series.scatter[degree]};
    if (result.noise < exact) return std::nullopt;
    for (std::size_t k = 0; k <= degree; ++k) {
        Column& error = result.errors.emplace_back(series.basis[k]);
        for (std::size_t row = 0; row < x.size(); ++row) {
            result.values[row] += series.parts[k] * error[row];
            error[row] *= result.noise;
        }
    }
    return result;
}

}  // namespace orrery::pulse

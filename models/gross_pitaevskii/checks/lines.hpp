#pragma once

#include <complex>

#include "models/gross_pitaevskii/setup/box.hpp"

/// Lines through the grid, sampled and transformed by the host in float64. Values are [line][sample].
namespace orrery::gp {

using Numbers = std::vector<std::complex<double>>;

/// The power spectrum by |mode| from 0 to n/2, summed over all lines of n samples.
std::vector<double> power_by_mode(const Numbers& lines, std::size_t n);

/// The sum of that over the modes above `from`, up to `to`.
double power_between(const std::vector<double>& power, double from, double to = HUGE_VAL);

/// The band-limited interpolant of periodic lines of n samples, upsampled by `factor`.
Numbers interpolated(const Numbers& lines, std::size_t n, std::size_t factor);

/// Lines along one axis, evenly spread over those other axes that are in `across`. One passes through the middle.
class Lines {
public:
    Lines(const Box& box, std::size_t axis, Dependence across, std::size_t most);

    [[nodiscard]] std::size_t count() const { return counts_[0] * counts_[1]; }
    [[nodiscard]] bool are_all() const { return stride_ == 1; }

    /// Positions along the axis, in cells from the first grid point.
    struct Samples {
        std::size_t count;
        double first = 0, spacing = 1;
    };

    /// Data in the formula keeps the value that it has at the line's first point.
    [[nodiscard]] Numbers sample(const Complex& formula, const Samples& samples) const;

    /// For samples that divide each cell of a whole line evenly. Data in the formula is interpolated between its
    /// points.
    [[nodiscard]] Numbers sample_with_data(const Complex& formula, const Samples& samples) const;

private:
    using OfData = std::function<Real(const Real& lookup)>;

    [[nodiscard]] std::vector<Real> on_lines(std::span<const Real> parts, const Real& along,
                                             const OfData& of_data) const;
    [[nodiscard]] Numbers tabulated(std::span<const Real> parts, std::size_t count) const;

    const Box& box_;
    std::size_t axis_, stride_ = 1;
    std::array<std::size_t, 2> counts_{1, 1};
};

}  // namespace orrery::gp

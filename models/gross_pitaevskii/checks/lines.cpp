#include "models/gross_pitaevskii/checks/lines.hpp"

#include <cmath>

#include "compute/grid/grid.hpp"
#include "compute/grid/tabulate.hpp"

namespace orrery::gp {
namespace {

/// With the modes in the usual order, and not normalised.
Numbers transformed(const Numbers& lines, std::size_t n) {
    Grid grid({}, {n}, lines.size() / n);
    const Field field = grid.field(1);
    Numbers by_place(lines.size()), modes(lines.size());
    grid.upload(field, 0, std::as_bytes(std::span(lines)));
    grid.forward(field);
    grid.download(field, 0, std::as_writable_bytes(std::span(by_place)));
    const auto places = grid.place_of_mode(0);
    for (std::size_t first = 0; first < modes.size(); first += n) {
        for (std::size_t m = 0; m < n; ++m) modes[first + m] = by_place[first + places[m]];
    }
    return modes;
}

}  // namespace

std::vector<double> power_by_mode(const Numbers& lines, std::size_t n) {
    const Numbers modes = transformed(lines, n);
    std::vector<double> power(n / 2 + 1);
    for (std::size_t first = 0; first < modes.size(); first += n) {
        for (std::size_t m = 0; m < n; ++m)
            power[std::min(m, n - m)] += std::pow(modes[first + m].real(), 2) + std::pow(modes[first + m].imag(), 2);
    }
    return power;
}

double power_between(const std::vector<double>& power, double from, double to) {
    double sum = 0;
    for (std::size_t m = 0; m < power.size(); ++m)
        sum += static_cast<double>(m) > from && static_cast<double>(m) <= to ? power[m] : 0;
    return sum;
}

Numbers interpolated(const Numbers& lines, std::size_t n, std::size_t factor) {
    const Numbers modes = transformed(lines, n);
    const std::size_t fine = n * factor;
    // With each mode at its negative, a forward transform is the inverse one.
    Numbers padded(lines.size() * factor);
    for (std::size_t j = 0; j < modes.size(); ++j) {
        const std::size_t m = j % n, first = j / n * fine;
        const auto value = modes[j] / static_cast<double>(2 * m == n ? 2 * n : n);
        if (2 * m <= n) padded[first + (fine - m) % fine] += value;
        if (2 * m >= n) padded[first + n - m] += value;
    }
    return transformed(padded, fine);
}

Lines::Lines(const Box& box, std::size_t axis, Dependence across, std::size_t most) : box_(box), axis_(axis) {
    for (;; stride_ += divide_up<std::size_t>(stride_, 4)) {
        for (std::size_t k = 0; k < 2; ++k) {
            const std::size_t other = (axis + 1 + k) % 3;
            if (other < box.axes() && (across >> other & 1U) != 0)
                counts_[k] = divide_up(box.points[other] - box.points[other] / 2 % stride_, stride_);
        }
        if (count() <= std::max<std::size_t>(most, 1)) return;
    }
}

std::vector<Real> Lines::on_lines(std::span<const Real> parts, const Real& along, const OfData& of_data) const {
    return substitute(parts, [&](const Real& node) -> std::optional<Real> {
        if (node->op == Op::lookup && of_data) return of_data(node);
        if (node->op != Op::position) return std::nullopt;
        const auto axis = static_cast<std::size_t>(node->slot);
        if (axis == axis_) return along;
        return static_cast<double>(box_.points[axis] / 2 % stride_) +
               static_cast<double>(stride_) * position_index((axis + 3 - axis_) % 3);
    });
}

Numbers Lines::tabulated(std::span<const Real> parts, std::size_t count) const {
    const GridLayout layout{.axes = 3, .points = {count, counts_[0], counts_[1]}};
    std::vector<double> re(layout.point_count()), im(re.size());
    tabulate(parts, layout, loops_over(layout, on_space), Precision::float64,
             std::array{reinterpret_cast<std::byte*>(re.data()), reinterpret_cast<std::byte*>(im.data())});
    Numbers values(re.size());
    for (std::size_t j = 0; j < values.size(); ++j) values[j] = {re[j], im[j]};
    return values;
}

Numbers Lines::sample(const Complex& formula, const Samples& samples) const {
    const auto at_first_point = [&](const Real& data) { return on_lines({&data, 1}, 0, {})[0]; };
    return tabulated(on_lines(parts_of({formula}), samples.first + samples.spacing * position_index(0), at_first_point),
                     samples.count);
}

Numbers Lines::sample_with_data(const Complex& formula, const Samples& samples) const {
    const std::size_t n = box_.points[axis_];
    const Real place =
        position_index(0) +
        static_cast<double>(samples.count) * (position_index(1) + static_cast<double>(counts_[0]) * position_index(2));
    const auto between_points = [&](const Real& data) {
        Numbers values = tabulated(on_lines(std::array{data, Real()}, position_index(0), {}), n);
        if (samples.count > n) values = interpolated(values, n, samples.count / n);
        auto reals = std::make_shared<std::vector<double>>();
        for (const auto& value : values) reals->push_back(value.real());
        return lookup(reals, place);
    };
    return tabulated(on_lines(parts_of({formula}), samples.first + samples.spacing * position_index(0), between_points),
                     samples.count);
}

}  // namespace orrery::gp

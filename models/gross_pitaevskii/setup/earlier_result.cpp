#include "models/gross_pitaevskii/setup/earlier_result.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>

#include "models/gross_pitaevskii/checks/lines.hpp"

namespace orrery::gp {
namespace {

/// The fraction of the norm that resampling may lose or displace.
constexpr double negligible = 1e-4;

bool cover_the_same(const Box& a, const Box& b, std::size_t axis) {
    return std::abs(a.lengths[axis] - b.lengths[axis]) + std::abs(a.origin[axis] - b.origin[axis]) <
           1e-6 * a.lengths[axis];
}

/// An array as [blocks][n][stride], and as lines along its middle index.
struct Layout {
    std::size_t n, stride;

    [[nodiscard]] std::size_t place(std::size_t in_lines) const {
        const std::size_t line = in_lines / n;
        return (line / stride * n + in_lines % n) * stride + line % stride;
    }
};

/// The reason, if these lines cannot be resampled to the new axis.
std::optional<std::string> obstacle(const Numbers& lines, const Box& from, const Box& to, std::size_t axis) {
    const std::size_t n = from.points[axis];
    const auto power = power_by_mode(lines, n);
    const double lost = power_between(power, from.lengths[axis] / to.spacing(axis) / 2) / power_between(power, -1);
    if (lost > negligible) return fmt::format("{:.2g} of its norm lies beyond the largest k{}", lost, axis_name(axis));
    if (cover_the_same(from, to, axis)) return std::nullopt;
    double norm = 0, outside = 0, on_face = 0;
    for (std::size_t j = 0; j < lines.size(); ++j) {
        const double density = std::norm(lines[j]),
                     x = from.position_at(axis, static_cast<double>(j % n)) - to.origin[axis];
        norm += density;
        outside += x < 0 || x >= to.lengths[axis] ? density : 0;
        on_face += j % n == 0 ? density * from.extent(axis) : 0;
    }
    if (outside > negligible * norm) return fmt::format("{:.2g} of its norm lies outside this box", outside / norm);
    if (on_face > 10 * negligible * norm) return fmt::format("it fills its box along {}", axis_name(axis));
    return std::nullopt;
}

/// Band-limited interpolation to four times the points, and a polynomial through eight of those.
Numbers resampled(const Numbers& lines, const Box& from, const Box& to, std::size_t axis) {
    constexpr std::size_t factor = 4, nodes = 8;
    const std::size_t n = from.points[axis], fine = factor * n, count = lines.size() / n, wanted = to.points[axis];
    const Numbers dense = interpolated(lines, n, factor);
    Numbers values(count * wanted);
    for (std::size_t j = 0; j < wanted; ++j) {
        const double x =
            (to.position_at(axis, static_cast<double>(j)) - from.origin[axis]) / from.spacing(axis) * factor;
        if (x < -1e-3 || x >= static_cast<double>(fine)) continue;
        const double first = std::floor(x) - 3;
        for (std::size_t a = 0; a < nodes; ++a) {
            double weight = 1;
            for (std::size_t b = 0; b < nodes; ++b) {
                if (b != a)
                    weight *= (x - first - static_cast<double>(b)) / (static_cast<double>(a) - static_cast<double>(b));
            }
            const std::size_t node = (static_cast<std::size_t>(first + static_cast<double>(fine)) + a) % fine;
            for (std::size_t line = 0; line < count; ++line)
                values[line * wanted + j] += weight * dense[line * fine + node];
        }
    }
    return values;
}

}  // namespace

std::optional<Box> earlier_box(const Setting& initial) {
    if (!initial.is_data() || initial.items.empty()) return std::nullopt;
    Box box;
    for (const Setting& axis : initial.items) {
        const ArrayView& x = *axis.data();
        if (x.size() < 2) return std::nullopt;
        const auto n = static_cast<double>(x.size());
        box.points.push_back(x.size());
        box.origin.push_back(x[0].real());
        box.lengths.push_back((x[x.size() - 1] - x[0]).real() / (n - 1) * n);
        if (!std::isnormal(box.lengths.back()) || box.lengths.back() < 0) return std::nullopt;
    }
    const Shape grid = box.shape(), &shape = initial.data()->shape;
    if (shape.size() < grid.size() || !std::equal(grid.rbegin(), grid.rend(), shape.rbegin())) return std::nullopt;
    return box;
}

Setting::Data on_this_grid(const Setting& initial, const Setup& setup) {
    const auto from = earlier_box(initial);
    const Box& to = setup.box;
    if (!from || from->axes() != to.axes()) return initial.data();
    const auto refuse = [&](const std::string& why) {
        initial.refuse(fmt::format("that result has points = [{}] and lengths = [{:.6g}], and cannot be resampled to "
                                   "this grid: {}",
                                   fmt::join(from->points, ", "), fmt::join(from->lengths, ", "), why),
                       "Use the grid of that result.",
                       {counts_edit("setup.points", from->points), numbers_edit("setup.lengths", from->lengths),
                        numbers_edit("setup.origin", from->origin)});
    };
    Setting::Data data = initial.data();
    for (std::size_t axis = 0, stride = 1; axis < to.axes(); stride *= to.points[axis++]) {
        if (from->points[axis] == to.points[axis] && cover_the_same(*from, to, axis)) continue;
        if (setup.wigner) refuse("with `wigner` each of its modes holds half a quantum");
        const Layout before{from->points[axis], stride}, after{to.points[axis], stride};
        if (data->size() / before.n * after.n > std::size_t{1} << 28U) refuse("it would have over 2^28 values");
        Numbers lines(data->size());
        for (std::size_t j = 0; j < lines.size(); ++j) lines[j] = (*data)[before.place(j)];
        if (const auto why = obstacle(lines, *from, to, axis)) refuse(*why);
        lines = resampled(lines, *from, to, axis);
        Shape shape = data->shape;
        shape[shape.size() - 1 - axis] = after.n;
        Array array(ElementType::complex128, shape);
        for (std::size_t j = 0; j < lines.size(); ++j)
            std::memcpy(&array.bytes[after.place(j) * sizeof(lines[j])], &lines[j], sizeof(lines[j]));
        data = shared(std::move(array));
    }
    return data;
}

}  // namespace orrery::gp

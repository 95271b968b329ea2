#include "app/run/result_change.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "app/run/verify.hpp"
#include "models/views/presentation.hpp"

namespace orrery {
namespace {

using Number = std::complex<double>;

/// The fine samples, with their weights, that make up one coarse sample.
using Stencil = std::vector<std::pair<std::size_t, double>>;
using Axis = std::vector<Stencil>;

/// The fine sample at each place if there is one, as on a grid that has been doubled. Else Lagrange's polynomial
/// through the six nearest.
Axis stencils_between(const std::vector<double>& coarse, const std::vector<double>& fine) {
    std::vector<std::size_t> order(fine.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t j) { return !std::isfinite(fine[j]); });
    const auto place_of = [&](std::size_t j) { return fine[j]; };
    std::ranges::stable_sort(order, {}, place_of);
    order.erase(std::ranges::unique(order, {}, place_of).begin(), order.end());
    const std::size_t width = std::min<std::size_t>(6, order.size());
    Axis axis;
    for (const double place : coarse) {
        const auto above =
            static_cast<std::size_t>(std::ranges::lower_bound(order, place, {}, place_of) - order.begin());
        const auto near =
            std::span(order).subspan(std::min(above - std::min(above, width / 2), order.size() - width), width);
        Stencil& stencil = axis.emplace_back();
        for (const std::size_t j : near) {
            double weight = 1;
            for (const std::size_t other : near)
                weight *= other == j ? 1 : (place - fine[other]) / (fine[j] - fine[other]);
            if (std::abs(weight) > 1e-9) stencil.emplace_back(j, weight);
        }
    }
    return axis;
}

Axis same_places(std::size_t count) {
    Axis axis(count);
    for (std::size_t j = 0; j < count; ++j) axis[j] = {{j, 1.0}};
    return axis;
}

Shape valid_shape(const Dataset& dataset, const MemoryResult& result) {
    Shape shape = dataset_named(result.datasets(), dataset.name).shape;
    shape[0] = result.entries(dataset.name);
    return shape;
}

std::optional<Axis> match_axis(const std::string& scale, std::size_t coarse_count, std::size_t fine_count,
                               const MemoryResult& coarse, const MemoryResult& fine) {
    if (has_dataset(coarse.datasets(), scale)) {
        const Array from = fine[scale], to = coarse[scale];
        const bool is_same = deviation(from, to).relative < 1e-6;
        if (!is_same && to.size() == coarse_count && from.size() == fine_count && fine_count > 0)
            return stencils_between(to_doubles(to), to_doubles(from));
    }
    return coarse_count == fine_count ? std::optional(same_places(coarse_count)) : std::nullopt;
}

/// Along the dimension that has `inner` elements below it and `count` places.
std::vector<Number> resampled(const std::vector<Number>& values, std::size_t count, std::size_t inner,
                              const Axis& axis) {
    const std::size_t outer = values.size() / (count * inner);
    std::vector<Number> result(outer * axis.size() * inner);
    for (std::size_t line = 0; line < outer * axis.size(); ++line) {
        for (const auto& [j, weight] : axis[line % axis.size()]) {
            const Number* from = &values[(line / axis.size() * count + j) * inner];
            for (std::size_t k = 0; k < inner; ++k) result[line * inner + k] += weight * from[k];
        }
    }
    return result;
}

/// One entry along the first dimension of the fine dataset, at the coarse points.
std::vector<Number> fine_entry(const MemoryResult& fine, const std::string& name, const Shape& shape,
                               const std::vector<Axis>& axes, std::size_t entry) {
    Slab slab = whole(shape);
    std::vector<Number> values(count_of(std::span(shape).subspan(1)));
    for (const auto& [row, weight] : axes[0][entry]) {
        slab[0] = {row};
        const Array part = fine.part(name, slab);
        for (std::size_t j = 0; j < values.size(); ++j) values[j] += weight * part[j];
    }
    for (std::size_t d = 1; d < shape.size(); ++d)
        values = resampled(values, shape[d], count_of(std::span(shape).subspan(d + 1)), axes[d]);
    return values;
}

}  // namespace

std::optional<double> relative_change(const Dataset& dataset, const MemoryResult& coarse, const MemoryResult& fine) {
    if (!has_dataset(fine.datasets(), dataset.name)) return std::nullopt;
    const Shape shape = valid_shape(dataset, coarse), fine_shape = valid_shape(dataset, fine);
    if (shape.size() != fine_shape.size()) return std::nullopt;
    std::vector<Axis> axes;
    for (std::size_t d = 0; d < shape.size(); ++d) {
        auto axis =
            match_axis(d < dataset.scales.size() ? dataset.scales[d] : "", shape[d], fine_shape[d], coarse, fine);
        if (!axis) return std::nullopt;
        axes.push_back(std::move(*axis));
    }
    if (count_of(shape) == 0) return 0;

    const Array values = coarse[dataset.name];
    Array moved(ElementType::complex128, shape);
    const std::size_t entry_size = count_of(shape) / shape[0];
    for (std::size_t entry = 0; entry < shape[0]; ++entry) {
        const std::vector<Number> other = fine_entry(fine, dataset.name, fine_shape, axes, entry);
        Number overlap;
        for (std::size_t j = 0; j < entry_size; ++j) overlap += values[entry * entry_size + j] * std::conj(other[j]);
        const bool is_field = is_complex(dataset.element) && entry_size > 1 && std::isnormal(std::abs(overlap));
        const Number turn = is_field ? overlap / std::abs(overlap) : 1;
        std::ranges::transform(other, reinterpret_cast<Number*>(moved.bytes.data()) + entry * entry_size,
                               [&](Number value) { return is_field ? turn * value : value; });
    }
    return deviation(values, moved, magnitude_of(dataset, coarse)).relative;
}

}  // namespace orrery

#include "models/pulse/cpu/marginals.hpp"

namespace orrery::pulse {
namespace {

template <bool of_samples, class T>
void sum_marginals(const T* re, const T* im, const VectorLayout& layout, const Space& space, const Marginals& found) {
    // Each lane of each strip has sums of its own, and so has each part of the strips. The number of parts is fixed,
    // so that the number of threads changes no bit.
    const std::size_t strips = layout.starts.size(), parts = std::min<std::size_t>(strips, 32),
                      row = space.components * space.grid.points;
    std::vector<double> by_index(parts * row), by_lane(layout.points.size()), peaks(by_lane), axis_weights;
    Numbers on_axis(of_samples ? parts * row : 0);
    if constexpr (of_samples) {
        const std::vector<double> weights = space.plane.axis_weights();
        for (const std::size_t point : layout.points)
            axis_weights.push_back(point == VectorLayout::unused ? 0 : weights[point]);
    }

    // Lanes that belong to no point hold zero.
    const auto add_vector = [&](std::size_t place, std::size_t first_lane, std::size_t index) {
        std::array<Number, 2> axis{};
        std::array<double, 2> power{};
        for (std::size_t lane = first_lane; lane < first_lane + layout.lanes; ++lane, ++place) {
            const auto add_component = [&](std::size_t p) {
                const double x = re[p * layout.places + place], y = im[p * layout.places + place];
                if constexpr (of_samples) axis[p] += axis_weights[lane] * Number(x, y);
                power[p] += x * x + y * y;
                return x * x + y * y;
            };
            const double both = add_component(0) + (space.components == 2 ? add_component(1) : 0);
            by_lane[lane] += both;
            if constexpr (of_samples) peaks[lane] = std::max(peaks[lane], both);
        }
        for (std::size_t p = 0; p < space.components; ++p) {
            by_index[index + p * space.grid.points] += power[p];
            if constexpr (of_samples) on_axis[index + p * space.grid.points] += axis[p];
        }
    };
    cpu::parallel_for(parts, layout.all_places(), [&](std::size_t part, std::size_t end, std::size_t) {
        const auto visit = [&](std::size_t place, std::size_t strip, std::size_t vector) {
            add_vector(place, strip * layout.lanes, part * row + layout.indices[vector * layout.lanes]);
        };
        for (; part < end; ++part) layout.for_vectors(part * strips / parts, (part + 1) * strips / parts, visit);
    });

    const auto add_parts = [&](const auto& partial, auto totals) {
        std::copy_n(partial.begin(), row, totals.begin());
        for (std::size_t first = row; first < partial.size(); first += row) {
            for (std::size_t k = 0; k < row; ++k) totals[k] += partial[first + k];
        }
    };
    add_parts(by_index, of_samples ? found.by_time : found.by_mode);
    if constexpr (of_samples) add_parts(on_axis, found.on_axis);
    for (std::size_t lane = 0; lane < layout.points.size(); ++lane) {
        if (layout.points[lane] == VectorLayout::unused) continue;
        (of_samples ? found.by_point : found.by_kappa)[layout.points[lane]] = by_lane[lane];
        if constexpr (of_samples) found.peaks[layout.points[lane]] = peaks[lane];
    }
}

}  // namespace

void find_beam_marginals(const cpu::ComplexVectors& field, Domain domain, const VectorLayout& layout,
                         const Space& space, Precision precision, const Marginals& found) {
    with_real_type(precision, [&]<class T>(T) {
        const auto sum = domain == Domain::samples ? sum_marginals<true, T> : sum_marginals<false, T>;
        sum(reinterpret_cast<T*>(field.re.at()), reinterpret_cast<T*>(field.im.at()), layout, space, found);
    });
}

}  // namespace orrery::pulse

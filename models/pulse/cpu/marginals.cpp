#include "models/pulse/cpu/marginals.hpp"

namespace orrery::pulse {
namespace {

template <class T>
Marginals sum_marginals(const T* re, const T* im, const VectorLayout& layout, const Space& space) {
    // Each lane of each strip has sums of its own, and so has each part of the strips. The number of parts is fixed,
    // so that the number of threads changes no bit.
    const std::size_t strips = layout.starts.size(), parts = std::min<std::size_t>(strips, 32),
                      row = space.components * space.grid.points;
    std::vector<double> by_index(parts * row), by_lane(layout.points.size()), peaks(by_lane), axis_weights;
    Numbers on_axis(parts * row);
    for (const std::size_t point : layout.points)
        axis_weights.push_back(point == VectorLayout::unused ? 0 : space.plane.on_axis[point]);

    // Lanes that belong to no point hold zero.
    const auto add_vector = [&](std::size_t place, std::size_t first_lane, std::size_t index) {
        std::array<Number, 2> axis{};
        std::array<double, 2> power{};
        for (std::size_t lane = first_lane; lane < first_lane + layout.lanes; ++lane, ++place) {
            const auto add_component = [&](std::size_t p) {
                const double x = re[p * layout.places + place], y = im[p * layout.places + place];
                axis[p] += axis_weights[lane] * Number(x, y);
                power[p] += x * x + y * y;
                return x * x + y * y;
            };
            const double both = add_component(0) + (space.components == 2 ? add_component(1) : 0);
            by_lane[lane] += both;
            peaks[lane] = std::max(peaks[lane], both);
        }
        for (std::size_t p = 0; p < space.components; ++p) {
            by_index[index + p * space.grid.points] += power[p];
            on_axis[index + p * space.grid.points] += axis[p];
        }
    };
    cpu::parallel_for(parts, layout.all_places(), [&](std::size_t part, std::size_t end, std::size_t) {
        const auto visit = [&](std::size_t place, std::size_t strip, std::size_t vector) {
            add_vector(place, strip * layout.lanes, part * row + layout.indices[vector * layout.lanes]);
        };
        for (; part < end; ++part) layout.for_vectors(part * strips / parts, (part + 1) * strips / parts, visit);
    });

    const std::vector<double> zeros(space.plane.points());
    Marginals all{std::vector<double>(row), Numbers(row), zeros, zeros};
    for (std::size_t k = 0; k < parts * row; ++k) {
        all.by_index[k % row] += by_index[k];
        all.on_axis[k % row] += on_axis[k];
    }
    for (std::size_t lane = 0; lane < layout.points.size(); ++lane) {
        if (layout.points[lane] == VectorLayout::unused) continue;
        all.by_point[layout.points[lane]] = by_lane[lane];
        all.peaks[layout.points[lane]] = peaks[lane];
    }
    return all;
}

}  // namespace

Marginals marginals_of(const cpu::ComplexVectors& field, const VectorLayout& layout, const Space& space,
                       Precision precision) {
    return with_real_type(precision, [&]<class T>(T) {
        return sum_marginals(reinterpret_cast<T*>(field.re.at()), reinterpret_cast<T*>(field.im.at()), layout, space);
    });
}

}  // namespace orrery::pulse

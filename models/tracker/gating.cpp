#include "models/tracker/gating.hpp"

#include <cmath>
#include <numbers>

#include "compute/cpu/threads.hpp"

namespace orrery::tracker {

using std::numbers::pi;

CellAxes choose_cells(std::size_t count, std::size_t components, const std::array<double, 3>& widths,
                      const std::function<const double*(std::size_t)>& point) {
    CellAxes axes;
    if (count == 0) return axes;
    std::array<std::vector<double>, 3> samples;
    for (std::size_t k = 0; k < count; k += divide_up<std::size_t>(count, 128)) {
        const double* values = point(k);
        for (std::size_t axis = 0; axis < components; ++axis) samples[axis].push_back(values[axis]);
    }
    // Cells are no smaller than a gate, and there are at most two per point.
    const double most = 2 * static_cast<double>(count);
    std::array<double, 3> spans{}, cells{1, 1, 1};
    for (std::size_t axis = 0; axis < components; ++axis) {
        std::vector<double>& sample = samples[axis];
        std::ranges::sort(sample);
        axes[axis].low = sample[sample.size() / 100];
        spans[axis] = sample[sample.size() - 1 - sample.size() / 100] - axes[axis].low;
        if (const double fitting = spans[axis] / widths[axis]; fitting > 1) cells[axis] = std::min(fitting, 1e6);
    }
    while (cells[0] * cells[1] * cells[2] > most) {
        for (double& along : cells) along = std::max(0.9 * along, 1.0);
    }
    for (std::size_t axis = 0; axis < components; ++axis) {
        axes[axis].last = std::floor(cells[axis]) - 1;
        axes[axis].cells_per_unit = axes[axis].last > 0 ? axes[axis].count() / spans[axis] : 0;
    }
    return axes;
}

void SpatialIndex::fill(const std::vector<double>& rows, std::size_t components, bool wraps,
                        const std::array<double, 3>& widths) {
    components_ = components;
    wraps_ = wraps;
    const std::size_t count = rows.size() / components;
    axes_ = choose_cells(count, components, widths, [&](std::size_t k) { return &rows[k * components]; });
    starts_.assign(std::size_t{axes_[0].count()} * axes_[1].count() * axes_[2].count() + 2, 0);
    cells_.resize(count);
    for (std::size_t k = 0; k < count; ++k) {
        Index cell = 0;
        for (std::size_t axis = components; axis-- > 0;)
            cell = cell * axes_[axis].count() + axes_[axis].cell(rows[k * components + axis]);
        ++starts_[(cells_[k] = cell) + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    numbers_.resize(count);
    points_.resize(rows.size());
    for (Index k = 0; k < count; ++k) {
        const std::size_t place = starts_[cells_[k] + 1]++;
        numbers_[place] = k;
        for (std::size_t axis = 0; axis < components; ++axis)
            points_[place * components + axis] = rows[k * components + axis];
    }
}

/// Searches with the gate's angle shifted by `turn`. `device/gate.kernel` does the same.
template <std::size_t m>
void SpatialIndex::search(const double* gate, Index number, double turn, double limit, std::vector<Pair>& pairs) const {
    std::array<double, m> centre{};
    std::array<Index, 3> low{}, high{};
    for (std::size_t axis = 0; axis < m; ++axis) {
        centre[axis] = gate[axis] + (axis == 1 ? turn : 0);
        low[axis] = axes_[axis].cell(centre[axis] - gate[m + axis]);
        high[axis] = axes_[axis].cell(centre[axis] + gate[m + axis]);
    }
    for (Index z = low[2]; z <= high[2]; ++z) {
        for (Index y = low[1]; y <= high[1]; ++y) {
            const Index* line = &starts_[(std::size_t{z} * axes_[1].count() + y) * axes_[0].count()];
            for (std::size_t place = line[low[0]], end = line[high[0] + 1]; place < end; ++place) {
                const double *point = &points_[place * m], *whitening = gate + 2 * m;
                double square = 0;
                for (std::size_t i = 0; i < m; ++i) {
                    double whitened = 0;
                    for (std::size_t j = 0; j <= i; ++j) whitened += *whitening++ * (point[j] - centre[j]);
                    square += whitened * whitened;
                }
                if (!(square < limit)) continue;
                if constexpr (m > 1) {
                    if (const double angle = point[1] - centre[1]; wraps_ && (angle < -pi || angle >= pi)) continue;
                }
                pairs.push_back({number, numbers_[place], square});
            }
        }
    }
}

template <std::size_t m>
void SpatialIndex::search_all(std::span<const double> gates, batch::Field part, double limit,
                              std::vector<Pair>& pairs) const {
    for (auto number = static_cast<Index>(part.first); number < part.end(); ++number) {
        const double* gate = &gates[number * gate_columns(m)];
        const std::size_t first = pairs.size();
        search<m>(gate, number, 0, limit, pairs);
        if (wraps_ && gate[1] - gate[m + 1] <= -pi) search<m>(gate, number, 2 * pi, limit, pairs);
        if (wraps_ && gate[1] + gate[m + 1] >= pi) search<m>(gate, number, -2 * pi, limit, pairs);
        if (pairs.size() > first + 1) std::ranges::sort(std::span(pairs).subspan(first), {}, &Pair::point);
    }
}

void SpatialIndex::find_pairs(std::span<const double> gates, double limit, std::vector<Pair>& pairs) const {
    const auto search_part =
        std::array{&SpatialIndex::search_all<1>, &SpatialIndex::search_all<2>, &SpatialIndex::search_all<3>}.at(
            components_ - 1);
    const std::size_t count = gates.size() / gate_columns(components_),
                      parts = std::clamp<std::size_t>(count / 2048, 1, cpu::thread_count());
    std::vector<std::vector<Pair>> later(parts - 1);
    pairs.clear();
    cpu::parallel_for(parts, 50 * count, [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
        for (std::size_t k = begin; k < end; ++k) {
            const std::size_t first = k * count / parts;
            (this->*search_part)(gates, {first, (k + 1) * count / parts - first}, limit, k == 0 ? pairs : later[k - 1]);
        }
    });
    for (const auto& part : later) pairs.insert(pairs.end(), part.begin(), part.end());
}

}  // namespace orrery::tracker

#include "models/pulse/cpu/marginals.hpp"

namespace orrery::pulse {
namespace {

/// Sums that are kept for each lane of each strip, and for each part of the strips.
template <class T>
class Sums {
public:
    Sums(const cpu::ComplexVectors& field, const Arrangement& order, const Space& space)
        : re_(reinterpret_cast<const T*>(field.re.at())),
          im_(reinterpret_cast<const T*>(field.im.at())),
          order_(order),
          space_(space),
          row_(space.components * space.grid.points),
          parts_(std::min<std::size_t>(order.starts.size(), 32)),  // Fixed, so that the threads change no bit.
          by_index_(parts_ * row_),
          on_axis_(parts_ * row_),
          by_lane_(order.points.size()),
          peaks_(order.points.size()) {
        for (const std::size_t point : order.points)
            axis_weights_.push_back(point == Arrangement::nothing ? 0 : space.plane.on_axis[point]);
        const std::size_t strips = order.starts.size();
        cpu::parallel_for(parts_, order.all_places(), [&](std::size_t part, std::size_t end, std::size_t) {
            for (; part < end; ++part)
                order.for_vectors(part * strips / parts_, (part + 1) * strips / parts_,
                                  [&](std::size_t place, std::size_t strip, std::size_t vector) {
                                      add(place, strip * order.lanes,
                                          part * row_ + order.indices[vector * order.lanes]);
                                  });
        });
    }

    [[nodiscard]] Marginals totals() const {
        const std::vector<double> zeros(space_.plane.points());
        Marginals all{std::vector<double>(row_), Numbers(row_), zeros, zeros};
        for (std::size_t k = 0; k < parts_ * row_; ++k) {
            all.by_index[k % row_] += by_index_[k];
            all.on_axis[k % row_] += on_axis_[k];
        }
        for (std::size_t lane = 0; lane < order_.points.size(); ++lane) {
            if (order_.points[lane] == Arrangement::nothing) continue;
            all.by_point[order_.points[lane]] = by_lane_[lane];
            all.peaks[order_.points[lane]] = peaks_[lane];
        }
        return all;
    }

private:
    /// Lanes that belong to no point hold zero.
    void add(std::size_t place, std::size_t first_lane, std::size_t index) {
        std::array<Number, 2> on_axis{};
        std::array<double, 2> power{};
        for (std::size_t lane = first_lane; lane < first_lane + order_.lanes; ++lane, ++place) {
            const auto add_component = [&](std::size_t p) {
                const double re = re_[p * order_.places + place], im = im_[p * order_.places + place];
                on_axis[p] += axis_weights_[lane] * Number(re, im);
                power[p] += re * re + im * im;
                return re * re + im * im;
            };
            const double both = add_component(0) + (space_.components == 2 ? add_component(1) : 0);
            by_lane_[lane] += both;
            peaks_[lane] = std::max(peaks_[lane], both);
        }
        for (std::size_t p = 0; p < space_.components; ++p) {
            by_index_[index + p * space_.grid.points] += power[p];
            on_axis_[index + p * space_.grid.points] += on_axis[p];
        }
    }

    const T *re_, *im_;
    const Arrangement& order_;
    const Space& space_;
    std::size_t row_, parts_;
    std::vector<double> by_index_;
    Numbers on_axis_;
    std::vector<double> by_lane_, peaks_, axis_weights_;
};

}  // namespace

Marginals marginals_of(const cpu::ComplexVectors& field, const Arrangement& order, const Space& space,
                       Precision precision) {
    return with_real_type(precision, [&]<class T>(T) { return Sums<T>(field, order, space).totals(); });
}

}  // namespace orrery::pulse

#include "app/analysis/reductions.hpp"

#include <Eigen/Core>
#include <cmath>

#include "app/analysis/units.hpp"

namespace orrery::analysis {
namespace {

using Row = Eigen::Map<const Eigen::ArrayXd>;

/// The running results of one part, real or imaginary.
struct Totals {
    Totals(Reduction kind, std::size_t count)
        : reduction(kind), values(count, kind == Reduction::max || kind == Reduction::min ? NAN : 0), counts(count) {}

    void add(std::size_t to, double value, double count = 1) {
        if (std::isnan(value) && reduction != Reduction::integral) return;
        double& total = values[to];
        if (reduction == Reduction::max || reduction == Reduction::min) {
            if (!(reduction == Reduction::max ? total > value : total < value)) total = value;
        } else {
            total += value;
        }
        counts[to] += count;
    }

    void add_row(std::size_t to, const Row& row) {
        if (reduction == Reduction::max || reduction == Reduction::min) {
            add(to, reduction == Reduction::max ? row.maxCoeff<Eigen::PropagateNumbers>()
                                                : row.minCoeff<Eigen::PropagateNumbers>());
        } else if (const double sum = row.sum(); !std::isnan(sum)) {
            add(to, sum, static_cast<double>(row.size()));
        } else {
            for (const double value : row) add(to, value);
        }
    }

    /// Each value to a total of its own.
    void add_each(std::size_t first, const Row& row) {
        if (reduction != Reduction::max && reduction != Reduction::min && !std::isnan(row.sum())) {
            Eigen::Map<Eigen::ArrayXd>(&values[first], row.size()) += row;
            if (reduction == Reduction::mean) Eigen::Map<Eigen::ArrayXd>(&counts[first], row.size()) += 1;
        } else {
            for (const double value : row) add(first++, value);
        }
    }

    void merge(const Totals& other) {
        for (std::size_t k = 0; k < values.size(); ++k) {
            // A sum of infinities of both signs is NaN, and must not be skipped.
            if (reduction != Reduction::max && reduction != Reduction::min && std::isnan(other.values[k]))
                values[k] = NAN;
            add(k, other.values[k], other.counts[k]);
        }
    }

    std::vector<double> finished() && {
        for (std::size_t k = 0; k < values.size() && reduction == Reduction::mean; ++k) values[k] /= counts[k];
        return std::move(values);
    }

    Reduction reduction;
    std::vector<double> values, counts;
};

/// A point without weight counts as 0, whatever its value.
void weigh(std::vector<double>& values, const Slab& block, std::size_t dimension, const std::vector<double>& weights) {
    const std::size_t inner = strides_of(shape_of(block))[dimension];
    const auto own = std::span(weights).subspan(block[dimension].first, block[dimension].count);
    if (inner == 1 && std::ranges::count(own, 0) == 0) {
        const auto length = static_cast<Eigen::Index>(own.size());
        Eigen::Map<Eigen::ArrayXXd>(values.data(), length, std::ssize(values) / length).colwise() *=
            Row(own.data(), length);
        return;
    }
    for (double* value = values.data(); value != values.data() + values.size();) {
        for (const double weight : own) {
            for (const double* const end = value + inner; value != end; ++value)
                *value = weight == 0 ? 0 : *value * weight;
        }
    }
}

class Reduced : public Expression {
public:
    Reduced(Reduction reduction, Operand operand, std::vector<Axis> axes)
        : reduction_(reduction), operand_(std::move(operand)), axes_(std::move(axes)) {
        is_complex = operand_->is_complex;
        units = operand_->units;
        for (std::size_t d = 0; d < operand_->dimensions.size(); ++d) {
            if (std::ranges::count(axes_, d, &Axis::dimension) > 0) continue;
            kept_.push_back(d);
            dimensions.push_back(operand_->dimensions[d]);
        }
        for (const Axis& axis : axes_) {
            if (reduction == Reduction::integral) units = product_of_units(units, axis.units());
        }
    }

    [[nodiscard]] Values read(const Slab& slab) const override {
        const Shape shape = shape_of(slab), full = operand_->shape();
        const Indices own_strides = strides_of(shape);
        Slab wanted = whole(full);
        Indices strides(full.size());
        for (std::size_t k = 0; k < kept_.size(); ++k)
            std::tie(wanted[kept_[k]], strides[kept_[k]]) = std::pair(slab[k], own_strides[k]);
        for (std::size_t k = weights_.size(); k < axes_.size() && reduction_ == Reduction::integral; ++k)
            weights_.push_back(weights_of(axes_[k].values(full[axes_[k].dimension]), axes_[k].is_periodic));

        // The parts do not depend on the number of threads, so neither does the rounding.
        constexpr std::size_t max_parts = 16, least_for_part = 1U << 17U;
        const std::size_t parts =
            count_of(shape) > least_for_part / 32
                ? 1
                : std::clamp<std::size_t>(count_of(shape_of(wanted)) / least_for_part, 1, max_parts);
        std::vector<Totals> re(parts, {reduction_, count_of(shape)}),
            im(parts, {reduction_, is_complex ? count_of(shape) : 0});
        const std::size_t divided = static_cast<std::size_t>(
            std::ranges::find_if(wanted, [](const Slice& slice) { return slice.count > 1; }) - wanted.begin());
        divide_among_threads(*operand_, parts, [&](std::size_t part) {
            Slab own = wanted;
            if (parts > 1) {
                const std::size_t begin = part * wanted[divided].count / parts,
                                  end = (part + 1) * wanted[divided].count / parts;
                own[divided] = {wanted[divided].first + begin, end - begin};
            }
            for_each_block(own, [&](const Slab& block) {
                Values values = operand_->read(block);
                std::size_t first = 0;
                for (std::size_t d = 0; d < block.size(); ++d) first += (block[d].first - wanted[d].first) * strides[d];
                add_block(re[part], values.re, block, first, strides);
                if (is_complex) add_block(im[part], values.im, block, first, strides);
            });
        });
        for (std::size_t part = 1; part < parts; ++part) {
            re[0].merge(re[part]);
            im[0].merge(im[part]);
        }
        return {std::move(re[0]).finished(), std::move(im[0]).finished()};
    }

private:
    void add_block(Totals& totals, std::vector<double>& values, const Slab& block, std::size_t first,
                   const Indices& strides) const {
        for (std::size_t k = 0; k < weights_.size(); ++k) weigh(values, block, axes_[k].dimension, weights_[k]);
        const std::size_t length = block.empty() ? 1 : block.back().count;
        for_each_row(shape_of(block), strides, [&](std::size_t row, std::size_t offset) {
            const Row own(&values[row], static_cast<Eigen::Index>(length));
            block.empty() || strides.back() == 0 ? totals.add_row(first + offset, own)
                                                 : totals.add_each(first + offset, own);
        });
    }

    Reduction reduction_;
    Operand operand_;
    std::vector<Axis> axes_;
    Indices kept_;
    mutable std::vector<std::vector<double>> weights_;  ///< Of each axis of an integral, from the first read on.
};

}  // namespace

std::vector<double> weights_of(const std::vector<double>& coordinates, bool is_periodic) {
    std::vector<double> weights(coordinates.size());
    for (std::size_t k = 1; k < weights.size(); ++k) {
        const double half = std::abs(coordinates[k] - coordinates[k - 1]) / 2;
        if (!std::isfinite(half)) continue;
        weights[k - 1] += half;
        weights[k] += half;
    }
    if (is_periodic && weights.size() > 1) {
        weights.front() *= 2;
        weights.back() *= 2;
    }
    return weights;
}

Operand reduced(Reduction reduction, const Operand& operand, const std::vector<Axis>& axes) {
    return std::make_shared<Reduced>(reduction, operand, axes);
}

}  // namespace orrery::analysis

#include "app/study/fit/finite_differences.hpp"

#include <algorithm>
#include <numeric>

namespace orrery {
namespace {

constexpr double widening = 5, max_relative_step = 0.08, smooth_enough = 0.03;

struct Sample {
    double at;
    const Numbers& residuals;
};

struct Column {
    Numbers slopes;

    /// The relative disagreement of the two halves: the second difference over the first.
    double roughness = HUGE_VAL;
};

Numbers secant(const Sample& from, const Sample& to) {
    Numbers slopes(from.residuals.size());
    for (std::size_t j = 0; j < slopes.size(); ++j)
        slopes[j] = (to.residuals[j] - from.residuals[j]) / (to.at - from.at);
    return slopes;
}

/// The slope at `centre` of the parabola through the three samples. If one is missing, the roughness is unknown.
Column column_through(const Sample& centre, const Sample& first, const Sample& second) {
    if (first.residuals.empty() && second.residuals.empty()) return {Numbers(centre.residuals.size()), 0};
    if (first.residuals.empty() || second.residuals.empty())
        return {secant(centre, first.residuals.empty() ? second : first), 0};
    Numbers slopes = secant(centre, first), bends = secant(centre, second);
    const double weight = (centre.at - first.at) / (second.at - first.at);
    for (std::size_t j = 0; j < slopes.size(); ++j) {
        bends[j] -= slopes[j];
        slopes[j] += weight * bends[j];
    }
    const double squares = sum_of_squares(slopes);
    return {std::move(slopes), squares > 0 ? std::abs(weight) * std::sqrt(sum_of_squares(bends) / squares) : HUGE_VAL};
}

}  // namespace

double sum_of_squares(const Numbers& values) {
    return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

FiniteDifferences::FiniteDifferences(const LeastSquares& problem)
    : problem_(problem), relative_steps_(problem.unknowns.size(), problem.relative_step) {}

double FiniteDifferences::scale_of(std::size_t k, double value) const {
    const Unknown& unknown = problem_.unknowns[k];
    return std::min(std::max(std::abs(value), unknown.size / 10), unknown.most - unknown.least);
}

std::pair<double, double> FiniteDifferences::beside(std::size_t k, double value, double share) const {
    const double step = share * scale_of(k, value);
    if (value - step < problem_.unknowns[k].least) return {value + step, value + 2 * step};
    if (value + step > problem_.unknowns[k].most) return {value - step, value - 2 * step};
    return {value - step, value + step};
}

Numbers FiniteDifferences::jacobian_at(const Numbers& centre) {
    const Numbers here = problem_.residuals({centre})[0];
    std::vector<Column> best(centre.size());
    std::vector<std::size_t> rough(centre.size());
    std::iota(rough.begin(), rough.end(), 0);
    // Start narrower than last time, so that one discontinuity does not leave the steps wide permanently.
    Numbers shares = relative_steps_;
    for (double& share : shares) share = std::max(share / widening, problem_.relative_step);
    while (!rough.empty()) {
        std::vector<Numbers> guesses(2 * rough.size(), centre);
        for (std::size_t j = 0; const std::size_t k : rough) {
            std::tie(guesses[j][k], guesses[j + 1][k]) = beside(k, centre[k], shares[k]);
            j += 2;
        }
        const std::vector<Numbers> found = problem_.residuals(guesses);
        std::vector<std::size_t> still_rough;
        for (std::size_t j = 0; const std::size_t k : rough) {
            Column column =
                column_through({centre[k], here}, {guesses[j][k], found[j]}, {guesses[j + 1][k], found[j + 1]});
            const bool is_whole = !found[j].empty() && !found[j + 1].empty();
            if (best[k].slopes.empty() || (is_whole && column.roughness < best[k].roughness)) {
                best[k] = std::move(column);
                relative_steps_[k] = shares[k];
            }
            shares[k] *= widening;
            if (is_whole && best[k].roughness > smooth_enough && shares[k] < max_relative_step)
                still_rough.push_back(k);
            j += 2;
        }
        rough = std::move(still_rough);
    }
    Numbers slopes;
    for (const Column& column : best) slopes.insert(slopes.end(), column.slopes.begin(), column.slopes.end());
    return slopes;
}

}  // namespace orrery

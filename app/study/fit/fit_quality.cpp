#include "app/study/fit/fit_quality.hpp"

#include <numeric>

#include "app/study/fit/finite_differences.hpp"

namespace orrery {
namespace {

double weight_of(const Comparison& comparison, std::size_t j) {
    return comparison.sigma.empty() ? 1 : 1 / (comparison.sigma[j] * comparison.sigma[j]);
}

double cost_of_constant(const Comparison& comparison, double constant) {
    double cost = 0;
    for (std::size_t j = 0; j < comparison.target.size(); ++j)
        cost += weight_of(comparison, j) * std::pow(comparison.target[j] - constant, 2);
    return cost;
}

/// The cost of the best constant model.
double variation_of(const Comparison& comparison) {
    double sum = 0, weights = 0;
    for (std::size_t j = 0; j < comparison.target.size(); ++j) {
        sum += weight_of(comparison, j) * comparison.target[j];
        weights += weight_of(comparison, j);
    }
    return cost_of_constant(comparison, sum / weights);
}

/// The 99th percentile of the reduced chi-square, in Wilson and Hilferty's approximation.
double chi2_99th_percentile(double freedom) {
    const double chi2_variance = 2 / (9 * freedom);
    return std::pow(1 - chi2_variance + 2.326 * std::sqrt(chi2_variance), 3);
}

}  // namespace

FitQuality::FitQuality(const Comparison& comparison, const Numbers& residuals, std::size_t unknowns) {
    const auto count = static_cast<double>(residuals.size()), freedom = count - static_cast<double>(unknowns);
    const double cost = sum_of_squares(residuals), variation = variation_of(comparison);
    const bool has_sigma = !comparison.sigma.empty();
    reduced_chi2 = freedom > 0 ? cost / freedom : std::nan("");
    contradicts_sigma = has_sigma && freedom > 0 && reduced_chi2 > chi2_99th_percentile(freedom);
    variance = has_sigma && !contradicts_sigma ? 1 : reduced_chi2;

    // Neighbouring residuals of white noise have a correlation of about 1/√count. At a wrong local minimum they follow
    // a curve.
    const double correlation = std::inner_product(residuals.begin() + 1, residuals.end(), residuals.begin(), 0.0);
    const bool follows_curve = std::abs(correlation) > 2.5 / std::sqrt(count) * cost;
    const bool misses_much = cost > 0.1 * variation;
    is_poor = misses_much && (has_sigma ? contradicts_sigma : follows_curve);
    if (cost <= 1e-6 * variation) {
        is_final = true;
    } else if (has_sigma) {  // Too large a `sigma` would pass a wrong local minimum.
        is_final = !contradicts_sigma && (!follows_curve || cost <= 0.01 * variation);
    } else {
        constexpr double min_degrees_of_freedom = 20;
        is_final = freedom >= min_degrees_of_freedom && !follows_curve && !misses_much;
    }
}

double negligible_cost(const Comparison& comparison) {
    return 1e-6 * cost_of_constant(comparison, 0);
}

}  // namespace orrery

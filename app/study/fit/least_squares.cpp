#include "app/study/fit/least_squares.hpp"

#include <cminpack.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "app/study/fit/finite_differences.hpp"
#include "compute/base/error.hpp"

namespace orrery {
namespace {

/// MINPACK has no bounds. It varies a free x, which this maps into the bounds, as MINUIT does.
struct BoundTransform {
    Unknown unknown;
    std::optional<double> pin;  ///< The bound at which the unknown is pinned.
    bool was_released = false;

    [[nodiscard]] bool has_least() const { return std::isfinite(unknown.least); }
    [[nodiscard]] bool has_most() const { return std::isfinite(unknown.most); }
    [[nodiscard]] double width() const { return unknown.most - unknown.least; }

    [[nodiscard]] double value(double x) const {
        if (pin) return *pin;
        if (has_least() && has_most()) return std::lerp(unknown.least, unknown.most, (1 - std::cos(x)) / 2);
        const double distance = unknown.size * (std::hypot(x, 1) - 1);
        if (has_least()) return unknown.least + distance;
        return has_most() ? unknown.most - distance : unknown.start + unknown.size * (x - 1);
    }

    [[nodiscard]] double slope(double x) const {
        if (pin) return 0;
        if (has_least() && has_most()) return width() * std::sin(x) / 2;
        if (!has_least() && !has_most()) return unknown.size;
        return (has_least() ? 1 : -1) * unknown.size * x / std::hypot(x, 1);
    }

    /// The mapping's slope is 0 at a bound, where nothing would move, so a start there is moved slightly inside.
    [[nodiscard]] double start() const {
        constexpr double margin = 1e-4;
        if (has_least() && has_most())
            return std::acos(1 - 2 * std::clamp((unknown.start - unknown.least) / width(), margin, 1 - margin));
        if (!has_least() && !has_most()) return 1;
        const double distance = std::min(unknown.start - unknown.least, unknown.most - unknown.start);
        const double above = std::max(distance / unknown.size, margin);
        return std::sqrt(above * (above + 2));
    }
};

class MinpackSearch {
public:
    MinpackSearch(const LeastSquares& problem, FiniteDifferences& differences)
        : problem_(problem), differences_(differences), n_(problem.unknowns.size()) {
        for (const Unknown& unknown : problem.unknowns)
            x_.push_back(transforms_.emplace_back(BoundTransform{unknown}).start());
    }

    Minimum run() {
        m_ = residuals_at(guess_at(x_.data())).size();
        if (m_ < n_) throw RunError("the fit has fewer values to compare than unknowns");
        int ending = has_pinned;
        while (ending == has_pinned || (ending != out_of_steps && release_one())) ending = run_minpack();
        return {best_, best_cost_, m_, {}, ending != out_of_steps, reason_for(ending)};
    }

private:
    static constexpr int out_of_steps = 5, stalled = -2, has_pinned = -3;

    int run_minpack() {
        // Times the norm of x. MINPACK's default of 100 would wrap around the bounds.
        constexpr double first_step_bound = 1;
        Numbers residuals(m_), jacobian(m_ * n_), work(m_), scales(n_, 1.0), small(4 * n_);
        std::vector<int> order(n_);
        int steps = 0, jacobians = 0;
        const int m = static_cast<int>(m_), n = static_cast<int>(n_);
        const int ending =
            lmder(callback, this, m, n, x_.data(), residuals.data(), jacobian.data(), m, problem_.tolerance,
                  problem_.tolerance, 0, problem_.max_steps, scales.data(), 2, first_step_bound, 0, &steps, &jacobians,
                  order.data(), &small[0], &small[n_], &small[2 * n_], &small[3 * n_], work.data());
        if (failure_) std::rethrow_exception(failure_);
        return ending;
    }

    /// Near a bound the mapping's slope vanishes, which slows all unknowns. So an unknown that is near a bound, and has
    /// a lower cost on it, is pinned there.
    bool pin_one(const double* x) {
        const Numbers here = guess_at(x);
        for (std::size_t k = 0; k < n_; ++k) {
            const Unknown& unknown = problem_.unknowns[k];
            Numbers there = here;
            there[k] = here[k] - unknown.least < unknown.most - here[k] ? unknown.least : unknown.most;
            if (transforms_[k].pin || transforms_[k].was_released ||
                std::abs(there[k] - here[k]) > differences_.scale_of(k, here[k]) / 100)
                continue;
            residuals_at(there);
            if (best_ != there) continue;
            transforms_[k].pin = there[k];
            return true;
        }
        return false;
    }

    /// Releases a pinned unknown if the cost now decreases away from its bound.
    bool release_one() {
        if (std::ranges::none_of(transforms_,
                                 [](const BoundTransform& transform) { return transform.pin.has_value(); }))
            return false;
        const Numbers slopes = differences_.jacobian_at(best_), residuals = residuals_at(best_);
        for (std::size_t k = 0; k < n_; ++k) {
            BoundTransform& transform = transforms_[k];
            const double gradient = std::inner_product(residuals.begin(), residuals.end(), &slopes[k * m_], 0.0);
            if (!transform.pin || (*transform.pin == transform.unknown.least ? gradient : -gradient) >= 0) continue;
            transform.unknown.start = *std::exchange(transform.pin, std::nullopt);
            transform.was_released = true;
            x_[k] = transform.start();
            return true;
        }
        return false;
    }

    static std::string reason_for(int ending) {
        switch (ending) {
        case 1:
        case 3: return "the cost no longer decreases";
        case stalled:
        case 2: return "the values no longer change";
        case 4: return "the gradient of the cost is zero";
        case out_of_steps: return "it reached the maximum number of steps";
        default: return "rounding errors prevent further progress";
        }
    }

    /// MINPACK's callback. No exception may propagate through C.
    static int callback(void* self, int /*m*/, int /*n*/, const double* x, double* residuals, double* jacobian,
                        int /*rows*/, int wanted) {
        MinpackSearch& search = *static_cast<MinpackSearch*>(self);
        try {
            if (wanted == 1 && !search.fill_residuals(x, {residuals, search.m_})) return stalled;
            if (wanted == 2 && search.pin_one(x)) return has_pinned;
            if (wanted == 2) search.fill_jacobian(x, jacobian);
            return 0;
        } catch (...) {
            search.failure_ = std::current_exception();
            return -1;
        }
    }

    [[nodiscard]] Numbers guess_at(const double* x) const {
        Numbers guess;
        for (std::size_t k = 0; k < n_; ++k) guess.push_back(transforms_[k].value(x[k]));
        return guess;
    }

    Numbers residuals_at(const Numbers& guess) {
        Numbers found = problem_.residuals({guess})[0];
        const double cost = sum_of_squares(found);
        if (!found.empty() && cost < best_cost_) problem_.improved(best_ = guess, best_cost_ = cost);
        if (best_.empty()) throw RunError("the model cannot be compared with the target at the start values");
        return found;
    }

    /// A failing guess gets a cost far above the best, so that the next step is shorter. Returns false if a step much
    /// shorter than the finite differences has failed: shorter ones would only sample the model's noise.
    bool fill_residuals(const double* x, std::span<double> residuals) {
        const Numbers guess = guess_at(x), found = residuals_at(guess);
        std::ranges::fill(residuals, 100 * std::sqrt(best_cost_) + 1);
        std::ranges::copy(found, residuals.begin());
        for (std::size_t k = 0; k < n_; ++k) {
            if (std::abs(guess[k] - best_[k]) > differences_.step(k, best_[k]) / 1000) return true;
        }
        return guess == best_;
    }

    void fill_jacobian(const double* x, double* jacobian) {
        const Numbers slopes = differences_.jacobian_at(guess_at(x));
        for (std::size_t j = 0; j < m_ * n_; ++j) jacobian[j] = slopes[j] * transforms_[j / m_].slope(x[j / m_]);
    }

    const LeastSquares& problem_;
    FiniteDifferences& differences_;
    std::size_t n_, m_ = 0;
    std::vector<BoundTransform> transforms_;
    Numbers x_, best_;
    double best_cost_ = HUGE_VAL;
    std::exception_ptr failure_;
};

/// The covariance from a Jacobian with `n` columns.
Numbers covariance_of(Numbers factor, std::size_t n) {
    constexpr double least_independence = 1e-7;
    const std::size_t m = factor.size() / n;
    Numbers lengths(n), diagonal(n), norms(n), work(n);
    for (std::size_t k = 0; k < n; ++k) {  // Scale the columns, so that the rank test ignores units.
        const auto column = std::span(factor).subspan(k * m, m);
        lengths[k] = std::sqrt(sum_of_squares({column.begin(), column.end()}));
        for (double& slope : column) slope = lengths[k] > 0 ? slope / lengths[k] : 0;
    }
    std::vector<int> order(n);
    const int rows = static_cast<int>(m), columns = static_cast<int>(n);
    qrfac(rows, columns, factor.data(), rows, 1, order.data(), columns, diagonal.data(), norms.data(), work.data());
    for (std::size_t k = 0; k < n; ++k) factor[k * m + k] = diagonal[k];
    covar(columns, factor.data(), rows, order.data(), least_independence, work.data());
    Numbers covariance(n * n);
    for (std::size_t j = 0; j < n; ++j) {
        for (std::size_t k = 0; k < n; ++k) {
            const double entry = factor[k * m + j];
            if (entry != 0) covariance[j * n + k] = entry / (lengths[j] * lengths[k]);
        }
        if (covariance[j * n + j] == 0) covariance[j * n + j] = HUGE_VAL;
    }
    return covariance;
}

/// Guesses along the Gauss-Newton step, the farthest first. Empty if its predicted gain is below `worthwhile`.
std::vector<Numbers> guesses_downhill(const LeastSquares& problem, const FiniteDifferences& differences,
                                      const Minimum& minimum, const Numbers& slopes, double worthwhile) {
    const std::size_t n = minimum.values.size();
    const Numbers residuals = problem.residuals({minimum.values})[0];
    Numbers gradient(n), step(n);
    for (std::size_t k = 0; k < n; ++k)
        gradient[k] = std::inner_product(residuals.begin(), residuals.end(), &slopes[k * residuals.size()], 0.0);
    double predicted_gain = 0, longest = 1;
    bool is_rounding = true;
    for (std::size_t j = 0; j < n; ++j) {
        if (std::isinf(minimum.covariance[j * n + j])) continue;
        step[j] = -std::inner_product(gradient.begin(), gradient.end(), &minimum.covariance[j * n], 0.0);
        is_rounding = is_rounding && std::abs(step[j]) < differences.step(j, minimum.values[j]) / 100;
        predicted_gain -= step[j] * gradient[j];
        longest = std::max(longest, std::abs(step[j]) / differences.scale_of(j, minimum.values[j]));
    }
    if (predicted_gain <= worthwhile || is_rounding) return {};
    std::vector<Numbers> guesses;
    for (const double share : {1.0, 0x1p-2, 0x1p-4, 0x1p-6}) {
        Numbers& guess = guesses.emplace_back(minimum.values);
        for (std::size_t k = 0; k < n; ++k)
            guess[k] =
                std::clamp(guess[k] + share / longest * step[k], problem.unknowns[k].least, problem.unknowns[k].most);
    }
    return guesses;
}

}  // namespace

Minimum descend(const LeastSquares& problem) {
    FiniteDifferences differences(problem);
    return MinpackSearch(problem, differences).run();
}

// MINPACK reports convergence whenever its steps become short, which also happens in noise and next to failing guesses.
Minimum minimise(LeastSquares problem) {
    constexpr int max_descents = 4;
    FiniteDifferences differences(problem);
    for (int descent = 1;; ++descent) {
        Minimum minimum = MinpackSearch(problem, differences).run();
        const std::size_t n = minimum.values.size();
        const Numbers slopes = differences.jacobian_at(minimum.values);
        minimum.covariance = covariance_of(slopes, n);
        if (!minimum.has_converged) return minimum;

        // A value that is off by one standard deviation adds the residuals' variance to the cost.
        const double variance = minimum.cost / static_cast<double>(std::max<std::size_t>(minimum.residuals - n, 1));
        const double worthwhile = std::max(variance / 4, problem.negligible);
        const std::vector<Numbers> guesses = guesses_downhill(problem, differences, minimum, slopes, worthwhile);
        if (guesses.empty()) return minimum;
        const std::vector<Numbers> found = problem.residuals(guesses);
        const auto cost_of = [](const Numbers& residuals) {
            return residuals.empty() ? HUGE_VAL : sum_of_squares(residuals);
        };
        const auto lowest = std::ranges::min_element(found, {}, cost_of);
        const bool falls = cost_of(*lowest) < minimum.cost - worthwhile;
        if (falls && descent < max_descents) {
            for (std::size_t k = 0; k < n; ++k)
                problem.unknowns[k].start = guesses[static_cast<std::size_t>(lowest - found.begin())][k];
            continue;
        }
        if (!falls && !found.back().empty()) return minimum;
        minimum.has_converged = false;
        minimum.reason =
            falls ? "it stalls, although the cost could decrease further" : "runs fail along the direction of descent";
        if (!falls)
            minimum.obstacle = guesses[static_cast<std::size_t>(std::ranges::find(found, Numbers()) - found.begin())];
        return minimum;
    }
}

}  // namespace orrery

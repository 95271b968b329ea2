#include "app/study/fit/least_squares.hpp"

#include <cminpack.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "app/study/fit/differences.hpp"
#include "compute/base/error.hpp"

namespace orrery {
namespace {

/// MINPACK knows no bounds. It moves a free x, which this maps into them, as MINUIT does.
struct Bounding {
    Unknown unknown;
    std::optional<double> pin;  ///< The bound on which it is held.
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

    /// On a bound the slope vanishes, and nothing would move, so a start there is taken a little inside.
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

class Search {
public:
    Search(const LeastSquares& problem, Differences& differences)
        : problem_(problem), differences_(differences), n_(problem.unknowns.size()) {
        for (const Unknown& unknown : problem.unknowns)
            x_.push_back(boundings_.emplace_back(Bounding{unknown}).start());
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
        constexpr double first_step_bound = 1;  // Times the length of x. MINPACK's 100 would wrap around the bounds.
        Numbers residuals(m_), jacobian(m_ * n_), work(m_), scales(n_, 1.0), small(4 * n_);
        std::vector<int> order(n_);
        int steps = 0, jacobians = 0;
        const int m = static_cast<int>(m_), n = static_cast<int>(n_);
        const int ending =
            lmder(answer, this, m, n, x_.data(), residuals.data(), jacobian.data(), m, problem_.tolerance,
                  problem_.tolerance, 0, problem_.most_steps, scales.data(), 2, first_step_bound, 0, &steps, &jacobians,
                  order.data(), &small[0], &small[n_], &small[2 * n_], &small[3 * n_], work.data());
        if (failure_) std::rethrow_exception(failure_);
        return ending;
    }

    /// Towards a bound the mapping's slope vanishes, and all unknowns would crawl. So one that is near a bound, and
    /// better off there, is held on it.
    bool pin_one(const double* x) {
        const Numbers here = guess_at(x);
        for (std::size_t k = 0; k < n_; ++k) {
            const Unknown& unknown = problem_.unknowns[k];
            Numbers there = here;
            there[k] = here[k] - unknown.least < unknown.most - here[k] ? unknown.least : unknown.most;
            if (boundings_[k].pin || boundings_[k].was_released ||
                std::abs(there[k] - here[k]) > differences_.reach(k, here[k]) / 100)
                continue;
            residuals_at(there);
            if (best_ != there) continue;
            boundings_[k].pin = there[k];
            return true;
        }
        return false;
    }

    /// One that is pinned, if the cost now falls away from its bound.
    bool release_one() {
        if (std::ranges::none_of(boundings_, [](const Bounding& bounding) { return bounding.pin.has_value(); }))
            return false;
        const Numbers slopes = differences_.slopes_at(best_), residuals = residuals_at(best_);
        for (std::size_t k = 0; k < n_; ++k) {
            Bounding& bounding = boundings_[k];
            const double gradient = std::inner_product(residuals.begin(), residuals.end(), &slopes[k * m_], 0.0);
            if (!bounding.pin || (*bounding.pin == bounding.unknown.least ? gradient : -gradient) >= 0) continue;
            bounding.unknown.start = *std::exchange(bounding.pin, std::nullopt);
            bounding.was_released = true;
            x_[k] = bounding.start();
            return true;
        }
        return false;
    }

    static std::string reason_for(int ending) {
        switch (ending) {
        case 1:
        case 3: return "the cost no longer falls";
        case stalled:
        case 2: return "the values no longer change";
        case 4: return "the cost has no slope";
        case out_of_steps: return "it has taken the most steps that it may";
        default: return "rounding allows no better";
        }
    }

    /// No exception may pass through C.
    static int answer(void* self, int /*m*/, int /*n*/, const double* x, double* residuals, double* jacobian,
                      int /*rows*/, int wanted) {
        Search& search = *static_cast<Search*>(self);
        try {
            if (wanted == 1 && !search.give_residuals(x, {residuals, search.m_})) return stalled;
            if (wanted == 2 && search.pin_one(x)) return has_pinned;
            if (wanted == 2) search.give_jacobian(x, jacobian);
            return 0;
        } catch (...) {
            search.failure_ = std::current_exception();
            return -1;
        }
    }

    [[nodiscard]] Numbers guess_at(const double* x) const {
        Numbers guess;
        for (std::size_t k = 0; k < n_; ++k) guess.push_back(boundings_[k].value(x[k]));
        return guess;
    }

    Numbers residuals_at(const Numbers& guess) {
        Numbers found = problem_.residuals({guess})[0];
        const double cost = sum_of_squares(found);
        if (!found.empty() && cost < best_cost_) problem_.improved(best_ = guess, best_cost_ = cost);
        if (best_.empty()) throw RunError("the model cannot be compared with the target at the start values");
        return found;
    }

    /// A guess without residuals counts as far worse than the best, so that the next step is shorter. Returns false if
    /// a step far shorter than the differences has failed: shorter ones still would only sample the model's noise.
    bool give_residuals(const double* x, std::span<double> residuals) {
        const Numbers guess = guess_at(x), found = residuals_at(guess);
        std::ranges::fill(residuals, 100 * std::sqrt(best_cost_) + 1);
        std::ranges::copy(found, residuals.begin());
        for (std::size_t k = 0; k < n_; ++k) {
            if (std::abs(guess[k] - best_[k]) > differences_.step(k, best_[k]) / 1000) return true;
        }
        return guess == best_;
    }

    void give_jacobian(const double* x, double* jacobian) {
        const Numbers slopes = differences_.slopes_at(guess_at(x));
        for (std::size_t j = 0; j < m_ * n_; ++j) jacobian[j] = slopes[j] * boundings_[j / m_].slope(x[j / m_]);
    }

    const LeastSquares& problem_;
    Differences& differences_;
    std::size_t n_, m_ = 0;
    std::vector<Bounding> boundings_;
    Numbers x_, best_;
    double best_cost_ = HUGE_VAL;
    std::exception_ptr failure_;
};

/// Of a Jacobian with `n` columns.
Numbers covariance_of(Numbers factor, std::size_t n) {
    constexpr double least_independence = 1e-7;
    const std::size_t m = factor.size() / n;
    Numbers lengths(n), diagonal(n), norms(n), work(n);
    for (std::size_t k = 0; k < n; ++k) {  // The test of rank must not depend on the units.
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

/// Guesses along the Gauss-Newton step, the farthest first. None if that promises less than `worthwhile`.
std::vector<Numbers> guesses_downhill(const LeastSquares& problem, const Differences& differences,
                                      const Minimum& minimum, const Numbers& slopes, double worthwhile) {
    const std::size_t n = minimum.values.size();
    const Numbers residuals = problem.residuals({minimum.values})[0];
    Numbers gradient(n), step(n);
    for (std::size_t k = 0; k < n; ++k)
        gradient[k] = std::inner_product(residuals.begin(), residuals.end(), &slopes[k * residuals.size()], 0.0);
    double promised = 0, longest = 1;
    bool is_rounding = true;
    for (std::size_t j = 0; j < n; ++j) {
        if (std::isinf(minimum.covariance[j * n + j])) continue;
        step[j] = -std::inner_product(gradient.begin(), gradient.end(), &minimum.covariance[j * n], 0.0);
        is_rounding = is_rounding && std::abs(step[j]) < differences.step(j, minimum.values[j]) / 100;
        promised -= step[j] * gradient[j];
        longest = std::max(longest, std::abs(step[j]) / differences.reach(j, minimum.values[j]));
    }
    if (promised <= worthwhile || is_rounding) return {};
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
    Differences differences(problem);
    return Search(problem, differences).run();
}

// MINPACK calls it convergence whenever its steps have become short, as they also do in noise and before an obstacle.
Minimum minimise(LeastSquares problem) {
    constexpr int most_descents = 4;
    Differences differences(problem);
    for (int descent = 1;; ++descent) {
        Minimum minimum = Search(problem, differences).run();
        const std::size_t n = minimum.values.size();
        const Numbers slopes = differences.slopes_at(minimum.values);
        minimum.covariance = covariance_of(slopes, n);
        if (!minimum.has_converged) return minimum;

        // A value that is one standard deviation off adds the residuals' variance to the cost.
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
        if (falls && descent < most_descents) {
            for (std::size_t k = 0; k < n; ++k)
                problem.unknowns[k].start = guesses[static_cast<std::size_t>(lowest - found.begin())][k];
            continue;
        }
        if (!falls && !found.back().empty()) return minimum;
        minimum.has_converged = false;
        minimum.reason = falls ? "it stalls, although the cost could fall further" : "the runs fail on its way";
        if (!falls)
            minimum.obstacle = guesses[static_cast<std::size_t>(std::ranges::find(found, Numbers()) - found.begin())];
        return minimum;
    }
}

}  // namespace orrery

#include "app/study/least_squares.hpp"

#include <cminpack.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "compute/base/error.hpp"

namespace orrery {
namespace {

double sum_of_squares(std::span<const double> values) {
    return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// MINPACK knows no bounds. It moves a free x, which this maps into them, as MINUIT does.
struct Bounding {
    Unknown unknown;

    [[nodiscard]] bool has_least() const { return std::isfinite(unknown.least); }
    [[nodiscard]] bool has_most() const { return std::isfinite(unknown.most); }
    [[nodiscard]] double width() const { return unknown.most - unknown.least; }

    [[nodiscard]] double value(double x) const {
        if (has_least() && has_most()) return std::lerp(unknown.least, unknown.most, (1 - std::cos(x)) / 2);
        const double distance = unknown.size * (std::hypot(x, 1) - 1);
        if (has_least()) return unknown.least + distance;
        return has_most() ? unknown.most - distance : unknown.start + unknown.size * (x - 1);
    }

    [[nodiscard]] double slope(double x) const {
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
    explicit Search(const LeastSquares& problem) : problem_(problem), n_(problem.unknowns.size()) {
        for (const Unknown& unknown : problem.unknowns)
            x_.push_back(boundings_.emplace_back(Bounding{unknown}).start());
    }

    Minimum run() {
        constexpr int most_steps = 200;
        constexpr double first_step_bound = 1;  // Times the length of x. MINPACK's 100 would wrap around the bounds.
        m_ = residuals_at(guess_at(x_.data())).size();
        if (m_ < n_) throw RunError("the fit has fewer values to compare than unknowns");
        Numbers residuals(m_), jacobian(m_ * n_), work(m_), scales(n_, 1.0), small(4 * n_);
        std::vector<int> order(n_);
        int steps = 0, jacobians = 0;
        const int m = static_cast<int>(m_), n = static_cast<int>(n_);
        const int ending =
            lmder(answer, this, m, n, x_.data(), residuals.data(), jacobian.data(), m, problem_.tolerance,
                  problem_.tolerance, 0, most_steps, scales.data(), 2, first_step_bound, 0, &steps, &jacobians,
                  order.data(), &small[0], &small[n_], &small[2 * n_], &small[3 * n_], work.data());
        if (failure_) std::rethrow_exception(failure_);
        return {best_, best_cost_, m_, covariance_at(best_), ending != 5, reason_for(ending)};
    }

private:
    static std::string reason_for(int ending) {
        switch (ending) {
        case 1:
        case 3: return "the cost no longer falls";
        case 2: return "the values no longer change";
        case 4: return "the cost has no slope";
        case 5: return "it has taken the most steps that it may";
        default: return "rounding allows no better";
        }
    }

    /// No exception may pass through C.
    static int answer(void* self, int /*m*/, int /*n*/, const double* x, double* residuals, double* jacobian,
                      int /*rows*/, int wanted) {
        Search& search = *static_cast<Search*>(self);
        try {
            if (wanted == 1) search.give_residuals(x, {residuals, search.m_});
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

    /// A guess without residuals counts as far worse than the best, so that the next step is shorter.
    void give_residuals(const double* x, std::span<double> residuals) {
        const Numbers found = residuals_at(guess_at(x));
        std::ranges::fill(residuals, 100 * std::sqrt(best_cost_) + 1);
        std::ranges::copy(found, residuals.begin());
    }

    void give_jacobian(const double* x, double* jacobian) const {
        const Numbers slopes = slopes_at(guess_at(x));
        for (std::size_t j = 0; j < m_ * n_; ++j) jacobian[j] = slopes[j] * boundings_[j / m_].slope(x[j / m_]);
    }

    /// Column by column. At a bound, or beside a guess without residuals, the difference is one-sided.
    [[nodiscard]] Numbers slopes_at(const Numbers& centre) const {
        std::vector<Numbers> guesses(2 * n_ + 1, centre);
        for (std::size_t k = 0; k < n_; ++k) {
            const Unknown& unknown = problem_.unknowns[k];
            const double reach = std::min(std::max(std::abs(centre[k]), unknown.size / 10), boundings_[k].width());
            guesses[2 * k][k] = std::max(centre[k] - problem_.relative_step * reach, unknown.least);
            guesses[2 * k + 1][k] = std::min(centre[k] + problem_.relative_step * reach, unknown.most);
        }
        const std::vector<Numbers> found = problem_.residuals(guesses);
        Numbers slopes(m_ * n_);
        for (std::size_t k = 0; k < n_; ++k) {
            const auto side = [&](std::size_t j) { return found[j].empty() ? 2 * n_ : j; };
            const std::size_t low = side(2 * k), high = side(2 * k + 1);
            const double step = guesses[high][k] - guesses[low][k];
            for (std::size_t j = 0; j < m_ && step > 0; ++j)
                slopes[k * m_ + j] = (found[high][j] - found[low][j]) / step;
        }
        return slopes;
    }

    [[nodiscard]] Numbers covariance_at(const Numbers& values) const {
        constexpr double least_independence = 1e-7;
        Numbers factor = slopes_at(values), lengths(n_), diagonal(n_), norms(n_), work(n_);
        for (std::size_t k = 0; k < n_; ++k) {  // The test of rank must not depend on the units.
            const auto column = std::span(factor).subspan(k * m_, m_);
            lengths[k] = std::sqrt(sum_of_squares(column));
            for (double& slope : column) slope = lengths[k] > 0 ? slope / lengths[k] : 0;
        }
        std::vector<int> order(n_);
        const int m = static_cast<int>(m_), n = static_cast<int>(n_);
        qrfac(m, n, factor.data(), m, 1, order.data(), n, diagonal.data(), norms.data(), work.data());
        for (std::size_t k = 0; k < n_; ++k) factor[k * m_ + k] = diagonal[k];
        covar(n, factor.data(), m, order.data(), least_independence, work.data());
        Numbers covariance(n_ * n_);
        for (std::size_t j = 0; j < n_; ++j) {
            for (std::size_t k = 0; k < n_; ++k) {
                const double entry = factor[k * m_ + j];
                if (entry != 0) covariance[j * n_ + k] = entry / (lengths[j] * lengths[k]);
            }
            if (covariance[j * n_ + j] == 0) covariance[j * n_ + j] = HUGE_VAL;
        }
        return covariance;
    }

    const LeastSquares& problem_;
    std::size_t n_, m_ = 0;
    std::vector<Bounding> boundings_;
    Numbers x_, best_;
    double best_cost_ = HUGE_VAL;
    std::exception_ptr failure_;
};

}  // namespace

Minimum minimise(const LeastSquares& problem) {
    return Search(problem).run();
}

}  // namespace orrery

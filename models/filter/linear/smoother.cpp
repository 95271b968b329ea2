#include "models/filter/linear/smoother.hpp"

#include <cfloat>
#include <ranges>

#include "models/filter/linear/eigen_view.hpp"
#include "models/filter/linear/mean_steps.hpp"

namespace orrery::filter {

void LinearSmoother::begin(std::size_t steps) {
    history_.clear();
    if (means_ && means_.rows() >= steps) return;
    means_ = {steps, setup_.states()};
    smoothed_ = {steps, setup_.states()};
    innovations_ = {steps, setup_.system.sensor.size()};
    whitened_ = {steps, setup_.system.sensor.size()};
    nis_.resize(steps);
}

void LinearSmoother::record(const SharedSteps& steps) {
    const auto [first, count] = steps.steps;
    history_.push_back({steps.covariance, steps.steps, steps.is_valid, steps.degrees, means_[first],
                        innovations_[first], whitened_[first], &nis_[first]});
    if (!steps.is_valid) return;
    std::copy_n(steps.means, count * means_.stride(), means_[first]);
    std::copy_n(steps.innovations, count * innovations_.stride(), innovations_[first]);
    std::copy_n(steps.whitened, count * whitened_.stride(), whitened_[first]);
    std::copy_n(steps.nis, count, &nis_[first]);
}

void LinearSmoother::go_back(const std::function<void()>& poll) {
    decltype(smoothed_history_) history;
    for (const SharedSteps& steps : history_) history.emplace_back(steps.covariance, steps.steps.count);
    if (!history_.back().is_valid) history.clear();
    if (history != smoothed_history_) {
        stretches_.clear();
        smoothed_history_.clear();
        if (!history.empty()) find_covariances(poll);
        smoothed_history_ = std::move(history);
    }
    if (!stretches_.empty()) find_means();
}

LinearSmoother::Stretch LinearSmoother::smooth(const CovarianceStep& step, const Covariance& later) const {
    Covariance smoothed{later.is_root ? product_(later.matrix, step.filtered.matrix) : DenseMatrix(), later.is_root};
    if (!later.is_root) {
        const DenseMatrix p = step.filtered.whole(product_);
        smoothed.matrix =
            product_(p, product_(later.matrix, p), {.is_symmetric = true, .subtracts = true, .addend = p});
        // P − P Λ P cancels. This bounds its rounding error, relative to each filtered variance.
        const auto variances = view_of(p).diagonal().array();
        const double error = DBL_EPSILON * (variances * view_of(later.matrix).diagonal().array()).sum();
        if (!(error * variances <= 1e-8 * view_of(smoothed.matrix).diagonal().array()).all()) start_again_with_roots();
    }
    Stretch stretch{{}, smoothed.deviations(), setup_.store == Store::full ? smoothed.whole(product_) : DenseMatrix()};
    stretch.covariance.move_to_host();
    step.filtered.matrix.move_to_host();
    return stretch;
}

Covariance LinearSmoother::earlier(const CovarianceStep& step, const Covariance& later) const {
    const Eigen::Index n = signed_index(setup_.states());
    if (!step.filtered.is_root) {
        const DenseMatrix measured =
            product_(step.link_of_w, step.link_of_w, {.transposes_a = true, .is_symmetric = true});
        return {product_(step.link, product_(later.matrix, step.link),
                         {.transposes_a = true, .is_symmetric = true, .addend = measured}),
                false};
    }
    // Where the two forms meet, the covariance of ξ is 1 − R Λ R'.
    const DenseMatrix& r = step.filtered.matrix;
    const DenseMatrix root =
        later.is_root
            ? later.matrix
            : Factored(product_(r, product_(later.matrix, r.transposed()),
                                {.is_symmetric = true, .subtracts = true, .addend = DenseMatrix::identity(r.rows())}))
                  .root;
    EigenRows rows(2 * n, n);
    rows << view_of(product_(root, step.link)), view_of(step.link_noise);
    triangularise(rows, n);
    return {copy_of(rows.topRows(n))};
}

void LinearSmoother::find_covariances(const std::function<void()>& poll) {
    const std::size_t n = setup_.states();
    const bool ends_with_root = history_.back().covariance->filtered.is_root;
    Covariance later{ends_with_root ? DenseMatrix::identity(n) : DenseMatrix(n, n), ends_with_root};
    const CovarianceStep* steady = nullptr;  // The step that has left `later` as it was.
    for (const SharedSteps& shared : history_ | std::views::reverse) {
        const CovarianceStep& step = *shared.covariance;
        for (std::size_t end = shared.steps.end(); end > shared.steps.first; end = stretches_.back().steps.first) {
            if (steady == &step) {
                Range& steps = stretches_.back().steps;
                steps = {shared.steps.first, steps.end() - shared.steps.first};
                continue;
            }
            stretches_.push_back(smooth(step, later));
            stretches_.back().steps = {end - 1, 1};
            const Covariance before = earlier(step, later);
            steady = step.is_steady && before.is_near(later) ? &step : nullptr;
            if (steady == nullptr) later = before;
            for (const DenseMatrix& matrix : {step.link, step.link_of_w, step.filtered.matrix}) matrix.move_to_host();
            if (stretches_.size() % divide_up<std::size_t>(1'000'000, n * n * n + 1000) == 0) poll();
        }
    }
    std::ranges::reverse(stretches_);
}

void LinearSmoother::find_means() {
    const std::size_t n = setup_.states(), m = setup_.system.sensor.size(), stride = means_.stride();
    const auto add_product = mean_kernels().add_row_product;
    std::vector<double> r(stride), next(stride);
    bool is_of_root = history_.back().covariance->filtered.is_root;
    for (const SharedSteps& shared : history_ | std::views::reverse) {
        const CovarianceStep& step = *shared.covariance;
        if (step.filtered.is_root != std::exchange(is_of_root, step.filtered.is_root)) {
            add_product(next.data(), nullptr, r.data(), n, step.filtered.matrix.transposed()[0], stride);
            std::swap(r, next);
        }
        for (std::size_t k = shared.steps.end(); k-- > shared.steps.first; std::swap(r, next)) {
            add_product(smoothed_[k], means_[k], r.data(), n, step.filtered.matrix[0], stride);
            add_product(next.data(), nullptr, whitened_[k], m, step.link_of_w[0], stride);
            add_product(next.data(), next.data(), r.data(), n, step.link[0], stride);
        }
    }
}

}  // namespace orrery::filter

#pragma once

#include "models/filter/linear/forward_pass.hpp"

namespace orrery::filter {

/// The fixed-interval smoother of a linear filter. It records a trajectory's forward pass, and then goes back over it.
class LinearSmoother {
public:
    /// Consecutive steps that share their smoothed covariance.
    struct Stretch {
        Range steps;
        std::vector<double> deviations;
        DenseMatrix covariance;  ///< Only with `store = "full"`.
    };

    /// It refers to its arguments.
    LinearSmoother(const Setup& setup, const DenseProducts& product) : setup_(setup), product_(product) {}

    /// Forgets the last trajectory.
    void begin(std::size_t steps);
    void record(const SharedSteps& steps);

    /// Throws StartAgain if it needs the square-root form. `poll` is called now and then.
    void go_back(const std::function<void()>& poll);

    /// The forward pass, as it was recorded.
    [[nodiscard]] const std::vector<SharedSteps>& filtered() const { return history_; }

    /// These are empty if the filter has failed.
    [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }
    [[nodiscard]] const DenseMatrix& means() const { return smoothed_; }

private:
    void find_covariances(const std::function<void()>& poll);
    void find_means();

    /// `later` is the covariance of r: a root of it in square-root form.
    [[nodiscard]] Stretch smooth(const CovarianceStep& step, const Covariance& later) const;
    [[nodiscard]] Covariance earlier(const CovarianceStep& step, const Covariance& later) const;

    const Setup& setup_;
    const DenseProducts& product_;
    std::vector<SharedSteps> history_;
    DenseMatrix means_, innovations_, whitened_, smoothed_;
    std::vector<double> nis_;

    /// The forward pass that `stretches_` belong to, which the next trajectory may share.
    std::vector<std::pair<CovarianceStep::Pointer, std::size_t>> smoothed_history_;
    std::vector<Stretch> stretches_;
};

}  // namespace orrery::filter

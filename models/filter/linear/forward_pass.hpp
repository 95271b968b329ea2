#pragma once

#include "models/filter/columns.hpp"
#include "models/filter/linear/covariances.hpp"

namespace orrery::filter {

/// A trajectory's estimate after its steps so far.
struct LinearState {
    /// A loaded state has the covariance alone, from which the next step follows as it would have.
    void visit(Archive& state);

    std::size_t steps = 0;
    std::vector<double> mean;  ///< A row of a `DenseMatrix`.
    CovarianceStep::Pointer covariance;
    std::array<double, Columns::statistic_count> statistics{};
};

/// Consecutive steps of a trajectory that share their covariance. The rows are those of `MeanSteps`.
struct SharedSteps {
    CovarianceStep::Pointer covariance;
    Range steps;
    bool is_valid;   ///< The estimate is finite.
    double degrees;  ///< Of each NIS. NaN if nothing was measured.
    const double *means, *innovations, *whitened, *nis;
};

/// The linear Kalman filter, one trajectory at a time.
class ForwardPass {
public:
    using Take = std::function<void(const SharedSteps&)>;

    /// It refers to its arguments.
    ForwardPass(const Setup& setup, const LinearSystem& linear, const Target& target);

    [[nodiscard]] LinearState initial(std::size_t trajectory) const;

    /// Takes so many more steps. What `take` gets lasts only for that call.
    void advance(LinearState& state, std::size_t trajectory, std::size_t count, const Take& take);

    Covariances covariances;

private:
    /// Sets `key_` for step `at` of the current chunk.
    void set_key(std::size_t step, std::size_t at, const double* measured);

    void take_steps(const LinearState& state, const CovarianceStep& step, const double* measured, std::size_t count);

    /// Applies the gate and exact measurements to a single step. Returns whether the gate has rejected it.
    bool review_step(const LinearState& state, CovarianceStep::Pointer& step, const double* measured);

    void conclude(LinearState& state, SharedSteps steps, bool is_rejected, const Take& take) const;

    const Setup& setup_;
    std::size_t n_, m_;
    double resolved_;            ///< The largest ratio of a state to its deviation.
    std::vector<double> gates_;  ///< By degrees of freedom, as they are needed.
    estimation::StepFunctions functions_;
    std::size_t function_count_;
    std::vector<double> values_, intervals_;  ///< Of the current chunk's steps.
    StepKey key_;
    DenseMatrix means_, innovations_, whitened_;
    std::vector<double> nis_, scratch_;
};

}  // namespace orrery::filter

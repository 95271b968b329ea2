#pragma once

#include <deque>

#include "models/filter/linear/linear_system.hpp"
#include "models/filter/setup.hpp"

namespace orrery::filter {

/// A covariance, as P itself or as its upper triangular root.
struct Covariance {
    DenseMatrix matrix;
    bool is_root = true;

    [[nodiscard]] std::vector<double> deviations() const;
    [[nodiscard]] double entry(std::size_t i, std::size_t j) const;
    [[nodiscard]] DenseMatrix whole(const DenseProducts& product) const;

    /// Whether they differ by no more than rounding.
    [[nodiscard]] bool is_near(const Covariance& other) const;
};

/// What a step's covariance depends on, besides the one before.
struct StepKey {
    bool moves = false;
    std::vector<std::uint8_t> is_present;  ///< For each measured component.
    std::vector<double> values;            ///< Of `LinearSystem::functions`.

    bool operator==(const StepKey&) const = default;
};

/// The part of a filter's step that does not depend on the measured values. Trajectories with equal keys share it.
struct CovarianceStep {
    using Pointer = std::shared_ptr<CovarianceStep>;

    StepKey key;
    std::shared_ptr<const StepMatrices> matrices;

    Covariance filtered;
    std::vector<double> deviations;
    bool needs_root = true;  ///< The next step must be in square-root form.
    bool is_steady = false;  ///< `filtered` is that of the step before, so the same key gives this step again.

    /// An innovation ν changes the mean by ν · `gain`. Its whitened form is w = ν · `whitening`.
    DenseMatrix gain, whitening;

    /// The components that are known exactly. Their entries of w are what remains unexplained of them.
    std::vector<std::size_t> exact;
    double degrees = 0, log_normaliser = 0;

    /// The largest innovation deviation of each component so far, and whether rounding has left too much of it.
    std::vector<double> widest;
    bool loses_precision = false;

    /// For the smoother, whose correction is r · `filtered.matrix`. The step before has r · `link` + w · `link_of_w`.
    /// In square-root form r is the ξ of `estimation::SmootherLink`, and otherwise Bryson and Frazier's adjoint.
    DenseMatrix link, link_of_w, link_noise;

    std::vector<std::weak_ptr<CovarianceStep>> successors;
};

/// The Riccati recursion of a linear filter. It is in square-root form while that is needed, as after a wide prior.
class Covariances {
public:
    /// It refers to its arguments.
    Covariances(const Setup& setup, const LinearSystem& linear, const Target& target);

    /// What precedes step 0.
    [[nodiscard]] const CovarianceStep::Pointer& prior() const { return prior_; }

    /// Throws StartAgain if the smoother needs the square-root form throughout.
    CovarianceStep::Pointer next(const CovarianceStep::Pointer& before, const StepKey& key);

    const DenseProducts product;

private:
    [[nodiscard]] CovarianceStep::Pointer compute(const CovarianceStep& before, const StepKey& key);

    /// Returns false if that loses too many digits.
    [[nodiscard]] bool step_in_covariance_form(const CovarianceStep& before, CovarianceStep& step) const;
    void step_in_root_form(const CovarianceStep& before, CovarianceStep& step) const;

    const Setup& setup_;
    const LinearSystem& linear_;
    bool keeps_roots_;
    CovarianceStep::Pointer prior_;
    std::shared_ptr<const StepMatrices> matrices_;
    std::vector<double> values_of_matrices_;

    /// Steps that later trajectories may share.
    std::deque<CovarianceStep::Pointer> kept_;
    std::size_t kept_bytes_ = 0;
};

/// Throws StartAgain, for a run that is in square-root form at every step.
[[noreturn]] void start_again_with_roots();

}  // namespace orrery::filter

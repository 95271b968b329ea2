#pragma once

#include <Eigen/Core>
#include <functional>
#include <optional>

namespace orrery::step_functions {

struct Eigenpair {
    double value;
    Eigen::VectorXd vector;
};

/// The largest eigenvalue of a symmetric matrix, by Lanczos' method with thick restarts (Wu and Simon 2000). It ends
/// when the residual is below `tolerance` times that value plus `noise`, the rounding error of one product. Empty if
/// it does not converge.
std::optional<Eigenpair> largest_eigenpair(const std::function<Eigen::VectorXd(const Eigen::VectorXd&)>& times,
                                           Eigen::VectorXd start, double tolerance, double noise);

}  // namespace orrery::step_functions

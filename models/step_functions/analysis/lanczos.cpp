#include "models/step_functions/analysis/lanczos.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <utility>

namespace orrery::step_functions {

std::optional<Eigenpair> largest_eigenpair(const std::function<Eigen::VectorXd(const Eigen::VectorXd&)>& times,
                                           Eigen::VectorXd start, double tolerance, double noise) {
    constexpr Eigen::Index max_basis = 20, kept = 8, max_products = 10'000;
    const Eigen::Index size = start.size();
    Eigen::MatrixXd basis(size, max_basis), products(size, max_basis);
    Eigen::VectorXd next = std::move(start);
    for (Eigen::Index used = 0, count = 0; count < max_products; ++count) {
        for (int pass = 0; pass < 2; ++pass) next -= basis.leftCols(used) * (basis.leftCols(used).transpose() * next);
        basis.col(used) = next.normalized();
        products.col(used) = times(basis.col(used));
        ++used;
        const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> ritz(
            basis.leftCols(used).transpose().lazyProduct(products.leftCols(used)));
        const Eigen::VectorXd weights = ritz.eigenvectors().col(used - 1);
        Eigenpair best{ritz.eigenvalues()[used - 1], basis.leftCols(used) * weights};
        // The residual points along the next Lanczos vector.
        next = products.leftCols(used) * weights - best.value * best.vector;
        if (used == size || next.norm() <= tolerance * std::abs(best.value) + noise) return best;
        if (used < max_basis) continue;
        for (Eigen::MatrixXd* columns : {&basis, &products})
            columns->leftCols(kept) = columns->lazyProduct(ritz.eigenvectors().rightCols(kept)).eval();
        used = kept;
    }
    return std::nullopt;
}

}  // namespace orrery::step_functions

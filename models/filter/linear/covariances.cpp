#include "models/filter/linear/covariances.hpp"

#include <cfloat>
#include <cmath>
#include <numbers>

#include "models/estimation/rounding.hpp"
#include "models/filter/linear/eigen_view.hpp"

namespace orrery::filter {
namespace {

using Indices = std::vector<Eigen::Index>;

/// In covariance form an update that divides a variance by this leaves nine digits of it.
constexpr double largest_shrinking = 1e7;

/// Relative to the deviations that went into it, a smaller one is the rounding of an exact value.
constexpr double exact_tolerance = 1e-11;

Indices present_in(const StepKey& key) {
    Indices present;
    for (std::size_t k = 0; k < key.is_present.size(); ++k) {
        if (key.is_present[k] != 0) present.push_back(signed_index(k));
    }
    return present;
}

/// Sets all that follows from `root`, the root of the innovation covariance of the present components.
void set_innovation(const EigenRows& root, const Indices& present, CovarianceStep& step) {
    const std::size_t m = step.key.is_present.size();
    step.whitening = {m, m};
    view_of(step.whitening)(present, present) =
        root.triangularView<Eigen::Upper>().solve(EigenRows::Identity(root.rows(), root.rows())).eval();
    step.degrees = static_cast<double>(present.size() - step.exact.size());
    step.log_normaliser = -std::log(2 * std::numbers::pi) / 2 * step.degrees - root.diagonal().array().log().sum();
}

/// The most by which the update divides the variance of a measured quantity.
double shrinking_of(const EigenRows& root, const Indices& present, const Factored& r) {
    if (present.empty()) return 1;
    return (root.diagonal().array() / view_of(r.root).diagonal()(present).array()).square().maxCoeff();
}

/// Clears the columns of `pivots` below its diagonal by Givens rotations. The rows are taken from the last to the
/// first, which keeps a triangle beside those columns, and the relative accuracy of a state that is measured directly.
/// In a column whose pivot is 0, entries up to its floor count as 0.
void rotate_measurements(EigenRows& rows, Eigen::Index pivots, const Eigen::VectorXd& floors) {
    for (Eigen::Index i = 0; i < pivots; ++i) {
        const double floor = rows(i, i) == 0 ? floors(i) : 0;
        for (Eigen::Index j = rows.rows() - 1; j >= pivots; --j) {
            if (std::abs(rows(j, i)) > floor) {
                const double length = std::hypot(rows(i, i), rows(j, i));
                rows.rightCols(rows.cols() - i)
                    .applyOnTheLeft(i, j, Eigen::JacobiRotation<double>(rows(i, i) / length, rows(j, i) / length));
            }
            rows(j, i) = 0;
        }
    }
}

}  // namespace

void start_again_with_roots() {
    // NOLINTNEXTLINE(bugprone-std-exception-baseclass): see its declaration.
    throw StartAgain{Revision{.uses_square_root = true}.numbers()};
}

std::vector<double> Covariance::deviations() const {
    std::vector<double> all(matrix.columns());
    Eigen::Map<Eigen::RowVectorXd> values(all.data(), signed_index(all.size()));
    if (is_root) {
        values = view_of(matrix).colwise().norm();
    } else {
        values = view_of(matrix).diagonal().cwiseSqrt();
    }
    return all;
}

double Covariance::entry(std::size_t i, std::size_t j) const {
    return is_root ? view_of(matrix).col(signed_index(i)).dot(view_of(matrix).col(signed_index(j))) : matrix[i][j];
}

DenseMatrix Covariance::whole(const DenseProducts& product) const {
    return is_root ? product(matrix, matrix, {.transposes_a = true, .is_symmetric = true}) : matrix;
}

bool Covariance::is_near(const Covariance& other) const {
    if (is_root != other.is_root) return false;
    const std::size_t n = matrix.rows();
    const double tolerance = 8 * DBL_EPSILON * std::sqrt(static_cast<double>(n));
    // The diagonal of a root has the narrowest directions, which the other entries do not resolve.
    for (std::size_t k = 0; k < n; ++k) {
        if (!(std::abs(matrix[k][k] - other.matrix[k][k]) <= 16 * tolerance * matrix[k][k])) return false;
    }
    const std::vector<double> scales = deviations();
    for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t j = i; j < n; ++j) {
            if (!(std::abs(matrix[i][j] - other.matrix[i][j]) <= tolerance * scales[j] * (is_root ? 1 : scales[i])))
                return false;
        }
    }
    return true;
}

Covariances::Covariances(const Setup& setup, const LinearSystem& linear, const Target& target)
    : product(target),
      setup_(setup),
      linear_(linear),
      keeps_roots_(setup.has_graphs || setup.revision.uses_square_root || setup.has_exact_measurements()),
      prior_(std::make_shared<CovarianceStep>()) {
    const estimation::Sensor& sensor = setup.system.sensor;
    const estimation::RealMatrix root =
        setup.prior.mean ? setup.prior.root
                         : estimation::belief_from_measurement(estimation::measured_variables(sensor.size()), sensor,
                                                               setup.prior.starting_deviations)
                               .covariance;
    prior_->filtered.matrix = {root.size(), root.size()};
    for (std::size_t i = 0; i < root.size(); ++i) {
        for (std::size_t j = 0; j <= i; ++j) prior_->filtered.matrix[j][i] = root[i][j]->value;
    }
    prior_->widest.resize(sensor.size());
    prior_->needs_root =
        keeps_roots_ ||
        setup.prior.width() >
            30 * view_of(linear.at(std::vector(linear.functions().size(), 0.0)).r.root).diagonal().minCoeff();
}

CovarianceStep::Pointer Covariances::next(const CovarianceStep::Pointer& before, const StepKey& key) {
    if (before->is_steady && before->key == key) return before;
    for (const auto& successor : before->successors) {
        if (auto step = successor.lock(); step && step->key == key) return step;
    }
    CovarianceStep::Pointer step = compute(*before, key);
    if (setup_.data.count == 1) return step;
    constexpr std::size_t most_successors = 8, most_bytes = std::size_t{256} << 20U;
    std::erase_if(before->successors, [](const auto& successor) { return successor.expired(); });
    if (before->successors.size() == most_successors) return step;
    before->successors.push_back(step);
    kept_bytes_ += 1000 + 3 * step->filtered.matrix.bytes() + 2 * step->gain.bytes() + step->whitening.bytes();
    if (kept_bytes_ <= most_bytes && !setup_.is_online) kept_.push_back(step);
    return step;
}

CovarianceStep::Pointer Covariances::compute(const CovarianceStep& before, const StepKey& key) {
    if (!matrices_ || values_of_matrices_ != key.values) {
        matrices_ = std::make_shared<const StepMatrices>(linear_.at(key.values));
        values_of_matrices_ = key.values;
    }
    auto step = std::make_shared<CovarianceStep>(key, matrices_);
    step->widest = before.widest;
    if (before.needs_root || !matrices_->r.is_definite || !step_in_covariance_form(before, *step)) {
        // The smoother can go back from the covariance form to the other, but not the other way.
        if (setup_.smooths && !before.filtered.is_root) start_again_with_roots();
        step_in_root_form(before, *step);
    }
    step->is_steady = key.moves && step->needs_root == before.needs_root && step->widest == before.widest &&
                      step->filtered.is_near(before.filtered);
    if (step->is_steady) step->filtered = before.filtered;
    step->deviations = step->filtered.deviations();
    for (const DenseMatrix& matrix : {before.filtered.matrix, step->gain, step->whitening, step->link, step->link_of_w})
        matrix.move_to_host();
    return step;
}

bool Covariances::step_in_covariance_form(const CovarianceStep& before, CovarianceStep& step) const {
    const auto& [f, f_transposed, h_transposed, offset, q, r] = *step.matrices;
    DenseMatrix p = before.filtered.whole(product);
    if (step.key.moves)
        p = product(f_transposed, product(p, f_transposed),
                    {.transposes_a = true, .is_symmetric = true, .addend = q.covariance});
    const DenseMatrix hp = product(h_transposed, p, {.transposes_a = true}),
                      s = product(hp, h_transposed, {.is_symmetric = true, .addend = r.covariance});
    const Indices present = present_in(step.key);
    const Eigen::LLT<EigenRows, Eigen::Upper> cholesky(view_of(s)(present, present));
    if (cholesky.info() != Eigen::Success || !(shrinking_of(cholesky.matrixLLT(), present, r) <= largest_shrinking))
        return false;
    set_innovation(cholesky.matrixLLT(), present, step);

    const DenseMatrix w = product(step.whitening, hp, {.transposes_a = true});
    step.filtered = {product(w, w, {.transposes_a = true, .is_symmetric = true, .subtracts = true, .addend = p}),
                     false};
    step.gain = product(step.whitening, w);
    step.needs_root = false;
    if (setup_.smooths) {
        const DenseMatrix moved = step.key.moves ? f : DenseMatrix::identity(f.rows());
        step.link_of_w =
            product(step.whitening, product(h_transposed, moved, {.transposes_a = true}), {.transposes_a = true});
        step.link = product(w, step.link_of_w, {.transposes_a = true, .subtracts = true, .addend = moved});
    }
    return view_of(step.filtered.matrix).diagonal().minCoeff() >= 0;
}

// Each row is the effect of one standard normal variable. With the smoother's columns, the prediction turns
//     [R F', 1; √Q, 0] into [R, G; 0, link_noise], and the update [√R, 0, 0; R H', R, G] into [U, W, link_of_w; 0, R,
//     link].
void Covariances::step_in_root_form(const CovarianceStep& before, CovarianceStep& step) const {
    const auto& [f, f_transposed, h_transposed, offset, q, r] = *step.matrices;
    const DenseMatrix root = before.filtered.is_root ? before.filtered.matrix : Factored(before.filtered.matrix).root;
    const Indices present = present_in(step.key);
    const Eigen::Index n = signed_index(f.rows()), m = std::ssize(present), linked = setup_.smooths ? n : 0;
    EigenRows predicted = EigenRows::Zero(2 * n, n + linked);
    predicted.topRightCorner(n, linked).setIdentity();
    predicted.topLeftCorner(n, n) = view_of(step.key.moves ? product(root, f_transposed) : root);
    if (step.key.moves) {
        predicted.bottomLeftCorner(n, n) = view_of(q.root);
        triangularise(predicted, n);
    }
    const DenseMatrix predicted_root = copy_of(predicted.topLeftCorner(n, n));
    const Eigen::RowVectorXd widths = view_of(predicted_root).colwise().norm();

    EigenRows rows = EigenRows::Zero(m + n, m + n + linked);
    rows.topLeftCorner(m, m) = view_of(
        m == signed_index(r.root.rows()) ? r.root : Factored(copy_of(view_of(r.covariance)(present, present))).root);
    rows.bottomLeftCorner(n, m) = view_of(product(predicted_root, h_transposed))(Eigen::indexing::all, present);
    rows.bottomRightCorner(n, n + linked) = predicted.topRows(n);
    const Eigen::RowVectorXd reach = widths * view_of(h_transposed).cwiseAbs();
    rotate_measurements(rows, m, exact_tolerance * reach(present).transpose());
    for (Eigen::Index k = 0; k < n && !r.is_definite; ++k) {
        if (auto state = rows.col(m + k).tail(n); state.norm() <= exact_tolerance * widths(k)) state.setZero();
    }
    for (Eigen::Index k = 0; k < m; ++k) {
        const auto component = static_cast<std::size_t>(present[static_cast<std::size_t>(k)]);
        if (rows(k, k) == 0) {
            step.exact.push_back(component);
            rows(k, k) = 1;
            continue;
        }
        double& widest = step.widest[component];
        widest = std::max(widest, rows(k, k));
        step.loses_precision =
            step.loses_precision || widest > 2 * estimation::largest_resolved(Precision::float64) * rows(k, k);
    }
    const EigenRows innovation_root = rows.topLeftCorner(m, m);
    set_innovation(innovation_root, present, step);

    const auto for_all_components = [&](Eigen::Index first_column) {
        DenseMatrix all(r.root.rows(), f.rows());
        view_of(all)(present, Eigen::indexing::all) = rows.block(0, first_column, m, n);
        return all;
    };
    step.filtered = {copy_of(rows.block(m, m, n, n))};
    step.gain = product(step.whitening, for_all_components(m));
    if (setup_.smooths) {
        step.link = copy_of(rows.bottomRightCorner(n, n));
        step.link_of_w = for_all_components(m + n);
        step.link_noise = copy_of(predicted.bottomRightCorner(n, n));
    }
    // The covariance form takes over once updates are mild, and no direction is much narrower than the states.
    const EigenView filtered = view_of(step.filtered.matrix);
    step.needs_root = keeps_roots_ || m == 0 || !(shrinking_of(innovation_root, present, r) < 1e3) ||
                      !(filtered.colwise().norm().array() <= 1e3 * filtered.diagonal().transpose().array()).all();
}

}  // namespace orrery::filter

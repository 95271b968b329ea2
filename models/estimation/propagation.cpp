#include "models/estimation/propagation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/formula/derivative.hpp"

namespace orrery::estimation {
namespace {

bool may_jump(const Real& formula) {
    return std::ranges::any_of(in_order({&formula, 1}), [](const Real& node) {
        const Op op = node->op;
        return (node->dependence & on_state) != 0 &&
               (op == Op::atan2 || op == Op::floor || (op >= Op::less && op <= Op::select));
    });
}

/// Removes the bearings atan2(y, x) from an angle; each changes by less than π along a straight line. atan2(sin a, cos
/// a) is not a bearing but a way to wrap a, and becomes a.
Real without_bearings(const Real& angle) {
    return substitute({&angle, 1}, [](const Real& node) -> std::optional<Real> {
        if (node->op != Op::atan2) return std::nullopt;
        const Real &y = node->arguments[0], &x = node->arguments[1];
        const bool only_wraps = y->op == Op::sin && x->op == Op::cos && y->arguments[0].same_as(x->arguments[0]);
        return only_wraps ? without_bearings(y->arguments[0]) : 0;
    })[0];
}

/// The change of each component from the mean to a sigma point. An angle may truly change by more than π, so only the
/// jumps of its formula are removed: it is unwrapped to within π of its linear prediction.
class Offsets {
public:
    Offsets(const NoisyFunction& function, const Reals& mean)
        : centre(function.at(mean)), function_(function), mean_(mean), slopes_(function.size()) {
        for (std::size_t k = 0; k < function.size(); ++k) {
            if (!function.wraps[k] || !may_jump(function.value[k])) continue;
            const Real smooth = without_bearings(function.value[k]);
            for (const Real& variable : state_variables(mean.size()))
                slopes_[k].push_back(derivatives({&smooth, 1}, variable)[0]);
            slopes_[k] = evaluated(slopes_[k], mean);
        }
    }

    [[nodiscard]] Reals along(const Reals& column, double reach) const {
        Reals point = mean_;
        for (std::size_t k = 0; k < point.size(); ++k) point[k] = point[k] + reach * column[k];
        Reals offsets = function_.at(point);
        for (std::size_t k = 0; k < offsets.size(); ++k) {
            offsets[k] = offsets[k] - centre[k];
            if (slopes_[k].empty()) continue;
            const Real guess = reach * dot(slopes_[k], column);
            offsets[k] = guess + wrapped(offsets[k] - guess);
        }
        return offsets;
    }

    Reals centre;

private:
    const NoisyFunction& function_;
    const Reals& mean_;
    RealMatrix slopes_;  ///< A row is empty unless its component is an angle that may jump.
};

Propagated linearised(const Belief& belief, const NoisyFunction& function) {
    return {function.at(belief.mean), multiply(function.jacobian_at(belief.mean), belief.covariance)};
}

Propagated unscented(const Belief& belief, const NoisyFunction& function, const Method& method) {
    const auto n = static_cast<double>(belief.mean.size());
    const double c = method.alpha * std::sqrt(n + method.kappa);
    const Offsets offsets(function, belief.mean);
    RealMatrix slopes(function.size()), curvatures(function.size());
    for (const Reals& column : transposed(belief.covariance)) {
        const Reals ahead = offsets.along(column, c), behind = offsets.along(column, -c);
        for (std::size_t k = 0; k < function.size(); ++k) {
            slopes[k].push_back((ahead[k] - behind[k]) * (0.5 / c));
            curvatures[k].push_back(0.5 * (ahead[k] + behind[k]));
        }
    }
    // For a linear component the Jacobian gives the same result as sigma points, with less rounding.
    const Propagated straight = linearised(belief, function);
    Reals mean;
    for (std::size_t k = 0; k < function.size(); ++k) {
        Reals& curvature = curvatures[k];
        if (is_linear({&function.value[k], 1})) {
            slopes[k] = straight.root[k];
            std::ranges::fill(curvature, 0.0);
        }
        const Real sum = std::accumulate(curvature.begin(), curvature.end(), Real()), shift = sum * (1 / (c * c));
        for (Real& entry : curvature) entry = (entry - sum * (1 / n)) * (1 / c);
        curvature.push_back(std::sqrt(method.beta + method.alpha * method.alpha * method.kappa / n) * shift);
        mean.push_back(offsets.centre[k] + shift);
    }
    return {mean, hstack(slopes, curvatures)};
}

}  // namespace

Method::Method(const Setting& keys, std::size_t states) {
    const std::string& name = keys["method"].text();
    linearises = name != "ukf" && name != "ckf";
    if (name != "ukf") return;
    alpha = keys["alpha"].number();
    beta = keys["beta"].number();
    kappa = keys["kappa"].number();
    const auto n = static_cast<double>(states);
    if (n + kappa <= 0)
        keys["kappa"].refuse(fmt::format("n + kappa is {}, with {} states", n + kappa, n),
                             fmt::format("Give a kappa above {}.", -n));
    if (beta + alpha * alpha * kappa / n < 0)
        keys["beta"].refuse(
            "beta + alpha² kappa / n is negative, so a covariance could become indefinite",
            fmt::format("Give a beta of at least {:.4g}, or a larger kappa.", -alpha * alpha * kappa / n));
}

double Method::magnification(const System& system) const {
    if (linearises || (system.motion.is_linear() && system.sensor.is_linear())) return 1;
    const auto n = static_cast<double>(system.motion.size());
    return std::max(1.0, std::sqrt(n) / (alpha * alpha * (n + kappa)));
}

Propagated propagate(const Belief& belief, const NoisyFunction& function, const Method& method) {
    const Propagated propagated =
        method.linearises || function.is_linear() ? linearised(belief, function) : unscented(belief, function, method);
    return {propagated.mean, hstack(propagated.root, function.noise)};
}

}  // namespace orrery::estimation

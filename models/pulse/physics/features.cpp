#include "models/pulse/physics/features.hpp"

#include <algorithm>
#include <cmath>

#include "compute/cpu/elementwise.hpp"
#include "models/pulse/physics/constants.hpp"

namespace orrery::pulse {
namespace {

/// Functions that are constant between features.
std::vector<Real> indicators_of(std::span<const Real> functions) {
    std::vector<Real> indicators;
    const auto add_sign = [&](const Real& value) { indicators.push_back(less(value, 0)); };
    for (const Real& node : in_order(functions)) {
        const std::vector<Real>& arguments = node->arguments;
        using enum Op;
        if (node->op == less || node->op == less_equal || node->op == floor) {
            indicators.push_back(node);
        } else if (node->op == min || node->op == max) {
            add_sign(arguments[0] - arguments[1]);
        } else if (node->op == sin || node->op == cos) {
            add_sign(orrery::sin(arguments[0]));
            add_sign(orrery::cos(arguments[0]));
        } else if (node->op == add || node->op == subtract || node->op == log || node->op == product_re ||
                   node->op == product_im) {
            add_sign(node);
        }
    }
    return indicators;
}

}  // namespace

std::vector<Feature> find_features(std::span<const Real> functions, double from, double to) {
    constexpr std::size_t first_parts = 1024, later_parts = 32, rounds = 7, most = 8192;
    const std::vector<Real> indicators = indicators_of(functions);
    if (indicators.empty()) return {};
    std::vector<Feature> open{{from, to}};
    // Refining one feature also reveals its close neighbours, as in `abs(z - 30) < 0.01`.
    for (std::size_t round = 0; round < rounds && !open.empty(); ++round) {
        const std::size_t parts = round == 0 ? first_parts : later_parts;
        std::vector<double> points;
        for (const auto& [before, after] : open) {
            for (std::size_t k = 0; k <= parts; ++k)
                points.push_back(std::lerp(before, after, as_real(k) / as_real(parts)));
        }
        const auto values = cpu::evaluate_elementwise(indicators, {points}, points.size());
        open.clear();
        for (std::size_t k = 0; k < points.size(); ++k) {
            const auto changes = [k](const std::vector<double>& level) {
                return std::abs(level[k + 1] - level[k]) > 0;
            };
            if (k % (parts + 1) < parts && std::ranges::any_of(values, changes))
                open.push_back({points[k], points[k + 1]});
        }
        if (open.size() > most) return {};
    }
    return open;
}

}  // namespace orrery::pulse

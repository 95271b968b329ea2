#include "compute/formula/hoist.hpp"

#include <unordered_map>

namespace orrery {

Hoisted::Hoisted(std::span<const Real> graph) {
    outputs = substitute(graph, [&](const Real& node) -> std::optional<Real> {
        if (node->dependence == on_uniforms) {
            scalars.push_back(node);
            return leaf(Op::uniform, static_cast<int>(scalars.size()) - 1);
        }
        if (node->dependence != 0 && (node->dependence & ~on_space) == 0) {
            tables.push_back(node);
            return table_leaf(static_cast<int>(tables.size()) - 1, node->dependence);
        }
        return std::nullopt;
    });

    std::unordered_map<std::uint64_t, std::size_t> step_of;
    for (const Real& node : in_order(scalars)) {
        Step step{node};
        for (std::size_t a = 0; a < node->arguments.size(); ++a) step.arguments[a] = step_of.at(node->arguments[a]->id);
        step_of[node->id] = scalar_steps_.size();
        scalar_steps_.push_back(step);
    }
    for (const Real& scalar : scalars) scalar_results_.push_back(step_of.at(scalar->id));
}

std::vector<double> Hoisted::scalar_values(std::span<const double> uniforms) const {
    std::vector<double> values(scalar_steps_.size());
    for (std::size_t s = 0; s < values.size(); ++s) {
        const auto& [node, from] = scalar_steps_[s];
        if (node->op == Op::constant) {
            values[s] = node->value;
        } else if (node->op == Op::uniform) {
            values[s] = uniforms[static_cast<std::size_t>(node->slot)];
        } else {
            values[s] =
                compute(node->op, std::array{values[from[0]], values[from[1]], values[from[2]], values[from[3]]});
        }
    }
    std::vector<double> results;
    results.reserve(scalar_results_.size());
    for (const std::size_t step : scalar_results_) results.push_back(values[step]);
    return results;
}

}  // namespace orrery

#include "compute/formula/hoist.hpp"

#include "compute/ir/linear_ir.hpp"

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
    scalar_code_ = std::make_shared<const LinearIr>(scalars);
}

std::vector<double> Hoisted::scalar_values(std::span<const double> uniforms) const {
    return scalar_code_->evaluate(uniforms);
}

}  // namespace orrery

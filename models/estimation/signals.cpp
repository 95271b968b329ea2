#include "models/estimation/signals.hpp"

#include <algorithm>

namespace orrery::estimation {
namespace {

Reals with_columns_as_inputs(const Reals& graphs) {
    return substitute(graphs, [](const Real& node) {
        return node->op == Op::uniform ? std::optional(leaf(Op::input, node->slot)) : std::nullopt;
    });
}

}  // namespace

ColumnValues values_in(const ColumnValues& steps, const Reals& graphs) {
    return cpu::evaluate_elementwise(with_columns_as_inputs(graphs), steps, steps[step_time].size());
}

StepFunctions::StepFunctions(const Reals& graphs)
    : program_(with_columns_as_inputs(graphs), 0), frame_(program_.frame()) {}

Scope names_with_time(const Parameters& parameters, const Real& dt) {
    Scope names = parameters.values;
    for (const auto& [name, value] : {std::pair{"t", known(step_time)}, {"dt", dt}}) {
        if (!names.emplace(name, value).second)
            throw InputError(std::string("this model's formulas reserve the name `") + name + "`",
                             "Give the parameter another name.", parameters.places.at(name));
    }
    return names;
}

batch::Routine Signals::bound(batch::Routine routine, batch::Reach reach) {
    const Reals values = substitute(routine.values(), [&](const Real& node) -> std::optional<Real> {
        if ((node->dependence & on_uniforms) == 0) return node;
        if (node->dependence != on_uniforms) return std::nullopt;
        const auto [column, is_new] = column_of_.emplace(node->id, graphs_.size());
        if (is_new) graphs_.push_back(node);
        return batch::cell(port_, column->second, reach);
    });
    for (std::size_t k = 0; k < values.size(); ++k) routine.outputs[k].value = values[k];
    return routine;
}

}  // namespace orrery::estimation

#include "models/estimation/signals.hpp"

#include <algorithm>

#include "compute/cpu/elementwise.hpp"

namespace orrery::estimation {

ColumnValues values_in(const ColumnValues& steps, const Reals& graphs) {
    const Reals of_planes = substitute(graphs, [](const Real& node) {
        return node->op == Op::uniform ? std::optional(leaf(Op::input, node->slot)) : std::nullopt;
    });
    return cpu::evaluate_elementwise(of_planes, steps, steps[step_time].size());
}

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

std::vector<double> Signals::rows(const ColumnValues& steps) const {
    const ColumnValues columns = values_in(steps, graphs_);
    std::vector<double> all(width() * steps[step_time].size());
    for (std::size_t column = 0; column < width(); ++column) {
        for (std::size_t row = 0; row < columns[column].size(); ++row)
            all[row * width() + column] = columns[column][row];
    }
    return all;
}

}  // namespace orrery::estimation

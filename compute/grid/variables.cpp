#include "compute/grid/variables.hpp"

namespace orrery {

std::vector<Real> VariableList::add(std::size_t count) {
    std::vector<Real> added;
    while (added.size() < count) added.push_back(add());
    return added;
}

void VariableUpdate::set(const Real& variable, const Real& value) {
    targets_.push_back(index_of_variable(variable));
    values_.push_back(value);
}

void VariableUpdate::run(Grid& grid, const Variables& variables) {
    if (!compiled_) {
        std::vector<Real> outputs = values_;
        outputs.insert(outputs.end(), reports_.begin(), reports_.end());
        compiled_ = grid.compile_update(outputs);
    }
    grid.update(variables, compiled_, targets_);
}

}  // namespace orrery

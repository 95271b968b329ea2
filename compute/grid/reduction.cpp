#include "compute/grid/reduction.hpp"

#include <stdexcept>

namespace orrery {

std::span<const double> Reduction::Totals::all(std::size_t trajectory, std::string_view name) const {
    const auto [first, count] = reduction_->range_of(name);
    return std::span(values_).subspan(trajectory * reduction_->outputs_.size() + first, count);
}

std::pair<std::size_t, std::size_t> Reduction::range_of(std::string_view name) const {
    const auto found = ranges_.find(name);
    if (found == ranges_.end()) throw std::logic_error("no total is named " + std::string(name));
    return found->second;
}

const Pointwise& Reduction::compiled(Grid& grid) {
    if (!compiled_) compiled_ = grid.compile(outputs_);
    return compiled_;
}

Reduction& Reduction::sum(const std::string& name, const std::vector<Real>& terms) {
    if (sums_ != outputs_.size()) throw std::logic_error("a sum was added after a maximum");
    sums_ += terms.size();
    return maximum(name, terms);
}

Reduction& Reduction::maximum(const std::string& name, const std::vector<Real>& values) {
    ranges_[name] = {outputs_.size(), values.size()};
    outputs_.insert(outputs_.end(), values.begin(), values.end());
    return *this;
}

Reduction::Totals Reduction::run(Grid& grid, const std::vector<Field>& inputs, Call call) {
    return totals_from(grid.reduce(compiled(grid), sums_, inputs, std::move(call)));
}

void Reduction::run_later(Grid& grid, const std::vector<Field>& inputs, Call call) {
    grid.reduce_later(compiled(grid), sums_, inputs, std::move(call));
}

Reduction::Totals Reduction::totals_from(std::vector<double> values) const {
    Totals totals;
    totals.reduction_ = this;
    totals.values_ = std::move(values);
    return totals;
}

void Reduction::add_variables(VariableList& list) {
    variables_ = list.add(outputs_.size());
}

void Reduction::run_into(Grid& grid, const std::vector<Field>& inputs, Call call) {
    grid.reduce_into(index_of_variable(variables_.at(0)), compiled(grid), sums_, inputs, std::move(call));
}

std::vector<Real> Reduction::variables(std::string_view name) const {
    const auto [first, count] = range_of(name);
    const auto named = std::span(variables_).subspan(first, count);
    return {named.begin(), named.end()};
}

}  // namespace orrery

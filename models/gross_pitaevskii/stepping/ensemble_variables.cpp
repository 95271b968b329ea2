#include "models/gross_pitaevskii/stepping/ensemble_variables.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace orrery::gp {

std::vector<double>& EnsembleVariables::on_host() {
    on_host_.resize(ensemble_.count() * size());
    return on_host_;
}

// The padding of a batch repeats its last trajectory.
void EnsembleVariables::send(const Batch& batch) {
    std::vector<double> values;
    for (std::size_t m = 0; m < ensemble_.batch_size(); ++m) {
        const std::size_t trajectory = batch.first + std::min(m, batch.count - 1);
        std::ranges::copy(std::span(on_host()).subspan(trajectory * size(), size()), std::back_inserter(values));
    }
    on_grid_ = ensemble_.grid().variables(size(), std::move(values));
}

void EnsembleVariables::fetch(const Batch& batch) {
    ensemble_.grid().wait(on_grid_);
    std::copy_n(on_grid_->values.begin(), batch.count * size(), &on_host()[batch.first * size()]);
}

void EnsembleVariables::visit(Archive& state) {
    state(on_host());
    if (on_host_.size() != ensemble_.count() * size()) reject_checkpoint();
}

}  // namespace orrery::gp

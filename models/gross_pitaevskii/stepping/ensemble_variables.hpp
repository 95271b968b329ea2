#pragma once

#include "compute/grid/variables.hpp"
#include "models/gross_pitaevskii/stepping/ensemble.hpp"

namespace orrery::gp {

/// Variables for all trajectories. The host holds them between visits to a batch, and the grid during one. They start
/// as zeros, and all must be added before the first is used.
class EnsembleVariables : public VariableList {
public:
    explicit EnsembleVariables(Ensemble& ensemble) : ensemble_(ensemble) {}

    /// The host's value.
    double& at(std::size_t trajectory, const Real& variable) {
        return on_host()[trajectory * size() + index_of_variable(variable)];
    }

    void send(const Batch& batch);

    /// Waits for the grid.
    void fetch(const Batch& batch);

    [[nodiscard]] const Variables& on_grid() const { return on_grid_; }

    void visit(Archive& state);

private:
    std::vector<double>& on_host();

    Ensemble& ensemble_;
    std::vector<double> on_host_;
    Variables on_grid_;
};

}  // namespace orrery::gp

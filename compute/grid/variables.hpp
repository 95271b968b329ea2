#pragma once

#include <vector>

#include "compute/grid/grid.hpp"

/// A solver's arithmetic between its sums and its next pointwise step, as graphs. It then runs where the fields are,
/// and the host need not wait for a GPU's sums.
namespace orrery {

/// Numbers the variables of one `Variables`.
class VariableList {
public:
    Real add() { return per_trajectory(size_++); }
    std::vector<Real> add(std::size_t count);
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    std::size_t size_ = 0;
};

inline std::size_t index_of_variable(const Real& variable) {
    return static_cast<std::size_t>(variable->slot);
}

/// New values for some variables, each a graph of the old values.
class VariableUpdate {
public:
    void set(const Real& variable, const Real& value);

    /// The others keep their value.
    void set_where(const Real& condition, const Real& variable, const Real& value) {
        set(variable, select(condition, value, variable));
    }

    /// With any of these, each run adds an entry to `Grid::collect`: [trajectory][value].
    void report(const Real& value) { reports_.push_back(value); }

    /// Always on the same grid.
    void run(Grid& grid, const Variables& variables);

private:
    std::vector<std::size_t> targets_;
    std::vector<Real> values_, reports_;
    Pointwise compiled_;
};

}  // namespace orrery

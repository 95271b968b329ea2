#pragma once

#include "compute/grid/variables.hpp"

namespace orrery {

/// Several sums and maxima over the points, taken in one visit and looked up by name.
class Reduction {
public:
    /// Each trajectory's totals.
    class Totals {
    public:
        [[nodiscard]] std::span<const double> all(std::size_t trajectory, std::string_view name) const;
        [[nodiscard]] double operator()(std::size_t trajectory, std::string_view name) const {
            return all(trajectory, name)[0];
        }

    private:
        friend Reduction;
        const Reduction* reduction_ = nullptr;
        std::vector<double> values_;
    };

    Reduction& sum(const std::string& name, const std::vector<Real>& terms);

    /// All sums must have been added first.
    Reduction& maximum(const std::string& name, const std::vector<Real>& values);

    /// Always on the same grid. The totals refer to this object.
    Totals run(Grid& grid, const std::vector<Field>& inputs, Call call = {});

    /// The same in two halves, the second for what `Grid::collect` gives.
    void run_later(Grid& grid, const std::vector<Field>& inputs, Call call = {});
    [[nodiscard]] Totals totals_from(std::vector<double> values) const;

    /// Adds variables for the totals to the list. `run_into` leaves the totals there, and does not wait.
    void add_variables(VariableList& list);
    void run_into(Grid& grid, const std::vector<Field>& inputs, Call call);
    [[nodiscard]] std::vector<Real> variables(std::string_view name) const;
    [[nodiscard]] Real variable(std::string_view name) const { return variables(name)[0]; }

private:
    /// The first output of that name, and their number.
    [[nodiscard]] std::pair<std::size_t, std::size_t> range_of(std::string_view name) const;
    const Pointwise& compiled(Grid& grid);

    std::vector<Real> outputs_, variables_;
    std::size_t sums_ = 0;
    std::map<std::string, std::pair<std::size_t, std::size_t>, std::less<>> ranges_;
    Pointwise compiled_;
};

}  // namespace orrery

#pragma once

#include <optional>

#include "compute/system/machine.hpp"
#include "models/step_functions/matrix/scaling.hpp"

namespace orrery::step_functions {

/// Functions that share most of their breakpoints, as a table of their values on each interval. A tile of the matrix is
/// then a blocked product, whose term costs a tenth of an event of the sweep.
///
/// Rising functions may share their values instead, as the distribution functions of equally large samples do. The area
/// between two of them is also that between their inverses, so for p = 1 the table may hold those.
class CommonGrid {
public:
    /// Nothing if the sweep is quicker. Each sum goes on to the last breakpoint of all: see `Scaling::end_together`.
    static std::optional<CommonGrid> of(const Setup& setup, const Scaling& scaling, Precision precision);

    /// As a `SweepKernel` does, for at most `cpu_panel` rows and columns.
    void sum(Span rows, Span columns, bool on_diagonal, std::byte* sums, std::size_t row_length,
             std::byte* scratch) const;

private:
    using ReadSteps = std::function<bool(std::size_t function, std::vector<Step>& steps)>;

    CommonGrid(const std::vector<double>& grid, std::size_t functions, const ReadSteps& read, Precision precision);

    Precision precision_;
    Term term_ = Term::product;
    std::size_t intervals_, first_column_ = 0;
    std::size_t stride_;  ///< Between the intervals of `values_`, which has the functions of both sides.
    LazyMemory values_;
    Bytes widths_;
};

}  // namespace orrery::step_functions

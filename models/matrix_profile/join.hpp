#pragma once

#include <algorithm>

#include "compute/base/polymorphic.hpp"
#include "models/matrix_profile/setup.hpp"
#include "models/series/windows.hpp"

namespace orrery::matrix_profile {

/// For each window, the highest correlation so far with a regular window, and the lowest start that has it.
struct Nearest {
    static constexpr std::int32_t none = INT32_MAX;
    static constexpr double no_correlation = -4;

    Nearest() = default;
    explicit Nearest(std::size_t count) : correlation(count, no_correlation), index(count, none) {}

    void resize(std::size_t count) {
        correlation.resize(count, no_correlation);
        index.resize(count, none);
    }

    /// The indices as results have them, with −1 for none.
    [[nodiscard]] std::vector<std::int64_t> starts() const {
        std::vector<std::int64_t> all(index.begin(), index.end());
        std::ranges::replace(all, none, -1);
        return all;
    }

    std::vector<double> correlation;
    std::vector<std::int32_t> index;
};

/// Rows are windows of the series, and columns are windows of the searched series. In a self-join they give the right
/// and the left profile.
struct Neighbours {
    Nearest of_rows, of_columns;

    void visit(Archive& state) { state(of_rows.correlation, of_rows.index, of_columns.correlation, of_columns.index); }
};

/// Updates the nearest neighbours band by band. The result does not depend on the order or the grouping of the bands.
class Join : public Polymorphic {
public:
    /// The bands to compute in the first call, before the speed is known.
    [[nodiscard]] virtual std::size_t initial_bands() const { return 1; }

    /// Blocks until the bands are done.
    virtual void add(std::span<const std::uint32_t> bands) = 0;

    /// Valid until the next call.
    virtual const Neighbours& neighbours() = 0;

    /// The `Nearest::starts` of one side. A GPU gives them more quickly than all of `neighbours`.
    virtual std::vector<std::int64_t> starts(Nearest Neighbours::* side) { return (neighbours().*side).starts(); }
};

/// All arguments except `start` must outlive the join. In a self-join `rows` and `columns` are the same object. For a
/// GPU, an empty `start` means that no window has a neighbour yet.
std::unique_ptr<Join> make_cpu_join(const Setup& setup, const Target& target, const series::Windows& rows,
                                    const series::Windows& columns, Neighbours start);
std::unique_ptr<Join> make_device_join(const Setup& setup, const Target& target, const series::Windows& rows,
                                       const series::Windows& columns, Neighbours start);

/// A whole run on the CPU, in which the first `Setup::joined_windows` have the `known` neighbours among themselves.
/// Returns the neighbours of all windows, or none if it has used no join.
Neighbours extend_profile(const Setup& setup, const Target& target, Sink& sink, Neighbours known, Budget& budget);

/// Compiles the kernels of a whole run in parallel.
void compile_device_join(const Setup& setup, const Target& target);

}  // namespace orrery::matrix_profile

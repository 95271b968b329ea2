#pragma once

#include <map>
#include <optional>
#include <utility>

#include "compute/grid/backend.hpp"
#include "compute/grid/leaves.hpp"
#include "compute/target.hpp"

namespace orrery {

/// Fields on a batch of periodic grids, with Fourier transforms and pointwise mathematics, on any backend.
///
/// A solver states its operations one by one, as the mathematics has them. `forward`, `inverse` and `update` are only
/// noted; all that follow one another on one field and one axis are then done in a single visit to each line. Where
/// that visit ends never changes the arithmetic.
class Grid {
public:
    /// A GPU's transforms are tuned for fields of so many `components`. Those of other fields may be slower.
    Grid(const Target& target, const std::vector<std::size_t>& points, std::size_t trajectories,
         std::size_t components = 1);

    [[nodiscard]] std::size_t trajectories() const { return layout_->trajectories; }
    [[nodiscard]] std::size_t point_count() const { return layout_->point_count(); }
    [[nodiscard]] Precision precision() const { return layout_->precision; }

    /// Roughly what plans, scratch lines and idle SIMD lanes take on the host. Only very long axes make that much.
    static double working_bytes(const std::vector<std::size_t>& points, std::size_t components, Precision precision);

    /// Its values are undefined until it is assigned or uploaded to.
    Field field(std::size_t components);

    /// From the leaves of `leaves.hpp`. What depends on the point alone is tabulated, in float64.
    Pointwise compile(std::span<const Real> outputs);
    Pointwise compile(const Vector& components) { return compile(parts_of(components)); }

    /// So many for each trajectory, with these values: [trajectory][index].
    Variables variables(std::size_t count, std::vector<double> values);

    /// From `per_trajectory` leaves alone. It runs once for each trajectory, in float64 where the device has that.
    Pointwise compile_update(std::span<const Real> outputs);

    /// Sets the variables of these indices to the first outputs of `f`, all at once. Any further outputs go to
    /// `collect`.
    void update(const Variables& variables, const Pointwise& f, std::span<const std::size_t> targets);

    /// Σ_j f_j exp(∓2πi jm/n), not normalised. Modes lie in an order of the grid's own: see `place_of_mode`.
    void forward(const Field& field, std::size_t axis);
    void inverse(const Field& field, std::size_t axis);
    void forward(const Field& field);
    void inverse(const Field& field);

    /// field ← f(field)
    void update(const Field& field, const Pointwise& f, Call call = {});

    /// target ← f(inputs), of which it may be one.
    void assign(const Field& target, const Pointwise& f, const std::vector<Field>& inputs, Call call = {});

    /// [trajectory][output]: the first `sums` outputs summed over the points, in a fixed order, and the largest value
    /// of each of the others.
    std::vector<double> reduce(const Pointwise& f, std::size_t sums, const std::vector<Field>& inputs, Call call = {});

    /// The same without waiting for a device. `collect` waits once, until all is done, and returns the totals of each
    /// such call since the last, in their order.
    void reduce_later(const Pointwise& f, std::size_t sums, const std::vector<Field>& inputs, Call call = {});
    std::vector<std::vector<double>> collect();

    /// The same for those that the last wait has fetched already.
    std::vector<std::vector<double>> take_collected() { return std::exchange(collected_, {}); }

    /// As `reduce_later`, with the totals left in the call's variables from index `first` on.
    void reduce_into(std::size_t first, const Pointwise& f, std::size_t sums, const std::vector<Field>& inputs,
                     Call call);

    /// Adds the first `count` trajectories to `totals`, which may be empty, and sums over z too if
    /// asked. They are added one by one, so the way an ensemble is divided into batches changes no bit. `f` takes no
    /// Call.
    void add_trajectories(const Pointwise& f, const std::vector<Field>& inputs, std::size_t count, bool along_z,
                          TrajectorySums& totals);

    /// Whole trajectories of interleaved complex numbers in the grid's precision: [trajectory][component][point].
    void upload(const Field& field, std::size_t first_trajectory, std::span<const std::byte> values);
    void download(const Field& field, std::size_t first_trajectory, std::span<std::byte> values);
    Bytes download(const Field& field, std::size_t first_trajectory, std::size_t count);
    [[nodiscard]] std::size_t trajectory_bytes(const Field& field) const;

    /// The place along `axis` at which a transformed field holds each mode.
    [[nodiscard]] std::vector<std::size_t> place_of_mode(std::size_t axis) const;

    /// Hands over all that was noted. A model calls this before it gives a field's buffer to a kernel of its own.
    void submit();

    /// Returns when all is done, with the `values` of these variables up to date.
    void wait(const Variables& fetched = {});

private:
    void note(const Field& field, std::optional<std::size_t> axis, PassStep step);
    void end_pass();
    void twiddle(const Field& field, double sign);
    [[nodiscard]] std::vector<Real> on_folded_axes(std::span<const Real> outputs) const;

    std::unique_ptr<GridLayout> layout_;

    /// A long line is kept as a matrix, and transformed along its columns and then its rows. So it has work for every
    /// lane and thread, and each piece fits a cache or a workgroup.
    bool folded_ = false;
    std::unique_ptr<GridBackend> backend_;
    std::map<std::pair<std::size_t, double>, Pointwise> twiddles_;

    Field pending_field_;
    std::optional<std::size_t> pending_axis_;
    std::vector<PassStep> pending_;
    std::vector<std::vector<double>> collected_;
};

}  // namespace orrery

#pragma once

#include <cmath>
#include <optional>

#include "models/assignment/device/transfers.hpp"
#include "models/assignment/solvers.hpp"
#include "models/sink.hpp"

namespace orrery::assignment {

/// Lagrangian relaxation of all axes but the two shortest. Values are net: each tuple counts its cost less the worth.
class Relaxation {
public:
    Relaxation(const Task& task, const Target& target, const Checkpoint* resume);

    void save(Checkpoint& checkpoint) const;

    /// One step of the multipliers. Nothing has changed if `watch` throws.
    void iterate(const Watch& watch);

    /// In the entries of the task's own table.
    [[nodiscard]] const Selection& best() const { return best_; }
    [[nodiscard]] bool is_on_device() const { return on_device_.has_value(); }

    struct State {
        double best = HUGE_VAL, bound = -HUGE_VAL, step_scale = 2;
        std::size_t iterations = 0, since_better_bound = 0;
        bool is_stationary = false;
    };
    State state;

private:
    /// Entries that agree in their leading indices.
    struct Run {
        std::size_t first, end;
    };

    [[nodiscard]] double value_of(std::size_t entry, std::size_t first_priced_axis) const;
    [[nodiscard]] std::size_t least_in(Run run, std::size_t first_priced_axis) const;
    void split(Run run, std::size_t axis, std::vector<Run>& runs) const;
    [[nodiscard]] std::vector<std::size_t> least_of_pairs() const;

    /// The runs that the optimal assignment of `owners` to the indices of an axis takes. The runs of an owner follow
    /// each other.
    [[nodiscard]] std::vector<std::size_t> assign(const std::vector<std::size_t>& owners,
                                                  const std::vector<std::size_t>& least, std::size_t axis,
                                                  const Watch& watch) const;
    [[nodiscard]] Selection recovered(std::vector<Run> kept, const Watch& watch) const;
    void consider(Selection chosen);
    void move_multipliers(const std::vector<std::size_t>& used, double bound);
    void go_to_device(const Target& target);

    Task given_;
    double worth_;                          ///< 0 where all rows are to be used.
    std::vector<std::size_t> origins_;      ///< Of each entry, its number in the given table.
    std::vector<Index> given_rows_;         ///< Of each entry of the given table.
    CostTable table_;                       ///< With the axes in order of length.
    std::vector<std::size_t> first_slots_;  ///< Where each axis's multipliers begin.
    std::vector<Run> pairs_;
    std::vector<std::size_t> pairs_of_rows_;  ///< Where each row's begin.
    std::vector<double> multipliers_;
    Selection best_;

    Stream* stream_ = nullptr;
    std::optional<Passes> on_device_;
};

}  // namespace orrery::assignment

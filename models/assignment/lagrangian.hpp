#pragma once

#include <cmath>
#include <optional>

#include "models/archive.hpp"
#include "models/assignment/algorithms.hpp"
#include "models/assignment/device/transfers.hpp"

namespace orrery::assignment {

/// Lagrangian relaxation of all axes but the two shortest. Values are net: each tuple counts its cost minus the cost
/// limit.
class LagrangianRelaxation {
public:
    LagrangianRelaxation(const Instance& instance, const Target& target);

    /// Finds a first solution greedily.
    void start() { consider({}); }

    void visit(Archive& archive) { archive(state, multipliers_, best_); }

    /// One subgradient step of the multipliers. The state is unchanged if `on_progress` throws.
    void iterate(const ProgressCallback& on_progress);

    /// The best solution so far, as entries of the original table.
    [[nodiscard]] const Selection& best() const { return best_; }
    [[nodiscard]] bool is_on_device() const { return on_device_.has_value(); }

    struct State {
        double best = HUGE_VAL, bound = -HUGE_VAL, step_scale = 2;
        std::size_t iterations = 0, since_better_bound = 0;
        bool is_stationary = false;
    };
    State state;

private:
    /// Consecutive entries that share their leading indices.
    struct Run {
        std::size_t first, end;
    };

    [[nodiscard]] double value_of(std::size_t entry, std::size_t first_priced_axis) const;
    [[nodiscard]] std::size_t least_in(Run run, std::size_t first_priced_axis) const;
    void split(Run run, std::size_t axis, std::vector<Run>& runs) const;
    [[nodiscard]] std::vector<std::size_t> least_of_pairs() const;

    /// The runs chosen by the optimal assignment of `owners` to the indices of `axis`. Each owner's runs are
    /// consecutive.
    [[nodiscard]] std::vector<std::size_t> assign(const std::vector<std::size_t>& owners,
                                                  const std::vector<std::size_t>& least, std::size_t axis,
                                                  const ProgressCallback& on_progress) const;
    [[nodiscard]] Selection recovered(std::vector<Run> kept, const ProgressCallback& on_progress) const;
    void consider(Selection chosen);
    void move_multipliers(const std::vector<std::size_t>& used, double bound);
    void upload(const Target& target);

    Instance given_;
    double cost_limit_;                     ///< 0 if all rows must be assigned.
    std::vector<std::size_t> origins_;      ///< Each entry's number in the original table.
    std::vector<Index> given_rows_;         ///< The row of each entry of the original table.
    CostTable table_;                       ///< With the axes sorted by length.
    std::vector<std::size_t> first_slots_;  ///< Where each axis's multipliers begin.
    std::vector<Run> pairs_;
    std::vector<std::size_t> pairs_of_rows_;  ///< Where each row's pairs begin.
    std::vector<double> multipliers_;
    Selection best_;

    Stream* stream_ = nullptr;
    std::optional<KernelPasses> on_device_;
};

}  // namespace orrery::assignment

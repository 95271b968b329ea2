#include "models/assignment/lagrangian.hpp"

#include <ranges>
#include <utility>

#include "compute/cpu/threads.hpp"

namespace orrery::assignment {

LagrangianRelaxation::LagrangianRelaxation(const Instance& instance, const Target& target)
    : given_(instance), cost_limit_(std::isfinite(instance.cost_limit) ? instance.cost_limit : 0) {
    const CostTable& given = *instance.table;
    std::vector<std::size_t> axes(given.shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::ranges::stable_sort(axes, {}, [&](std::size_t axis) { return given.shape[axis]; });
    Shape shape = given.shape;
    std::ranges::sort(shape);
    for (Index row = 0; row < given.rows(); ++row) given_rows_.resize(given.first(row + 1), row);
    const auto index = [&](std::size_t entry, std::size_t axis) {
        return axes[axis] == 0 ? given_rows_[entry] : given.index(entry, axes[axis]);
    };
    origins_ = sorted_entries(shape, given.size(), index);
    table_ = table_of(shape, origins_, index, [&](std::size_t entry) { return given.costs()[entry]; });

    first_slots_ = {0, 0, 0};
    for (std::size_t axis = 2; axis < shape.size(); ++axis) first_slots_.push_back(first_slots_.back() + shape[axis]);
    multipliers_.resize(first_slots_.back());
    for (std::size_t row = 0; row < table_.rows(); ++row) {
        pairs_of_rows_.push_back(pairs_.size());
        split({table_.first(row), table_.first(row + 1)}, 1, pairs_);
    }
    pairs_of_rows_.push_back(pairs_.size());
    if (target.is_gpu()) upload(target);
}

// Float64 only: a minimum that is wrong through rounding would not give a valid bound.
void LagrangianRelaxation::upload(const Target& target) {
    if (!target.stream->device().info().float64 || pairs_.empty()) return;
    std::vector<Index> starts{0}, slots;
    for (const Run& run : pairs_) starts.push_back(static_cast<Index>(run.end));
    for (std::size_t entry = 0; entry < table_.size(); ++entry) {
        for (std::size_t axis = 2; axis < table_.shape.size(); ++axis)
            slots.push_back(static_cast<Index>(first_slots_[axis] + table_.index(entry, axis)));
    }
    stream_ = target.stream;
    on_device_.emplace(target, KernelSource().define("LATER_AXES", table_.shape.size() - 2),
                       "models/assignment/device/least.kernel");
    on_device_->arguments = {{"starts", uploaded(*stream_, starts)},
                             {"costs", uploaded(*stream_, table_.own_costs)},
                             {"slots", uploaded(*stream_, slots)},
                             {"run_count", pairs_.size()}};
}

double LagrangianRelaxation::value_of(std::size_t entry, std::size_t first_priced_axis) const {
    double value = table_.costs()[entry];
    for (std::size_t axis = first_priced_axis; axis < table_.shape.size(); ++axis)
        value += multipliers_[first_slots_[axis] + table_.index(entry, axis)];
    return value;
}

std::size_t LagrangianRelaxation::least_in(Run run, std::size_t first_priced_axis) const {
    std::pair least{HUGE_VAL, run.first};
    for (std::size_t entry = run.first; entry < run.end; ++entry)
        least = std::min(least, {value_of(entry, first_priced_axis), entry});
    return least.second;
}

void LagrangianRelaxation::split(Run run, std::size_t axis, std::vector<Run>& runs) const {
    for (std::size_t entry = run.first; entry < run.end; ++entry) {
        if (entry == run.first || table_.index(entry, axis) != table_.index(entry - 1, axis))
            runs.push_back({entry, entry});
        ++runs.back().end;
    }
}

std::vector<std::size_t> LagrangianRelaxation::least_of_pairs() const {
    if (on_device_) {
        const Buffer found = stream_->allocate(4 * pairs_.size());
        const std::size_t longest =
            std::ranges::max(pairs_ | std::views::transform([](Run run) { return run.end - run.first; }));
        on_device_->launch_in_parts(pairs_.size(),
                                    {{"multipliers", uploaded(*stream_, multipliers_)}, {"least", found}},
                                    {longest, table_.shape.size()});
        const auto entries = downloaded<Index>(*stream_, found);
        return {entries.begin(), entries.end()};
    }
    std::vector<std::size_t> least(pairs_.size());
    cpu::parallel_for(pairs_.size(), table_.size(), [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
        for (std::size_t k = begin; k < end; ++k) least[k] = least_in(pairs_[k], 2);
    });
    return least;
}

std::vector<std::size_t> LagrangianRelaxation::assign(const std::vector<std::size_t>& owners,
                                                      const std::vector<std::size_t>& least, std::size_t axis,
                                                      const ProgressCallback& on_progress) const {
    CostTable table({owners.size() - 1, table_.shape[axis]});
    table.starts = owners;
    for (const std::size_t entry : least) table.add(table_.index(entry, axis), value_of(entry, axis + 1));
    Selection taken = choose_optimally({&table, given_.cost_limit}, on_progress);
    std::erase(taken, no_entry);
    return taken;
}

Selection LagrangianRelaxation::recovered(std::vector<Run> kept, const ProgressCallback& on_progress) const {
    for (std::size_t axis = 2; axis < table_.shape.size(); ++axis) {
        std::vector<Run> runs;
        std::vector<std::size_t> owners{0}, least;
        for (const Run& run : std::exchange(kept, {})) {
            split(run, axis, runs);
            owners.push_back(runs.size());
        }
        for (const Run& run : runs) least.push_back(least_in(run, axis + 1));
        for (const std::size_t k : assign(owners, least, axis, on_progress)) kept.push_back(runs[k]);
    }
    Selection chosen(given_.table->rows(), no_entry);
    for (const Run& run : kept) chosen[given_rows_[origins_[run.first]]] = origins_[run.first];
    return chosen;
}

/// Extends the selection greedily, and keeps it if it is the best so far.
void LagrangianRelaxation::consider(Selection chosen) {
    if (chosen.empty() || std::isfinite(given_.cost_limit)) choose_greedily(given_, chosen);
    double value = 0;
    for (const std::size_t entry : chosen) value += entry != no_entry ? given_.table->costs()[entry] - cost_limit_ : 0;
    if (value >= state.best) return;
    state.best = value;
    best_ = std::move(chosen);
}

void LagrangianRelaxation::iterate(const ProgressCallback& on_progress) {
    const std::vector<std::size_t> least = least_of_pairs();
    std::vector<Run> kept;
    std::vector<std::size_t> used;
    double bound = -std::accumulate(multipliers_.begin(), multipliers_.end(), 0.0);
    for (const std::size_t k : assign(pairs_of_rows_, least, 1, on_progress)) {
        kept.push_back(pairs_[k]);
        used.push_back(least[k]);
        bound += value_of(least[k], 2) - cost_limit_;
    }
    consider(recovered(kept, on_progress));

    constexpr std::size_t patience = 10;
    state.since_better_bound = bound > state.bound ? 0 : state.since_better_bound + 1;
    if (state.since_better_bound % patience == 0 && state.since_better_bound > 0) state.step_scale /= 2;
    state.bound = std::min(std::max(state.bound, bound), state.best);
    ++state.iterations;
    move_multipliers(used, bound);
}

void LagrangianRelaxation::move_multipliers(const std::vector<std::size_t>& used, double bound) {
    std::vector<double> excess(multipliers_.size(), -1), floors(multipliers_.size(), 0);
    for (std::size_t axis = 2; axis < table_.shape.size(); ++axis) {
        for (const std::size_t entry : used) ++excess[first_slots_[axis] + table_.index(entry, axis)];
        if (!std::isfinite(given_.cost_limit) && table_.shape[axis] == table_.rows())
            std::fill_n(floors.data() + first_slots_[axis], table_.rows(), -HUGE_VAL);
    }
    double square = 0;
    for (std::size_t slot = 0; slot < excess.size(); ++slot) {
        if (excess[slot] < 0 && multipliers_[slot] <= floors[slot]) excess[slot] = 0;
        square += excess[slot] * excess[slot];
    }
    state.is_stationary = square == 0;
    for (std::size_t slot = 0; slot < excess.size() && square > 0; ++slot)
        multipliers_[slot] = std::max(
            multipliers_[slot] + state.step_scale * (state.best - bound) * excess[slot] / square, floors[slot]);
}

}  // namespace orrery::assignment

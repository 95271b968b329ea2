#include "compute/grid/tabulate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "compute/cpu/block_program.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/grid/leaves.hpp"

namespace orrery {
namespace {

using Indices = std::array<std::size_t, 3>;

class Odometer {
public:
    Odometer(std::span<const Loop> loops, std::size_t turn) : loops_(loops) {
        for (const Loop& loop : loops) {
            counters_.push_back(turn % loop.count);
            indices_[loop.axis] += counters_.back() * loop.step;
            turn /= loop.count;
        }
    }

    [[nodiscard]] const Indices& indices() const { return indices_; }

    /// The turns until the innermost loop ends.
    [[nodiscard]] std::size_t run() const { return loops_.empty() ? SIZE_MAX : loops_[0].count - counters_[0]; }

    /// What each of them adds to this axis.
    [[nodiscard]] std::size_t step(std::size_t axis) const {
        return !loops_.empty() && loops_[0].axis == axis ? loops_[0].step : 0;
    }

    /// By at most `run()`.
    void advance(std::size_t turns) {
        for (std::size_t k = 0; k < loops_.size(); ++k, turns = 1) {
            indices_[loops_[k].axis] += turns * loops_[k].step;
            counters_[k] += turns;
            if (counters_[k] < loops_[k].count) return;
            indices_[loops_[k].axis] -= counters_[k] * loops_[k].step;
            counters_[k] = 0;
        }
    }

private:
    std::span<const Loop> loops_;
    std::vector<std::size_t> counters_;
    Indices indices_{};
};

constexpr std::size_t turns_in_a_task = 8192;

/// Sets the leaves for the next `count` turns. Indices past the end of an axis repeat its last.
void set_indices(const cpu::BlockProgram& program, cpu::BlockProgram::Frame& frame, const GridLayout& layout,
                 Odometer& odometer, std::size_t count) {
    for (std::size_t done = 0; done < count;) {
        const std::size_t run = std::min(odometer.run(), count - done);
        for (std::size_t k = 0; k < program.leaves().size(); ++k) {
            const Real& node = program.leaves()[k].node;
            if (node->op == Op::constant) continue;
            const auto axis = static_cast<std::size_t>(node->slot);
            const std::size_t first = odometer.indices()[axis], step = odometer.step(axis),
                              last = layout.points[axis] - 1;
            const std::size_t* modes =
                node->op == Op::mode && !layout.plans.empty() ? layout.plans[axis].mode_at.data() : nullptr;
            double* values = reinterpret_cast<double*>(frame.leaf(k)) + done;
            for (std::size_t j = 0; j < run; ++j) {
                const std::size_t index = std::min(first + j * step, last);
                values[j] = static_cast<double>(static_cast<std::int64_t>(modes != nullptr ? modes[index] : index));
            }
        }
        odometer.advance(run);
        done += run;
    }
}

/// Calls `take(output, first, values)` for consecutive blocks of each task, from several threads. `first` counts from
/// `first_turn`.
void evaluate(std::span<const Real> outputs, const GridLayout& layout, std::span<const Loop> loops,
              std::size_t first_turn, std::size_t turns,
              const std::function<void(std::size_t, std::size_t, std::span<const double>)>& take) {
    const cpu::BlockProgram program(outputs, on_space, Precision::float64, turns);
    const std::size_t lanes = cpu::simd_kernels(Precision::float64).lanes, block = lanes * cpu::block_vectors;
    cpu::parallel_for(
        divide_up(turns, turns_in_a_task), 4 * turns, [&](std::size_t begin, std::size_t end, std::size_t) {
            cpu::BlockProgram::Frame frame(program);
            Odometer odometer(loops, first_turn + begin * turns_in_a_task);
            for (std::size_t first = begin * turns_in_a_task; first < std::min(end * turns_in_a_task, turns);
                 first += block) {
                const std::size_t count = std::min(block, turns - first), vectors = divide_up(count, lanes);
                set_indices(program, frame, layout, odometer, vectors * lanes);
                frame.run(vectors);
                for (std::size_t k = 0; k < outputs.size(); ++k) {
                    take(k, first, {reinterpret_cast<const double*>(frame.output(k)), count});
                }
            }
        });
}

constexpr double infinity = std::numeric_limits<double>::infinity();

void merge(Survey& into, const Survey& part) {
    into.least = std::min(into.least, part.least);
    into.most = std::max(into.most, part.most);
    into.sum += part.sum;
    if (!into.not_finite_at) into.not_finite_at = part.not_finite_at;
}

/// Sums of one term for each axis, such as k², need no visit to every point. Nothing unless all are such, and finite.
std::optional<std::vector<Survey>> survey_by_axis(std::span<const Real> outputs,
                                                  const std::vector<std::size_t>& points) {
    std::vector<Survey> all;
    for (const Real& output : outputs) {
        const auto terms = terms_by_dependence(output);
        if (std::ranges::any_of(terms, [](const Real& term) { return std::popcount(term->dependence) > 1; }))
            return std::nullopt;
        Survey whole{};
        for (const Real& term : terms) {
            const Survey part = survey({&term, 1}, points)[0];
            whole = {whole.least + part.least, whole.most + part.most, whole.sum + part.sum};
        }
        if (!std::isfinite(whole.least + whole.most + whole.sum)) return std::nullopt;
        all.push_back(whole);
    }
    return all;
}

}  // namespace

AxisFactors::AxisFactors(std::span<const Real> graphs)
    : outputs(substitute(graphs, [&](const Real& node) -> std::optional<Real> {
          if (!std::has_single_bit(node->dependence)) return std::nullopt;
          factors.push_back(node);
          return uniform(factors.size() - 1);
      })) {}

std::vector<Loop> loops_over(const GridLayout& layout, Dependence dependence) {
    std::vector<Loop> loops;
    for (std::size_t axis = 0; axis < layout.axes; ++axis) {
        if ((dependence >> axis & 1U) != 0) loops.push_back({axis, layout.points[axis]});
    }
    return loops;
}

std::size_t turns_of(std::span<const Loop> loops) {
    std::size_t turns = 1;
    for (const Loop& loop : loops) turns *= loop.count;
    return turns;
}

void tabulate(std::span<const Real> outputs, const GridLayout& layout, std::span<const Loop> loops, Precision precision,
              std::span<std::byte* const> destinations, std::size_t first_turn, std::size_t most_turns) {
    const std::size_t turns = std::min(turns_of(loops) - first_turn, most_turns);
    evaluate(outputs, layout, loops, first_turn, turns,
             [&](std::size_t output, std::size_t first, std::span<const double> values) {
                 with_real_type(precision, [&]<class T>(T) {
                     std::ranges::transform(values, reinterpret_cast<T*>(destinations[output]) + first,
                                            [](double value) { return static_cast<T>(value); });
                 });
             });
}

std::vector<Survey> survey(std::span<const Real> outputs, const std::vector<std::size_t>& points) {
    GridLayout layout{.axes = points.size()};
    std::ranges::copy(points, layout.points.begin());
    Dependence dependence = 0;
    for (const Real& output : outputs) dependence |= output->dependence;
    const auto loops = loops_over(layout, dependence);
    const std::size_t turns = turns_of(loops);
    if (const auto quick = loops.size() > 1 ? survey_by_axis(outputs, points) : std::nullopt) return *quick;

    const std::vector<Survey> nothing(outputs.size(), {infinity, -infinity, 0});
    std::vector<std::vector<Survey>> tasks(divide_up(turns, turns_in_a_task), nothing);
    evaluate(
        outputs, layout, loops, 0, turns, [&](std::size_t output, std::size_t first, std::span<const double> values) {
            Survey block = nothing[0];
            for (const double value : values) merge(block, {value, value, value});
            if (!std::isfinite(block.sum)) {
                const auto bad = std::ranges::find_if_not(values, [](double value) { return std::isfinite(value); });
                const auto turn = first + static_cast<std::size_t>(bad - values.begin());
                if (bad != values.end()) block.not_finite_at = Odometer(loops, turn).indices();
            }
            merge(tasks[first / turns_in_a_task][output], block);
        });

    std::vector<Survey> whole = nothing;
    for (std::size_t output = 0; output < whole.size(); ++output) {
        for (const auto& task : tasks) merge(whole[output], task[output]);
        whole[output].sum *= static_cast<double>(layout.point_count()) / static_cast<double>(turns);
    }
    return whole;
}

}  // namespace orrery

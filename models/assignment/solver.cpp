#include <fmt/format.h>

#include "compute/cpu/threads.hpp"
#include "compute/team.hpp"
#include "models/assignment/lagrangian.hpp"
#include "models/assignment/setup.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery::assignment {
namespace {

using Tables = std::vector<std::shared_ptr<const CostTable>>;

/// The outputs that all methods share.
class AssignmentSolver : public Solver {
public:
    AssignmentSolver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup), target_(target), sink_(sink), image_(setup), typical_cost_(typical_cost(setup)) {}

    void start() override {
        for (const auto& [name, step, count] : {std::tuple{"image_row", image_.row_step, image_.rows},
                                                {"image_column", image_.column_step, image_.columns}}) {
            std::vector<double> middles(count);
            for (std::size_t k = 0; k < count; ++k) middles[k] = static_cast<double>(2 * k * step + step - 1) / 2;
            sink_.publish(name, middles);
        }
        for (const auto& [name, labels] : setup_.labels()) publish_labels(sink_, name, labels);
    }

protected:
    struct Totals {
        std::size_t problems = 0, tuples = 0, from_device = 0, short_problems = 0;
    };

    void write_images(const Tables& tables) {
        for (std::size_t k = 0; k < tables.size() && totals_.problems + k < image_.problems; ++k)
            sink_.append("cost_image", totals_.problems + k, image_of(*tables[k], image_, setup_.sign));
    }

    void write_solutions(const Tables& tables, const std::vector<Solution>& solutions) {
        const Shape& shape = setup_.shape;
        std::vector<std::int64_t> partners, rows_of_columns(shape.size() == 2 ? tables.size() * shape[1] : 0, -1),
            counts(tables.size());
        std::vector<double> costs, totals(tables.size());
        for (std::size_t k = 0; k < tables.size(); ++k) {
            for (std::size_t row = 0; row < shape[0]; ++row) {
                const std::size_t entry = solutions[k].chosen[row];
                for (std::size_t axis = 1; axis < shape.size(); ++axis)
                    partners.push_back(entry == no_entry ? -1 : std::int64_t{tables[k]->index(entry, axis)});
                costs.push_back(entry == no_entry ? NAN : setup_.sign * tables[k]->costs()[entry]);
                if (entry == no_entry) continue;
                if (shape.size() == 2)
                    rows_of_columns[k * shape[1] + tables[k]->index(entry, 1)] = static_cast<std::int64_t>(row);
                totals[k] += costs.back();
                ++counts[k];
            }
            const auto count = static_cast<std::size_t>(counts[k]);
            for (std::size_t axis = 0; axis < setup_.unassigned.size(); ++axis)
                totals[k] += setup_.unassigned[axis] * static_cast<double>(shape[axis] - count);
            totals_.tuples += count;
            totals_.from_device += solutions[k].from_device;
            totals_.short_problems += setup_.unassigned.empty() && count < std::ranges::min(shape) ? 1 : 0;
        }
        const auto write = [&](const char* name, const auto& values, std::size_t entries) {
            sink_.write(name, totals_.problems * (values.size() / tables.size()), std::as_bytes(std::span(values)));
            sink_.commit(name, setup_.is_batch ? totals_.problems + tables.size() : entries);
        };
        write("assignment", partners, shape[0]);
        if (shape.size() == 2) write("column_assignment", rows_of_columns, shape[1]);
        write("cost", costs, shape[0]);
        write("count", counts, 1);
        write("total", totals, 1);
        totals_.problems += tables.size();
        if (setup_.method != Method::greedy) check_precision(costs);
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    Totals totals_;

private:
    /// Prices grow to the size of the largest assigned cost, and then round away the differences between the others.
    void check_precision(const std::vector<double>& chosen) const {
        const auto huge =
            std::ranges::find_if(chosen, [&](double cost) { return std::abs(cost) > 1e12 * typical_cost_; });
        if (huge == chosen.end()) return;
        sink_.stop_unless_accepted(
            {Check::precision, setup_.source().place.key,
             fmt::format("a cost of {:.3g} had to be assigned, and next to it float64 cannot resolve costs near {:.3g}",
                         *huge, typical_cost_),
             fmt::format("Write {}inf for a forbidden tuple.", setup_.sign > 0 ? "" : "-")});
    }

    ImageLayout image_;
    double typical_cost_;
};

/// The optimal and the greedy method. A resumed run repeats the problems that were under way.
class DirectSolver : public AssignmentSolver {
public:
    using AssignmentSolver::AssignmentSolver;

    void visit(Archive& state) override { state(totals_); }
    [[nodiscard]] bool is_finished() const override { return totals_.problems == setup_.problems; }

    // The batch size must not depend on timing, because it affects a GPU's choice among equal optima.
    void advance(Budget& budget) override {
        const std::size_t entries = std::max<std::size_t>(setup_.entry_count() / setup_.problems, 1),
                          wanted = divide_up<std::size_t>(target_.is_gpu() ? 1U << 24U : cpu::thread_count() << 19U,
                                                          entries);
        solve(items_that_fit(target_, std::min(wanted, setup_.problems - totals_.problems), 32 * entries), budget);
    }

    [[nodiscard]] Progress progress() const override {
        return {static_cast<double>(totals_.problems) / static_cast<double>(setup_.problems),
                setup_.is_batch ? fmt::format("{} of {} problems", totals_.problems, setup_.problems)
                                : fmt::format("{} rows are free", free_rows_)};
    }

    void finish(bool is_complete) override {
        if (!is_complete) return;
        if (target_.is_gpu())
            sink_.note(fmt::format("the device settled {} rows, and the host the other {}", totals_.from_device,
                                   totals_.tuples - totals_.from_device));
        if (totals_.short_problems == 0) return;
        sink_.warn(fmt::format(
            "{}fewer than {} tuples {}, because forbidden tuples leave some indices unassigned",
            setup_.is_batch ? fmt::format("in {} of {} problems ", totals_.short_problems, setup_.problems) : "",
            std::ranges::min(setup_.shape), setup_.method == Method::greedy ? "were made" : "are possible"));
    }

private:
    void record_free_rows(std::size_t count) {
        free_rows_ = count;
        if (!setup_.is_batch) sink_.append("free_rows", reports_++, std::vector{static_cast<std::int64_t>(count)});
    }

    void solve(std::size_t count, const Budget& budget) {
        const ProgressCallback callback =
                                   [&](std::size_t free_rows) {
                                       record_free_rows(free_rows);
                                       budget.poll();
                                   },
                               inner_callback = count == 1 ? callback : ProgressCallback();
        const auto for_each = [&](const std::function<void(std::size_t)>& work) {
            cpu::parallel_for(count, count * count_of(setup_.shape),
                              [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
                                  for (std::size_t k = begin; k < end; ++k) work(k);
                              });
        };
        Tables tables(count);
        std::vector<Instance> instances(count);
        for_each([&](std::size_t k) {
            instances[k] = {(tables[k] = setup_.table(totals_.problems + k)).get(), setup_.cost_limit()};
        });
        write_images(tables);
        callback(count * setup_.shape[0]);

        std::vector<Solution> solutions(count);
        if (setup_.method == Method::greedy) {
            std::vector<Selection> begun(count);
            on_devices(
                count, callback, [&](Team::Part part, const Target& target, const ProgressCallback& on_progress) {
                    const std::vector<Instance> own(instances.data() + part.first, instances.data() + part.end());
                    std::ranges::move(choose_greedily_on_device(own, target, on_progress), begun.data() + part.first);
                });
            for_each([&](std::size_t k) {
                solutions[k] = {begun[k],
                                begun[k].size() - static_cast<std::size_t>(std::ranges::count(begun[k], no_entry))};
                choose_greedily(instances[k], solutions[k].chosen, inner_callback);
            });
        } else {
            std::vector<std::vector<Subproblem>> parts(count);
            for_each([&](std::size_t k) { parts[k] = subproblems_of(instances[k], inner_callback); });
            on_devices(
                count, callback, [&](Team::Part share, const Target& target, const ProgressCallback& on_progress) {
                    std::vector<Subproblem*> all;
                    for (auto& own : std::span(parts).subspan(share.first, share.count))
                        std::ranges::transform(own, std::back_inserter(all), [](Subproblem& part) { return &part; });
                    run_auction_on_device(all, target, on_progress);
                });
            for_each([&](std::size_t k) { solutions[k] = choose_optimally(instances[k], parts[k], inner_callback); });
        }
        write_solutions(tables, solutions);
        record_free_rows(static_cast<std::size_t>(std::ranges::count(solutions[0].chosen, no_entry)));
    }

    /// Problems are split evenly and not scheduled dynamically, because the choice among equal optima depends on which
    /// problems share an auction.
    void on_devices(std::size_t problems, const ProgressCallback& on_progress,
                    const std::function<void(Team::Part, const Target&, const ProgressCallback&)>& work) const {
        if (target_.is_cpu()) return;
        const Team team(target_, problems);
        team.each([&](std::size_t m) {
            work(team.part_of(problems, m), team[m], m == 0 ? on_progress : ProgressCallback());
        });
    }

    std::size_t free_rows_ = setup_.shape[0], reports_ = 0;
};

/// For a matrix without rows or without columns, as in a scan with no tracks or no detections.
class EmptySolver : public AssignmentSolver {
public:
    using AssignmentSolver::AssignmentSolver;

    void start() override {
        AssignmentSolver::start();
        sink_.commit("cost_image", 1);
        write_solutions({nullptr}, {{Selection(setup_.shape[0], no_entry)}});
    }

    void visit(Archive& /*state*/) override {}
    [[nodiscard]] bool is_finished() const override { return true; }
    void advance(Budget& /*budget*/) override {}
    [[nodiscard]] Progress progress() const override { return {1, "nothing to assign"}; }
};

/// One subgradient iteration per call of `advance`. A resumed run repeats the iteration that was under way.
class LagrangianSolver : public AssignmentSolver {
public:
    using AssignmentSolver::AssignmentSolver;

    void start() override {
        AssignmentSolver::start();
        write_images(tables_);
        relaxation_.start();
    }

    void visit(Archive& state) override { state(relaxation_); }
    [[nodiscard]] bool is_finished() const override { return has_converged() || state_.iterations >= max_iterations_; }

    void advance(Budget& budget) override {
        relaxation_.iterate([&](std::size_t /*free_rows*/) { budget.poll(); });
        sink_.append("history", state_.iterations - 1,
                     std::vector{setup_.total_for(state_.bound), setup_.total_for(state_.best)});
    }

    [[nodiscard]] Progress progress() const override {
        return {static_cast<double>(state_.iterations) / static_cast<double>(max_iterations_),
                fmt::format("gap {:.3g}", gap())};
    }

    void finish(bool is_complete) override {
        if (!is_complete) return;
        write_solutions(tables_, {{relaxation_.best()}});
        sink_.publish("bound", std::vector{setup_.total_for(state_.bound)});
        sink_.publish("gap", std::vector{gap()});
        if (target_.is_gpu())
            sink_.note(relaxation_.is_on_device()
                           ? "the device minimised over the relaxed axes, and the host solved the 2-D problems"
                           : "the host did all the work: the device lacks float64, or the problem has no entries");
        if (has_converged()) return;
        const std::string text = fmt::format(
            "after {} iterations the gap is {:.4g}, above the tolerance; the total may still be optimal, because the "
            "Lagrangian bound need not be tight",
            state_.iterations, gap());
        gap_exceeds(0.01) ? sink_.warn(text) : sink_.note(text);
    }

private:
    [[nodiscard]] double gap() const { return state_.best - state_.bound; }
    [[nodiscard]] bool gap_exceeds(double fraction) const {
        return gap() > fraction * std::abs(setup_.total_for(state_.best));
    }
    [[nodiscard]] bool has_converged() const {
        return state_.is_stationary || !gap_exceeds(setup_.keys["gap_tolerance"].number());
    }

    Tables tables_{setup_.table(0)};
    LagrangianRelaxation relaxation_{{tables_[0].get(), setup_.cost_limit()}, target_};
    const LagrangianRelaxation::State& state_ = relaxation_.state;
    std::size_t max_iterations_ = setup_.keys["max_iterations"].count();
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink) {
    if (count_of(setup.shape) == 0) return std::make_unique<EmptySolver>(setup, target, sink);
    if (setup.method == Method::lagrangian) return std::make_unique<LagrangianSolver>(setup, target, sink);
    return std::make_unique<DirectSolver>(setup, target, sink);
}

}  // namespace orrery::assignment

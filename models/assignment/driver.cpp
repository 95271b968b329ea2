#include <fmt/format.h>

#include "compute/cpu/threads.hpp"
#include "models/assignment/lagrangian.hpp"
#include "models/assignment/setup.hpp"
#include "models/batches.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery::assignment {
namespace {

using Tables = std::vector<std::shared_ptr<const CostTable>>;

/// A run goes on from the start of the problem, or of the iteration, in which it was stopped.
class Driver {
public:
    Driver(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume)
        : setup_(setup),
          target_(target),
          sink_(sink),
          resume_(resume),
          image_(setup),
          typical_cost_(typical_cost(setup)) {
        if (resume != nullptr) tally_ = resume->get<Tally>("tally").at(0);
        for (const auto& [name, step, count] : {std::tuple{"image_row", image_.row_step, image_.rows},
                                                {"image_column", image_.column_step, image_.columns}}) {
            std::vector<double> middles(count);
            for (std::size_t k = 0; k < count; ++k) middles[k] = static_cast<double>(2 * k * step + step - 1) / 2;
            sink.publish(name, middles);
        }
        for (const auto& [name, labels] : setup.labels()) publish_labels(sink, name, labels);
    }

    bool run() {
        try {
            setup_.method == Method::lagrangian ? relax() : solve_all();
            return true;
        } catch (const Stopped&) {
            return false;
        }
    }

private:
    struct Stopped {};

    struct Tally {
        std::size_t problems = 0, tuples = 0, from_device = 0, short_problems = 0;
    };

    void heed_requests() {
        const auto checkpoint = [&] {
            Checkpoint state;
            state.put("tally", std::vector{tally_});
            if (relaxation_) relaxation_->save(state);
            return state;
        };
        if (!sink_.may_go_on(checkpoint)) throw Stopped();
    }

    /// A time limit counts from the first report of progress. A resumed run makes none before it has finished
    /// something, so that a chain of short runs ends.
    void on_progress(std::size_t free_rows) {
        if (!setup_.is_batch) sink_.append("free_rows", reports_++, std::vector{static_cast<std::int64_t>(free_rows)});
        if (resume_ == nullptr) sink_.progress(share_done(), fmt::format("{} rows are free", free_rows));
        heed_requests();
    }

    [[nodiscard]] double share_done() const {
        return static_cast<double>(tally_.problems) / static_cast<double>(setup_.problems);
    }

    void solve_all() {
        const std::size_t entries = std::max<std::size_t>(setup_.entry_count() / setup_.problems, 1);
        // The size of a device's turn must not vary with time, since its auction decides among equal optima.
        const std::size_t turn =
            divide_up<std::size_t>(target_.stream != nullptr ? 1U << 24U : cpu::thread_count() << 19U, entries);
        while (tally_.problems < setup_.problems) {
            heed_requests();
            make_to_fit(target_, std::min(turn, setup_.problems - tally_.problems), 32 * entries, 1,
                        [&](std::size_t count) { solve(count); });
            sink_.progress(share_done(), fmt::format("{} of {} problems", tally_.problems, setup_.problems));
        }
        if (target_.stream != nullptr)
            sink_.note(fmt::format("the device settled {} rows, and the host the other {}", tally_.from_device,
                                   tally_.tuples - tally_.from_device));
        if (tally_.short_problems == 0) return;
        sink_.warn(fmt::format(
            "{}fewer than {} tuples {}, as forbidden ones leave some indices without a partner",
            setup_.is_batch ? fmt::format("in {} of {} problems ", tally_.short_problems, setup_.problems) : "",
            std::ranges::min(setup_.shape), setup_.method == Method::greedy ? "were made" : "are possible"));
    }

    void solve(std::size_t count) {
        const ProgressCallback own_watch = [this](std::size_t free_rows) { on_progress(free_rows); },
                               inner_watch = count == 1 ? own_watch : ProgressCallback();
        const auto for_each = [&](const std::function<void(std::size_t)>& work) {
            cpu::parallel_for(count, count * count_of(setup_.shape),
                              [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
                                  for (std::size_t k = begin; k < end; ++k) work(k);
                              });
        };
        Tables tables(count);
        std::vector<Instance> instances(count);
        for_each([&](std::size_t k) {
            instances[k] = {(tables[k] = setup_.table(tally_.problems + k)).get(), setup_.cost_limit()};
        });
        write_images(tables);
        own_watch(count * setup_.shape[0]);

        std::vector<Solution> solutions(count);
        if (setup_.method == Method::greedy) {
            std::vector<Selection> begun(count);
            on_devices(
                count, own_watch, [&](Team::Part part, const Target& target, const ProgressCallback& on_progress) {
                    const std::vector<Instance> own(instances.data() + part.first, instances.data() + part.end());
                    std::ranges::move(choose_greedily_on_device(own, target, on_progress), begun.data() + part.first);
                });
            for_each([&](std::size_t k) {
                solutions[k] = {begun[k],
                                begun[k].size() - static_cast<std::size_t>(std::ranges::count(begun[k], no_entry))};
                choose_greedily(instances[k], solutions[k].chosen, inner_watch);
            });
        } else {
            std::vector<std::vector<Subproblem>> parts(count);
            for_each([&](std::size_t k) { parts[k] = subproblems_of(instances[k], inner_watch); });
            on_devices(
                count, own_watch, [&](Team::Part share, const Target& target, const ProgressCallback& on_progress) {
                    std::vector<Subproblem*> all;
                    for (auto& own : std::span(parts).subspan(share.first, share.count))
                        std::ranges::transform(own, std::back_inserter(all), [](Subproblem& part) { return &part; });
                    run_auction_on_device(all, target, on_progress);
                });
            for_each([&](std::size_t k) { solutions[k] = choose_optimally(instances[k], parts[k], inner_watch); });
        }
        write_solutions(tables, solutions);
    }

    /// Shares are even, and not drawn from a queue, since an auction decides among equal optima by what it holds.
    void on_devices(std::size_t problems, const ProgressCallback& on_progress,
                    const std::function<void(Team::Part, const Target&, const ProgressCallback&)>& work) const {
        if (target_.stream == nullptr) return;
        const Team team(target_, problems);
        team.each([&](std::size_t m) {
            work(team.part_of(problems, m), team[m], m == 0 ? on_progress : ProgressCallback());
        });
    }

    void write_images(const Tables& tables) {
        for (std::size_t k = 0; k < tables.size() && tally_.problems + k < image_.problems; ++k)
            sink_.append("cost_image", tally_.problems + k, image_of(*tables[k], image_, setup_.sign));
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
            tally_.tuples += count;
            tally_.from_device += solutions[k].from_device;
            tally_.short_problems += setup_.unassigned.empty() && count < std::ranges::min(shape) ? 1 : 0;
        }
        const auto write = [&](const char* name, const auto& values, std::size_t entries) {
            sink_.write(name, tally_.problems * (values.size() / tables.size()), std::as_bytes(std::span(values)));
            sink_.commit(name, setup_.is_batch ? tally_.problems + tables.size() : entries);
        };
        write("assignment", partners, shape[0]);
        if (shape.size() == 2) write("column_assignment", rows_of_columns, shape[1]);
        write("cost", costs, shape[0]);
        write("count", counts, 1);
        write("total", totals, 1);
        if (!setup_.is_batch && !relaxation_)
            sink_.append("free_rows", reports_, std::vector{static_cast<std::int64_t>(shape[0]) - counts[0]});
        tally_.problems += tables.size();
        if (setup_.method != Method::greedy) check_precision(costs);
    }

    /// Prices take the size of the largest cost that is chosen, and then round away the differences of the others.
    void check_precision(const std::vector<double>& chosen) const {
        const auto huge =
            std::ranges::find_if(chosen, [&](double cost) { return std::abs(cost) > 1e12 * typical_cost_; });
        if (huge == chosen.end()) return;
        sink_.stop_unless_accepted(
            {Check::precision, setup_.source().place.key,
             fmt::format("a cost of {:.3g} had to be chosen, beside which float64 cannot rank those near {:.3g}", *huge,
                         typical_cost_),
             fmt::format("Write {}inf for a forbidden tuple.", setup_.sign > 0 ? "" : "-")});
    }

    void relax() {
        const Tables tables{setup_.table(0)};
        write_images(tables);
        const LagrangianRelaxation::State& state =
            relaxation_.emplace(Instance{tables[0].get(), setup_.cost_limit()}, target_, resume_).state;
        const std::size_t most = setup_.keys["max_iterations"].count();
        const auto gap = [&] { return state.best - state.bound; };
        const auto is_close = [&] {
            return gap() <= setup_.keys["gap_tolerance"].number() * std::abs(setup_.total_for(state.best));
        };
        while (state.iterations < most && !state.is_stationary && !is_close()) {
            heed_requests();
            relaxation_->iterate([this](std::size_t /*free_rows*/) { heed_requests(); });
            sink_.append("history", state.iterations - 1,
                         std::vector{setup_.total_for(state.bound), setup_.total_for(state.best)});
            sink_.progress(static_cast<double>(state.iterations) / static_cast<double>(most),
                           fmt::format("gap {:.3g}", gap()));
        }
        write_solutions(tables, {{relaxation_->best()}});
        sink_.publish("bound", std::vector{setup_.total_for(state.bound)});
        sink_.publish("gap", std::vector{gap()});
        if (relaxation_->is_on_device()) {
            sink_.note("the device made the minimising passes, and the host solved the problems of two axes");
        } else if (target_.stream != nullptr) {
            sink_.credit_cpu();
            sink_.note(
                "ran on cpu: the device lacks float64, or the problem gives it no entries or too many for one thread");
        }
        if (is_close() || state.is_stationary) return;
        const std::string text = fmt::format(
            "after {} iterations the gap is {:.4g}, above the tolerance; the total may still be the optimum, since a "
            "bound need not reach it",
            state.iterations, gap());
        gap() > 0.01 * std::abs(setup_.total_for(state.best)) ? sink_.warn(text) : sink_.note(text);
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    const Checkpoint* resume_;
    ImageLayout image_;
    double typical_cost_;
    Tally tally_;
    std::size_t reports_ = 0;
    std::optional<LagrangianRelaxation> relaxation_;
};

}  // namespace

bool drive(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume) {
    return Driver(setup, target, sink, resume).run();
}

}  // namespace orrery::assignment

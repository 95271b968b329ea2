#include "app/study/sweep/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/analysis/analysis.hpp"
#include "app/run/plan.hpp"
#include "app/study/run_pool.hpp"
#include "app/study/sweep/continuation.hpp"
#include "app/study/sweep/shard.hpp"
#include "app/study/sweep/sweep_axis.hpp"
#include "app/study/sweep/sweep_result.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

class Sweep : public Study {
public:
    Sweep(const Project& project, const Setting& keys)
        : together_(keys["together"].flag()), collect_(keys["collect"]), shard_(shard_in(project.tree, project.path)) {
        constexpr double max_points = 1e6;
        if (keys["axis"].items.empty())
            keys["axis"].refuse("the sweep has no axis", "Add a [[study.axis]] with a `key` and its `values`.");
        std::vector<std::string> paths;
        double count = 1;
        for (const Setting& item : keys["axis"].items) {
            const std::size_t length = axes_.emplace_back(project, item, paths).values.size();
            if (together_ && length != axes_[0].values.size())
                item.refuse(fmt::format("`{}` has {} values, and `{}` has {}", paths.back(), length, paths[0],
                                        axes_[0].values.size()),
                            "Axes that go `together` must be equally long.");
            if (together_ && !shape_.empty()) continue;
            shape_.push_back(length);
            if (count *= static_cast<double>(length); count > max_points)
                item.refuse("the sweep has more than a million points", "Use fewer values, or several sweeps.");
        }
        if (collect_.given && collect_.items.empty())
            collect_.refuse("this names no dataset", "Name one, or remove it.");
        for (const Setting& name : collect_.items) names_.push_back(name.text());
        if (!keys["continue"].flag()) return;
        if (shape_.size() > 1)
            keys["continue"].refuse("a continued sweep has one axis", "Remove the others, or set `together`.");
        if (shard_)
            keys["continue"].refuse("the points of a continued sweep run one after another",
                                    "Do not divide it into shards.");
        continued_.emplace(project, keys["continue"]);
        if (collect_.given) std::ranges::copy(continued_->datasets(), std::back_inserter(names_));
    }

    [[nodiscard]] std::size_t points() const override { return count_of(shape_); }

    [[nodiscard]] std::string description() const override {
        const std::string all = fmt::format("a sweep of {} point{}", points(), points() == 1 ? "" : "s");
        return shard_ ? fmt::format("shard {} of {} of {}", shard_->index, shard_->count, all) : all;
    }

    [[nodiscard]] std::vector<Dataset> datasets(const Project& project) const override {
        std::vector<Dataset> axes;
        for (const SweepAxis& axis : axes_)
            axes.push_back({.name = study_axis(axes.size()), .shape = {axis.values.size()}, .units = axis.units});
        SweepLayout layout(axes, together_, shard_ ? std::optional(own_points()) : std::nullopt);
        const std::vector<Dataset> sampled = sampled_datasets(project);
        std::vector<std::string> known;
        for (const Dataset& dataset : sampled) {
            if (std::ranges::count(known, dataset.name) == 0) known.push_back(dataset.name);
        }
        for (const Setting& name : collect_.items) {
            if (std::ranges::count(known, name.text()) == 0)
                name.refuse(fmt::format("the run has no dataset `{}`", abridged(name.text())),
                            suggestion(name.text(), known) + "Its datasets are: " + joined(known) + ".");
        }
        try {
            layout.widen(collected(sampled, names_));
        } catch (const InputError& error) {
            throw error.at(collect_.place);
        }
        return layout.stored();
    }

    void run(const Project& project, StudySink& sink, RunLoop& loop) const override {
        std::map<std::string, Array> constants;
        for (std::size_t k = 0; k < axes_.size(); ++k)
            constants[study_axis(k)] = Array({axes_[k].numbers.size()}, axes_[k].numbers);
        if (shard_) constants[study_point] = shard_->points_among(points());
        SweepResult result(sink, std::move(constants));
        const std::vector<std::size_t> missing = result.missing();

        std::size_t tried = own_points() - missing.size(), failed = 0, warnings_left = max_warnings;
        std::map<std::size_t, Fix> fixes;
        const auto advance = [&] {
            sink.progress(static_cast<double>(tried) / static_cast<double>(std::max<std::size_t>(own_points(), 1)),
                          fmt::format("{} of {} points", tried, own_points()));
        };
        const auto take = [&](std::size_t job, Evaluation made) {
            const std::vector<std::string> notes = made.attributes.notes;
            sink.record(made.accepted, label(whole_index(missing[job])) + ": ");
            if (const Fix fix = made.reason ? made.reason->fix() : Fix(); !fix.empty() && !changes_an_axis(fix))
                fixes.emplace(job, fix);
            const std::string error = result.store(missing[job], std::move(made));
            failed += error.empty() ? 0 : 1;
            for (const std::string& warning : warnings_of(error, notes)) {
                if (warnings_left == 0) break;
                sink.warn(label(whole_index(missing[job])) + warning);
                if (--warnings_left == 0) sink.note("further warnings from points are omitted");
            }
            ++tried;
            advance();
        };
        advance();
        RunPool pool(project, sink, loop, [](Archive& /*state*/) {});
        pool.on_poll = [&] { result.flush_done_if_due(); };
        std::exception_ptr interruption;
        try {
            if (!continued_)
                pool.run({missing.size(), [&](std::size_t job) { return changes_at(whole_index(missing[job])); },
                          names_, take});
            for (std::size_t job = 0; continued_ && job < missing.size(); ++job) {
                Value::Table changes = changes_at(missing[job]);
                const InMemoryArrays state = state_before(missing[job], project, result, changes);
                pool.run({1, [&](std::size_t) { return changes; }, names_,
                          [&](std::size_t, Evaluation made) { take(job, std::move(made)); }, state});
            }
        } catch (const Interrupted&) {
            interruption = std::current_exception();
        }
        result.flush_done();
        pool.report();
        if (interruption && tried < own_points()) std::rethrow_exception(interruption);
        result.trim();
        if (failed == 0) return;
        throw ProjectError(
            {failure_of_points(failed, own_points()), "", {}, fixes.empty() ? Fix() : fixes.rbegin()->second});
    }

private:
    static constexpr std::size_t max_warnings = 20;

    static std::vector<std::string> warnings_of(const std::string& error, const std::vector<std::string>& notes) {
        if (!error.empty()) return {" failed: " + error};
        std::vector<std::string> warnings;
        for (const std::string& note : notes) {
            if (note.starts_with(warning_prefix)) warnings.push_back(": " + note.substr(warning_prefix.size()));
        }
        return warnings;
    }

    /// That of the nearest earlier point that is done. It is read from the result, so a resumed sweep has it too.
    InMemoryArrays state_before(std::size_t point, const Project& project, SweepResult& result,
                                Value::Table& changes) const {
        while (point-- > 0) {
            if (const auto arrays = result.arrays_of(point); !arrays.empty())
                return continued_->start_from(project, changes_at(point), arrays, changes);
        }
        return {};
    }

    [[nodiscard]] bool changes_an_axis(const Fix& fix) const {
        return std::ranges::any_of(fix, [&](const Edit& edit) {
            return std::ranges::any_of(
                axes_, [&](const SweepAxis& axis) { return (axis.path + ".").starts_with(edit.key + "."); });
        });
    }

    [[nodiscard]] std::size_t own_points() const { return shard_ ? shard_->share_of(points()) : points(); }
    [[nodiscard]] std::size_t whole_index(std::size_t own) const { return shard_ ? shard_->point(own) : own; }

    [[nodiscard]] Value::Table changes_at(std::size_t point) const {
        const std::vector<std::size_t> indices = indices_of(point, shape_);
        Value::Table changes;
        for (std::size_t k = 0; k < axes_.size(); ++k)
            changes.push_back({axes_[k].path, axes_[k].values[indices[together_ ? 0 : k]]});
        return changes;
    }

    [[nodiscard]] std::string label(std::size_t point) const {
        std::vector<std::string> parts;
        for (const auto& [path, value] : changes_at(point)) parts.push_back(path + " = " + abridged(to_toml(value)));
        return fmt::format("point {} ({})", point, joined(parts));
    }

    /// The datasets of a few points spread over the sweep, so that the result rarely needs a new layout. If none of
    /// these points is valid, the sweep is rejected.
    [[nodiscard]] std::vector<Dataset> sampled_datasets(const Project& project) const {
        const std::size_t samples = std::min<std::size_t>(points(), 12);
        std::vector<Dataset> all;
        std::exception_ptr first_refusal;
        for (std::size_t k = 0; k < samples; ++k) {
            try {
                const Project point =
                    project.varied(changes_at(k * (points() - 1) / std::max<std::size_t>(samples - 1, 1)));
                const Demand demand = point.problem->demand(point.compute.precision);
                require_memory(demand.cpu_bytes, demand);
                std::ranges::move(all_datasets(point, *point.problem), std::back_inserter(all));
            } catch (const InputError&) {
                if (!first_refusal) first_refusal = std::current_exception();
            }
        }
        if (all.empty()) std::rethrow_exception(first_refusal);
        return all;
    }

    std::vector<SweepAxis> axes_;
    Shape shape_;
    bool together_;
    Setting collect_;
    std::vector<std::string> names_;
    std::optional<Shard> shard_;
    std::optional<ContinuedStart> continued_;
};

}  // namespace

std::shared_ptr<const Study> read_sweep(const Project& project, const Setting& keys) {
    return std::make_shared<const Sweep>(project, keys);
}

}  // namespace orrery

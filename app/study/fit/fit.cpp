#include "app/study/fit/fit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/analysis/analysis.hpp"
#include "app/results/memory_result.hpp"
#include "app/study/fit/fitting.hpp"

namespace orrery {
namespace {

class Fit : public Study {
public:
    explicit Fit(FitSettings settings) : settings_(std::move(settings)) {}

    [[nodiscard]] std::string description() const override {
        return fmt::format("a fit of {} key{} to {} values", settings_.keys.size(),
                           settings_.keys.size() == 1 ? "" : "s", settings_.comparison.target.size());
    }

    [[nodiscard]] std::vector<Dataset> datasets(const Project& project) const override {
        // A run that is stopped before its first step has already published the axes that are known in advance.
        const std::string& against = settings_.comparison.against;
        Project start = project.varied(changes_for(settings_.keys, starts_of(settings_.keys)));
        start.compute.backend = "cpu";
        start.compute.device.reset();
        if (!against.empty() &&
            std::ranges::count(start.problem->demand(start.compute.precision).backends, "cpu") > 0) {
            const std::atomic<bool> stop = true;
            MemoryResult early;
            run_project(start, {.stop = &stop}, {&early});
            const Dataset& axis = dataset_named(early.datasets(), against);
            if (!axis.open_ended && early.entries(against) == axis.shape[0])
                settings_.comparison.refuse_positions_outside(early[against]);
        }
        return settings_.datasets();
    }

    void run(const Project& project, StudySink& sink, RunLoop& loop) const override {
        run_fit(project, settings_, sink, loop);
    }

private:
    FitSettings settings_;
};

}  // namespace

std::shared_ptr<const Study> read_fit(const Project& project, const Setting& keys) {
    if (keys["vary"].items.empty())
        keys["vary"].refuse("the fit has nothing to vary", "Add a [[study.vary]] with a `key`.");
    std::vector<FittedKey> varied;
    std::vector<std::string> paths;
    for (const Setting& item : keys["vary"].items) varied.emplace_back(project, item, paths);
    const Project first = project.varied(changes_for(varied, starts_of(varied)));
    const std::vector<Dataset> datasets = all_datasets(first, *first.problem);
    FitSettings settings{std::move(varied), Comparison(project, keys, datasets)};

    const Comparison& comparison = settings.comparison;
    const std::size_t unknowns = settings.keys.size() + (comparison.scale ? 0 : 1) + (comparison.offset ? 0 : 1);
    if (comparison.target.size() < unknowns)
        keys["target"].refuse(fmt::format("{} values cannot determine {} unknowns", comparison.target.size(), unknowns),
                              "Use more of the target, or vary fewer keys.");
    for (const Dataset& own : settings.datasets()) {
        if (has_dataset(datasets, own.name))
            keys.refuse(fmt::format("the name `{}` is reserved in a fit", own.name), "Rename that result.");
    }
    return std::make_shared<const Fit>(std::move(settings));
}

}  // namespace orrery

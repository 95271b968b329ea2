#include "app/study/fit/fit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/results/memory_result.hpp"
#include "app/study/fit/fitting.hpp"

namespace orrery {
namespace {

class Fit : public Study {
public:
    explicit Fit(FitTerms terms) : terms_(std::move(terms)) {}

    [[nodiscard]] std::string description() const override {
        return fmt::format("a fit of {} key{} to {} values", terms_.keys.size(), terms_.keys.size() == 1 ? "" : "s",
                           terms_.comparison.target.size());
    }

    [[nodiscard]] std::vector<Dataset> datasets(const Project& project) const override {
        // A run that is stopped before it starts has published the axes that are known beforehand.
        const std::string& against = terms_.comparison.against;
        Project start = project.varied(changes_for(terms_.keys, starts_of(terms_.keys)));
        start.compute.backend = "cpu";
        start.compute.device.reset();
        if (!against.empty() &&
            std::ranges::count(start.problem->demand(start.compute.precision).backends, "cpu") > 0) {
            const std::atomic<bool> stop = true;
            MemoryResult early;
            run_project(start, {.stop = &stop}, {&early});
            const Dataset& axis = dataset_named(early.datasets(), against);
            if (!axis.open_ended && early.entries(against) == axis.shape[0])
                terms_.comparison.refuse_positions_outside(early[against]);
        }
        return terms_.datasets();
    }

    bool conduct(const Project& project, StudySink& sink, const Checkpoint* resume) const override {
        return conduct_fit(project, terms_, sink, resume);
    }

private:
    FitTerms terms_;
};

}  // namespace

std::shared_ptr<const Study> read_fit(const Project& project, const Setting& keys) {
    if (keys["vary"].items.empty())
        keys["vary"].refuse("the fit has nothing to vary", "Add a [[study.vary]] with a `key`.");
    std::vector<FittedKey> varied;
    std::vector<std::string> paths;
    for (const Setting& item : keys["vary"].items) varied.emplace_back(project, item, paths);
    const std::vector<Dataset> datasets =
        project.varied(changes_for(varied, starts_of(varied))).problem->datasets(project.compute.precision);
    FitTerms terms{std::move(varied), Comparison(project, keys, datasets)};

    const Comparison& comparison = terms.comparison;
    const std::size_t unknowns = terms.keys.size() + (comparison.scale ? 0 : 1) + (comparison.offset ? 0 : 1);
    if (comparison.target.size() < unknowns)
        keys["target"].refuse(fmt::format("{} values cannot determine {} unknowns", comparison.target.size(), unknowns),
                              "Use more of the target, or vary less.");
    for (const Dataset& own : terms.datasets()) {
        if (has_dataset(datasets, own.name))
            keys.refuse(fmt::format("a fit needs the name `{}` for itself", own.name), "Rename that result.");
    }
    return std::make_shared<const Fit>(std::move(terms));
}

}  // namespace orrery

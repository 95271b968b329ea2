#include "app/study/fit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/study/fit_curves.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// One fit, from its first run to its last. The unknowns are the keys, and then the free parts of the gain.
class Fitting {
public:
    Fitting(const Project& project, const FitTerms& terms, StudySink& sink, const Checkpoint* resume)
        : terms_(terms),
          comparison_(terms.comparison),
          sink_(sink),
          curves_(project, terms, sink, resume),
          is_single_(project.compute.precision == Precision::float32) {}

    void run() {
        const Minimum minimum = minimise(problem());
        const Evaluation best = curves_.whole_run(minimum.values);
        std::vector<Dataset> datasets = terms_.datasets();
        for (const Dataset& dataset : best.datasets) datasets.push_back(dataset);
        // Without `sigma`, the scatter about the model stands for the uncertainty.
        const auto freedom = static_cast<double>(minimum.residuals - minimum.values.size());
        const double variance = !comparison_.sigma.empty() ? 1 : (freedom > 0 ? minimum.cost / freedom : std::nan(""));
        const std::size_t n = terms_.keys.size();
        Numbers covariance, errors;
        for (std::size_t j = 0; j < n * n; ++j) {
            const double entry = minimum.covariance[j / n * minimum.values.size() + j % n];
            covariance.push_back(std::isinf(entry) ? entry : variance * entry);
            if (j / n == j % n) errors.push_back(std::sqrt(covariance.back()));
        }
        sink_.lay_out(datasets, [&](const ReadValues&) {
            publish(minimum.values);
            sink_.publish("fit_errors", errors);
            sink_.publish("fit_covariance", covariance, n);
            for (const auto& [name, array] : best.arrays) {
                if (array.size() > 0) sink_.write(name, 0, array.bytes);
                sink_.commit(name, array.shape[0]);
            }
        });
        report(minimum, errors, best);
    }

private:
    LeastSquares problem() {
        LeastSquares problem{.relative_step = is_single_ ? 3e-3 : 1e-4, .tolerance = is_single_ ? 1e-6 : 1e-10};
        for (const FittedKey& key : terms_.keys) problem.unknowns.push_back(key.unknown);
        const Gain gain = comparison_.best_gain(curves_.at({starts_of(terms_.keys)})[0]);
        if (!comparison_.scale) problem.unknowns.push_back({.start = gain.scale, .size = std::abs(gain.scale)});
        if (!comparison_.offset)
            problem.unknowns.push_back({.start = gain.offset, .size = comparison_.size_of_offset()});
        problem.residuals = [this](const std::vector<Numbers>& guesses) {
            std::vector<Numbers> all = curves_.at(guesses);
            for (std::size_t k = 0; k < all.size(); ++k) all[k] = comparison_.residuals(all[k], gain_in(guesses[k]));
            return all;
        };
        problem.improved = [this](const Numbers& guess, double cost) {
            costs_.push_back(cost);
            publish(guess);
            // Nothing tells how many steps are left; ten is usual.
            const auto steps = static_cast<double>(costs_.size());
            sink_.progress(steps / (steps + 5), fmt::format("step {}, cost {:.4g}", costs_.size() - 1, cost));
        };
        return problem;
    }

    [[nodiscard]] Gain gain_in(const Numbers& guess) const {
        return {comparison_.scale ? *comparison_.scale : guess[terms_.keys.size()],
                comparison_.offset.value_or(guess.back())};
    }

    void publish(const Numbers& guess) {
        const Gain gain = gain_in(guess);
        Numbers values = guess;
        values.resize(terms_.keys.size());
        sink_.publish("fit_axis", comparison_.positions);
        sink_.publish("fit_target", comparison_.target);
        sink_.publish("fit_model", comparison_.as_measured(curves_.at({guess})[0], gain));
        sink_.publish("fit_values", values);
        sink_.publish("fit_scale", Numbers{gain.scale});
        sink_.publish("fit_offset", Numbers{gain.offset});
        sink_.publish("fit_cost", costs_);
    }

    void report(const Minimum& minimum, const Numbers& errors, const Evaluation& best) {
        for (const std::string& note : best.attributes.notes) {
            if (note.starts_with(warning_prefix)) sink_.note(note);
        }
        curves_.report();
        const std::string when =
            fmt::format("after {} steps, at a cost of {:.4g}: {}", costs_.size() - 1, minimum.cost, minimum.reason);
        if (minimum.has_converged) {
            sink_.note("the fit converged " + when);
        } else {
            sink_.warn("the fit stopped short of converging " + when);
        }
        for (std::size_t k = 0; k < terms_.keys.size(); ++k) {
            const auto& [path, units, unknown] = terms_.keys[k];
            const double value = minimum.values[k];
            sink_.note(fmt::format("{} = {:.7g} ± {:.2g}{}", path, value, errors[k], units == "1" ? "" : " " + units));
            if (std::isinf(errors[k])) sink_.warn(fmt::format("the target does not determine {}", path));
            if (std::min(value - unknown.least, unknown.most - value) <
                1e-5 * std::min(unknown.size, unknown.most - unknown.least))
                sink_.warn(fmt::format("{} has stopped at a bound, where its error means little", path));
        }
    }

    const FitTerms& terms_;
    const Comparison& comparison_;
    StudySink& sink_;
    FitCurves curves_;
    bool is_single_;
    Numbers costs_;
};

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
        try {
            sink.progress(0, "the first run");
            Fitting(project, terms_, sink, resume).run();
            return true;
        } catch (const FitCurves::Stopped&) {
            return false;
        }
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

#include "app/study/fit/fitting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/study/fit/finite_differences.hpp"
#include "app/study/fit/fit_curves.hpp"
#include "app/study/fit/fit_quality.hpp"
#include "app/study/fit/start_sampler.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// The unknowns are the keys, followed by the free parts of the gain.
class Fitting {
public:
    Fitting(const Project& project, const FitSettings& settings, StudySink& sink, RunLoop& loop)
        : project_(project),
          settings_(settings),
          comparison_(settings.comparison),
          sink_(sink),
          curves_(project, settings, sink, loop) {}

    void run() {
        best_ = minimise(problem_from(with_gain(starts_of(settings_.keys))));
        if (!is_final()) search_other_starts();
        const Evaluation whole = curves_.full_run(best_.values);
        const FitQuality quality = fit_quality();
        const std::size_t n = settings_.keys.size();
        Numbers covariance, errors;
        for (std::size_t j = 0; j < n * n; ++j) {
            const double entry = best_.covariance[j / n * best_.values.size() + j % n];
            covariance.push_back(std::isinf(entry) ? entry : quality.variance * entry);
            if (j / n == j % n) errors.push_back(std::sqrt(covariance.back()));
        }
        store_best_run(sink_, whole, settings_.datasets(), [&] {
            publish(best_.values);
            sink_.publish("fit_reduced_chi2", Numbers{quality.reduced_chi2});
            sink_.publish("fit_errors", errors);
            sink_.publish("fit_covariance", covariance, n);
        });
        curves_.report();
        check_convergence(quality);
        report(quality, errors);
    }

private:
    /// Appends to the key values the free parts of the gain, estimated from their curve.
    Numbers with_gain(Numbers guess) {
        const Numbers curve = curves_.at({guess})[0];
        const Gain gain = curve.empty() ? Gain() : comparison_.best_gain(curve);
        if (!comparison_.scale) guess.push_back(gain.scale);
        if (!comparison_.offset) guess.push_back(gain.offset);
        return guess;
    }

    std::vector<Numbers> residuals_at(const std::vector<Numbers>& guesses) {
        std::vector<Numbers> all = curves_.at(guesses);
        for (std::size_t k = 0; k < all.size(); ++k) all[k] = comparison_.residuals(all[k], gain_in(guesses[k]));
        return all;
    }

    LeastSquares problem_from(const Numbers& start) {
        const bool is_single = project_.compute.precision == Precision::float32;
        LeastSquares problem{.relative_step = is_single ? 3e-3 : 1e-4,
                             .tolerance = is_single ? 1e-6 : 1e-10,
                             .negligible = negligible_cost(comparison_)};
        for (const FittedKey& key : settings_.keys) problem.unknowns.push_back(key.unknown);
        if (!comparison_.scale) problem.unknowns.push_back({.size = std::abs(gain_in(start).scale)});
        if (!comparison_.offset) problem.unknowns.push_back({.size = comparison_.size_of_offset()});
        for (std::size_t k = 0; k < start.size(); ++k) problem.unknowns[k].start = start[k];
        problem.residuals = [this](const std::vector<Numbers>& guesses) { return residuals_at(guesses); };
        problem.improved = [this](const Numbers& guess, double cost) {
            if (!costs_.empty() && cost >= costs_.back()) return;
            costs_.push_back(cost);
            publish(guess);
            show_progress(fmt::format("step {}, cost {:.4g}", costs_.size() - 1, cost));
        };
        return problem;
    }

    /// The number of iterations is unknown; ten is typical.
    void show_progress(const std::string& activity) {
        ++turns_;
        sink_.progress(turns_ / (turns_ + 5), activity);
    }

    FitQuality fit_quality() { return {comparison_, residuals_at({best_.values})[0], best_.values.size()}; }
    bool is_final() { return best_.has_converged && fit_quality().is_final; }

    /// Multi-start search: samples the bounds ever more finely, and descends from the lowest local minima of each
    /// round.
    void search_other_starts() {
        std::vector<Unknown> unknowns;
        for (const FittedKey& key : settings_.keys) unknowns.push_back(key.unknown);
        StartSampler sampler(unknowns);
        sampler.mark(best_.values);
        const double first_cost = best_.cost;
        for (auto points = sampler.next_points(); !points.empty() && !is_final(); points = sampler.next_points()) {
            show_progress(fmt::format("sampling {} points", sampler.size() + points.size()));
            sampler.add_costs(costs_at(points));
            for (std::size_t turn = 0; turn < 2 + unknowns.size() && !is_final(); ++turn) {
                if (const auto start = sampler.take_start()) sampler.mark(try_start(*start));
            }
        }
        sink_.note(fmt::format(
            "the fit sampled {} other points{}, and restarted from {}: {}", sampler.size(),
            failures_.empty() ? "" : fmt::format(", at {} of which the run failed", failures_.size()), others_.size(),
            best_.cost < first_cost ? fmt::format("`start` itself led only to a cost of {:.4g}", first_cost)
                                    : "none led to a lower cost than `start`"));
    }

    /// In batches, since all the curves might not fit in memory.
    Numbers costs_at(const std::vector<Numbers>& points) {
        const auto at_once = std::max<std::ptrdiff_t>(1, 8'000'000 / std::ssize(comparison_.target));
        Numbers costs;
        for (auto first = points.begin(); first != points.end();) {
            const auto end = first + std::min(at_once, points.end() - first);
            for (const Numbers& curve : curves_.at({first, end})) {
                const Numbers residuals =
                    curve.empty() ? curve : comparison_.residuals(curve, comparison_.best_gain(curve));
                costs.push_back(residuals.empty() ? HUGE_VAL : sum_of_squares(residuals));
                if (residuals.empty()) failures_.push_back(*first);
                ++first;
            }
        }
        return costs;
    }

    /// A coarse descent, refined only if it beats the best so far. Returns its end point.
    Numbers try_start(const Numbers& values) {
        show_progress(fmt::format("start {}", others_.size() + 2));
        LeastSquares rough = problem_from(with_gain(values));
        rough.tolerance = 1e-3;
        rough.max_steps = 30;
        rough.improved = [](const Numbers&, double) {};
        Minimum found = descend(rough);
        Numbers end = found.values;
        // Among equally good minima, as under a symmetry, keep the one reached from the user's start.
        if (found.cost < (1 - 1e-3) * best_.cost) found = std::exchange(best_, minimise(problem_from(end)));
        others_.push_back(std::move(found));
        return end;
    }

    [[nodiscard]] Gain gain_in(const Numbers& guess) const {
        return {comparison_.scale ? *comparison_.scale : guess[settings_.keys.size()],
                comparison_.offset.value_or(guess.back())};
    }

    void publish(const Numbers& guess) {
        const Gain gain = gain_in(guess);
        Numbers values = guess;
        values.resize(settings_.keys.size());
        sink_.publish("fit_axis", comparison_.positions);
        sink_.publish("fit_target", comparison_.target);
        sink_.publish("fit_model", comparison_.as_measured(curves_.at({guess})[0], gain));
        sink_.publish("fit_values", values);
        sink_.publish("fit_scale", Numbers{gain.scale});
        sink_.publish("fit_offset", Numbers{gain.offset});
        sink_.publish("fit_cost", costs_);
    }

    [[nodiscard]] std::string described(const Numbers& guess) const {
        std::vector<std::string> parts;
        for (std::size_t k = 0; k < settings_.keys.size(); ++k)
            parts.push_back(fmt::format("{} = {:.5g}", settings_.keys[k].path, guess[k]));
        return joined(parts);
    }

    void stop_for(const InputError& failure, const std::string& cause) {
        sink_.stop_unless_accepted({.check = Check::convergence,
                                    .key = failure.place().key,
                                    .cause = fmt::format("{}: {}", cause, failure.cause()),
                                    .advice = failure.hint() + (failure.hint().empty() ? "" : " ") +
                                              "Or exclude that region with `min` and `max`.",
                                    .fix = failure.fix()});
    }

    void check_convergence(const FitQuality& quality) {
        const std::string when =
            fmt::format("after {} steps, at a cost of {:.4g}: {}", costs_.size() - 1, best_.cost, best_.reason);
        if (!best_.obstacle.empty()) {
            stop_for(curves_.failure_at(best_.obstacle),
                     fmt::format("the fit cannot continue towards {}, where the run fails", described(best_.obstacle)));
            return;
        }
        if (!best_.has_converged) {
            Fix fix;
            for (std::size_t k = 0; k < settings_.keys.size(); ++k)
                fix.push_back(number_edit(settings_.keys[k].start_key, best_.values[k]));
            sink_.stop_unless_accepted(
                {.check = Check::convergence,
                 .key = "study.vary",
                 .cause = "the fit has not converged " + when,
                 .advice = fmt::format("Start it again from {}, or vary fewer keys.", described(best_.values)),
                 .fix = fix});
            return;
        }
        // The true values may lie in a part of the user's bounds where the project cannot run.
        const auto is_bounded = [](const FittedKey& key) {
            return std::isfinite(key.unknown.most - key.unknown.least);
        };
        if (quality.is_poor && !failures_.empty() && std::ranges::any_of(settings_.keys, is_bounded)) {
            if (const InputError failure = curves_.failure_at(failures_[0]); !failure.fix().empty())
                stop_for(failure,
                         fmt::format("the best fit is far from the target, with a reduced chi-square of {:.3g}, "
                                     "and a better one may lie where runs fail, as at {}",
                                     quality.reduced_chi2, described(failures_[0])));
        }
        sink_.note("the fit converged " + when);
    }

    void report(const FitQuality& quality, const Numbers& errors) {
        for (std::size_t k = 0; k < settings_.keys.size(); ++k) {
            const FittedKey& key = settings_.keys[k];
            const Unknown& unknown = key.unknown;
            const double value = best_.values[k];
            sink_.note(fmt::format("{} = {:.7g} ± {:.2g}{}", key.path, value, errors[k],
                                   key.units == "1" ? "" : " " + key.units));
            if (std::isinf(errors[k])) sink_.warn(fmt::format("the target does not determine {}", key.path));
            if (std::min(value - unknown.least, unknown.most - value) <
                1e-5 * std::min(unknown.size, unknown.most - unknown.least))
                sink_.warn(fmt::format("{} has stopped at a bound, where its error estimate is unreliable", key.path));
        }
        if (quality.contradicts_sigma) {
            sink_.warn(
                fmt::format("the reduced chi-square is {:.4g}: the model does not describe the target to within "
                            "`sigma`. The errors are estimated from the scatter instead, and are {:.3g} times as large",
                            quality.reduced_chi2, std::sqrt(quality.reduced_chi2)));
        } else if (quality.is_poor) {
            sink_.warn("the model misses much of the target, and the residuals are systematic");
        }
        const auto rival = std::ranges::find_if(others_, [&](const Minimum& other) {
            bool is_apart = false;
            for (std::size_t k = 0; k < errors.size(); ++k)
                is_apart = is_apart || std::abs(other.values[k] - best_.values[k]) > 5 * errors[k];
            return is_apart && other.cost < best_.cost + 4 * quality.variance;
        });
        if (rival != others_.end()) sink_.warn("the target is fitted about as well by " + described(rival->values));
    }

    const Project& project_;
    const FitSettings& settings_;
    const Comparison& comparison_;
    StudySink& sink_;
    FitCurves curves_;
    Minimum best_;
    std::vector<Minimum> others_;    ///< Where the other descents ended.
    std::vector<Numbers> failures_;  ///< The sampled points whose runs failed.
    Numbers costs_;
    double turns_ = 0;
};

}  // namespace

void run_fit(const Project& project, const FitSettings& settings, StudySink& sink, RunLoop& loop) {
    sink.progress(0, "the first run");
    Fitting(project, settings, sink, loop).run();
}

}  // namespace orrery

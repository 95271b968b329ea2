#include "app/study/fit/fit_curves.hpp"

#include <algorithm>
#include <utility>

#include "app/run/run_loop.hpp"

namespace orrery {
namespace {

void require_complete(const Evaluation& run) {
    if (run.is_complete()) return;
    if (run.reason) throw ProjectError(*run.reason);
    throw RunError(run.error);
}

}  // namespace

FitCurves::FitCurves(const Project& project, const FitSettings& settings, StudySink& sink, RunLoop& loop)
    : settings_(settings), pool_(project, sink, loop, [this](Archive& state) { state(cache_); }) {
    loop.load([this](Archive& state) { state(cache_); });
    const Numbers starts = starts_of(settings.keys);
    Evaluation first = one_run(changes_for(settings.keys, starts), settings.comparison.needs());
    cache_[starts] = {curve_of(first), true};
    require_complete(first);
    held_ = first.planned;
}

Numbers FitCurves::curve_of(Evaluation& run) const {
    if (run.machine_failed) throw RunError(run.error);
    try {
        return run.is_complete() ? settings_.comparison.curve(run.arrays) : Numbers();
    } catch (const InputError& error) {
        run.attributes.status = "failed";
        run.reason = error;
        return {};
    }
}

Evaluation FitCurves::one_run(const Value::Table& changes, const std::vector<std::string>& keep) {
    std::optional<Evaluation> run;
    pool_.run(
        {1, [&](std::size_t) { return changes; }, keep, [&](std::size_t, Evaluation made) { run = std::move(made); }});
    return std::move(*run);
}

Evaluation FitCurves::full_run(const Numbers& guess) {
    Numbers values = guess;
    values.resize(settings_.keys.size());
    at({values});
    Evaluation run =
        one_run(changes_for(settings_.keys, values, cache_.at(values).needs_own_grids ? Value::Table() : held_), {});
    require_complete(run);
    return run;
}

InputError FitCurves::failure_at(const Numbers& guess) {
    Evaluation run = one_run(changes_for(settings_.keys, guess), settings_.comparison.needs());
    curve_of(run);
    if (run.reason) return *run.reason;
    return {run.is_complete() ? "the model is not finite" : run.error, "", {.key = "study.vary"}};
}

void FitCurves::run_all(const std::vector<Numbers>& guesses, const Value::Table& held) {
    std::vector<Numbers> unknown;
    for (const Numbers& values : guesses) {
        if (!cache_.contains(values) && std::ranges::count(unknown, values) == 0) unknown.push_back(values);
    }
    const auto take = [&](std::size_t job, Evaluation made) {
        Numbers curve = curve_of(made);
        if (held.empty() || !curve.empty()) cache_[unknown[job]] = {std::move(curve), held.empty()};
    };
    const auto changes = [&](std::size_t job) { return changes_for(settings_.keys, unknown[job], held); };
    if (!unknown.empty()) pool_.run({unknown.size(), changes, settings_.comparison.needs(), take});
}

std::vector<Numbers> FitCurves::at(const std::vector<Numbers>& guesses) {
    constexpr std::size_t max_cached_values = 32'000'000;
    const Numbers starts = starts_of(settings_.keys);
    if (cache_.size() * settings_.comparison.target.size() > max_cached_values)
        std::erase_if(cache_, [&](const auto& entry) { return entry.first != starts; });
    std::vector<Numbers> wanted = guesses;
    for (Numbers& values : wanted) values.resize(settings_.keys.size());
    run_all(wanted, held_);
    run_all(wanted, {});
    for (Numbers& values : wanted) values = cache_.at(values).curve;
    return wanted;
}

}  // namespace orrery

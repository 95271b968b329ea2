#include "app/study/fit_curves.hpp"

#include <algorithm>
#include <utility>

namespace orrery {

FitCurves::FitCurves(const Project& project, const FitTerms& terms, StudySink& sink, const Checkpoint* resume)
    : terms_(terms), sink_(sink), crew_(project, sink, [this] { return checkpoint(); }) {
    for (std::size_t k = 0; resume != nullptr && resume->parts.contains("values " + std::to_string(k)); ++k)
        known_[resume->get<double>("values " + std::to_string(k))] = resume->get<double>("curve " + std::to_string(k));
    const Numbers starts = starts_of(terms.keys);
    const Evaluation first = one_run(changes_for(terms.keys, starts), terms.comparison.needs());
    held_ = first.planned;
    known_[starts] = terms.comparison.curve(first.arrays);
}

Checkpoint FitCurves::checkpoint() const {
    Checkpoint saved;
    saved.put("count", std::vector{known_.size()});
    for (std::size_t k = 0; const auto& [values, curve] : known_) {
        saved.put("values " + std::to_string(k), values);
        saved.put("curve " + std::to_string(k++), curve);
    }
    return saved;
}

Evaluation FitCurves::one_run(const Value::Table& changes, const std::vector<std::string>& keep) {
    std::optional<Evaluation> run;
    crew_.run(
        {1, [&](std::size_t) { return changes; }, keep, [&](std::size_t, Evaluation made) { run = std::move(made); }});
    if (!run) throw Stopped();
    if (!run->is_complete()) throw RunError(run->error);
    return std::move(*run);
}

Evaluation FitCurves::whole_run(const Numbers& guess) {
    return one_run(changes_for(terms_.keys, guess, held_), {});
}

std::vector<Numbers> FitCurves::at(const std::vector<Numbers>& guesses) {
    constexpr std::size_t most_numbers_kept = 32'000'000;
    if (known_.size() * terms_.comparison.target.size() > most_numbers_kept) known_.clear();
    std::vector<Numbers> wanted = guesses, unknown;
    for (Numbers& values : wanted) {
        values.resize(terms_.keys.size());
        if (!known_.contains(values) && std::ranges::count(unknown, values) == 0) unknown.push_back(values);
    }
    const auto take = [&](std::size_t job, Evaluation made) {
        if (made.machine_failed) throw RunError(made.error);
        Numbers& curve = known_[unknown[job]];
        try {
            if (made.is_complete()) curve = terms_.comparison.curve(made.arrays);
        } catch (const InputError& error) {
            made.error = error.cause();
        }
        if (!made.error.empty() && !std::exchange(has_warned_, true))
            sink_.warn("the fit stepped back from values at which a run failed: " + made.error);
    };
    const auto changes = [&](std::size_t job) { return changes_for(terms_.keys, unknown[job], held_); };
    if (!unknown.empty() && !crew_.run({unknown.size(), changes, terms_.comparison.needs(), take})) throw Stopped();
    for (Numbers& values : wanted) values = known_.at(values);
    return wanted;
}

}  // namespace orrery

#include <fmt/format.h>

#include <algorithm>

#include <optional>
#include <utility>
#include "models/filter/setup.hpp"
#include "models/filter/views/stored_run.hpp"

namespace orrery::filter {
namespace {

using Type = Layer::Type;

/// A layer for the selected trajectory, plotted against its own times.
Layer per_step(const StoredRun& run, std::string data, std::string colour, std::string label = "") {
    return {.data = std::move(data),
            .label = std::move(label),
            .index = {"trajectory", along},
            .x = run.axis == "time" ? "" : run.by_step("time"),
            .colour = std::move(colour)};
}

/// The dataset and the column that measure a state directly, if any do.
std::optional<std::pair<std::string, std::size_t>> measurement_of(const StoredRun& run, const Value& setup,
                                                                  std::size_t state) {
    const std::string& name = run.states[state].name;
    if (run.has("measured_position") && name.size() == 1 && name[0] >= 'x' && name[0] <= 'z')
        return std::pair("measured_position", static_cast<std::size_t>(name[0] - 'x'));
    if (!run.has("measurements")) return std::nullopt;
    const auto items = [](const Value* value) {
        return value == nullptr
                   ? Value::List()
                   : (value->as<Value::List>() != nullptr ? *value->as<Value::List>() : Value::List{*value});
    };
    const auto is_number = [](const Value& value, const std::string& digit) {
        return to_toml(value) == digit || to_toml(value) == digit + ".0";
    };
    for (std::size_t k = 0; const Value& formula : items(setup.find(std::vector<std::string>{"sensor", "h"}))) {
        if (to_toml(formula) == toml_string(name)) return std::pair("measurements", k);
        ++k;
    }
    for (std::size_t k = 0; const Value& row : items(setup.find(std::vector<std::string>{"sensor", "H"}))) {
        const Value::List entries = items(&row);
        const auto zeros = std::ranges::count_if(entries, [&](const Value& entry) { return is_number(entry, "0"); });
        if (entries.size() == run.states.size() && zeros + 1 == std::ssize(entries) && is_number(entries[state], "1"))
            return std::pair("measurements", k);
        ++k;
    }
    return std::nullopt;
}

View state_chart(const StoredRun& run, const Value& setup, std::size_t state, bool has_legend) {
    View view{.title = run.states[state].name + " ± 2σ", .link = "time"};
    const auto add = [&](const std::string& data, const std::string& error, std::string colour, const char* label) {
        if (!run.has(data)) return;
        Layer& layer = view.layers.emplace_back(
            per_step(run, run.by_step(data), std::move(colour), has_legend ? label : no_legend));
        layer.index.push_back(std::to_string(state));
        layer.type = error.empty() ? Type::line : Type::band;
        layer.error = error.empty() ? "" : run.by_step(error);
    };
    add("state", "2*std", palette_colour(0), "estimate");
    add("smoothed_state", "2*smoothed_std", palette_colour(2), "smoothed");
    add("truth", "", palette_colour(4), "truth");
    if (const auto measured = measurement_of(run, setup, state); measured && !view.layers.empty()) {
        Layer points =
            per_step(run, run.by_step(measured->first), palette_colour(1, "a0"), has_legend ? "measured" : no_legend);
        points.type = Type::points;
        points.width = 0.6;
        points.index.push_back(std::to_string(measured->second));
        view.layers.push_back(points);
    }
    return view;
}

View consistency(const std::string& data, const std::string& name) {
    const auto edge = [&](const char* column, const char* label) {
        return Layer{.data = data + "_interval", .label = label, .index = {along, column}, .colour = grey_colour};
    };
    return {.title = "Mean " + name,
            .labels = {"", name},
            .link = "time",
            .layers = {{.data = data, .label = no_legend, .colour = palette_colour(0)},
                       edge("0", "95 % interval"),
                       edge("1", no_legend)}};
}

/// One chart per unit, for at most two units.
std::vector<View> errors(const StoredRun& run) {
    std::vector<View> views;
    std::vector<std::string> units;
    for (std::size_t state = 0; state < run.states.size(); ++state) {
        const Heading& heading = run.states[state];
        const auto place = static_cast<std::size_t>(std::ranges::find(units, heading.units) - units.begin());
        if (place == units.size()) {
            units.push_back(heading.units);
            views.push_back({.title = "RMSE", .labels = {"", "RMSE"}, .link = "time"});
        }
        std::vector<Layer>& layers = views[place].layers;
        if (layers.size() >= palette_size) continue;
        for (const std::string data : {"rmse", "smoothed_rmse"}) {
            if (run.has(data))
                layers.push_back({.data = data,
                                  .label = heading.name + (data == "rmse" ? "" : " smoothed"),
                                  .index = {along, std::to_string(state)}});
        }
    }
    views.resize(std::min<std::size_t>(views.size(), 2));
    return views;
}

View effective_size(const StoredRun& run) {
    Layer marks = per_step(run, fmt::format("if({}, {}, 0/0)", run.by_step("resampled"), run.by_step("ess")),
                           palette_colour(4), "resampled");
    marks.type = Type::points;
    return {.title = "Effective sample size",
            .labels = {"", "ESS"},
            .link = "time",
            .layers = {per_step(run, run.by_step("ess"), palette_colour(0), no_legend), marks}};
}

/// Arranges the views in up to three columns.
void add_page(Presentation& shown, const std::string& page, std::span<const View> views) {
    const std::size_t across = views.size() > 4 ? 3 : (views.size() > 2 ? 2 : 1);
    for (std::size_t k = 0; k < views.size(); ++k) {
        const std::size_t row = k / across;
        shown.add(page, {static_cast<double>(row), static_cast<double>(k % across)}, views[k]);
    }
}

}  // namespace

StoredRun::StoredRun(const std::vector<Dataset>& stored)
    : datasets(stored),
      suffix(has("row_trajectory") ? "_by_step" : ""),
      states(dataset_named(stored, "final_state").headings),
      axis(has("step") ? "step" : "time"),
      trajectories(dataset_named(stored, "final_state").shape[0]),
      steps(dataset_named(stored, axis).shape[0]) {
    if (states.empty() || steps == 0) throw InputError("the result names no states", "Run the project again.");
}

Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& /*parameters*/) {
    const StoredRun run(datasets);
    Presentation shown{.frames = run.axis, .frame_time = run.axis, .symbols = {{run.by_step("time"), "t"}}};
    derive_steps_from_rows(run, shown);
    if (run.has("state")) shown.selectors = {{.name = "trajectory", .count = run.trajectories, .axes = {"label"}}};

    std::vector<View> scores, states;
    if (run.has("anees")) scores.push_back(consistency("anees", "NEES"));
    if (run.has("anis")) scores.push_back(consistency("anis", "NIS"));
    if (run.has("ess")) scores.push_back(effective_size(run));
    if (const auto plan = plan_of(run, shown)) {
        const auto rows = static_cast<double>(std::max<std::size_t>(scores.size(), 1));
        shown.add("Plan", {0, 0, rows, 1.5}, *plan);
        for (std::size_t k = 0; k < scores.size(); ++k) shown.add("Plan", {static_cast<double>(k), 1.5}, scores[k]);
        scores.clear();
    }
    constexpr std::size_t states_per_page = 6;
    for (std::size_t state = 0; state < run.states.size() && run.has("state"); ++state)
        states.push_back(state_chart(run, setup, state, state % states_per_page == 0));
    for (std::size_t first = 0; first < states.size(); first += states_per_page) {
        const std::size_t count = std::min(states_per_page, states.size() - first);
        add_page(shown, first == 0 ? "States" : fmt::format("States from {}", run.states[first].name),
                 {&states[first], count});
    }
    if (run.has("rmse")) std::ranges::move(errors(run), std::back_inserter(scores));
    add_page(shown, "Scores", scores);
    shown.add("Table", {}, table_view("Final states", "final_state"));
    return shown;
}

}  // namespace orrery::filter

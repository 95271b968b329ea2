#include "compute/base/text.hpp"
#include "models/step_functions/views/stored_run.hpp"
#include "models/views/position_plots.hpp"

namespace orrery::step_functions {
namespace {

using Type = Layer::Type;
using Index = std::vector<std::string>;

Layer path(std::string data, Index index, std::string colour, std::string label = "") {
    return {.type = Type::path,
            .data = std::move(data),
            .label = std::move(label),
            .index = std::move(index),
            .columns = {0, 1},
            .colour = std::move(colour)};
}

Layer outside() {
    return {.type = Type::region, .data = "outside_domain", .label = "outside the domain", .colour = grey_colour};
}

View chart_of_time(const char* title, std::vector<Layer> layers) {
    layers.push_back(outside());
    return {.title = title, .labels = {"t", "value"}, .link = "time", .layers = std::move(layers)};
}

View curves(const StoredRun& run) {
    std::vector<Layer> layers;
    for (std::size_t k = 0; k < run.colours(); ++k)
        layers.push_back(path("curves", {std::to_string(k)},
                              palette_colour(k, run.rows <= 12 ? "" : (run.statistics_times ? "38" : "70"))));
    if (!run.is_symmetric) layers.push_back(path("against_curves", {}, "#60888888", "against"));
    for (std::size_t k = 0; k < run.colours() && run.statistics_times; ++k)
        layers.push_back({.type = Type::steps,
                          .data = "group_mean",
                          .label = no_legend,
                          .index = {std::to_string(k)},
                          .error = "group_std",
                          .colour = palette_colour(k)});
    return chart_of_time(run.statistics_times ? "Curves, with mean ± deviation" : "Curves", layers);
}

View matrix(const StoredRun& run, const std::string& order) {
    const auto marks = [&](const char* data, Index index, Layer::Marker marker) {
        return Layer{.type = Type::points,
                     .data = data + order,
                     .index = std::move(index),
                     .columns = {0, 1},
                     .colour = picked_colour,
                     .marker = marker};
    };
    View view{.title = order.empty() ? "Matrix" : "Matrix by group",
              .layers = {{.type = Type::image, .data = "matrix" + order},
                         path("row_mark" + order, {"function"}, "#90ff2d95"),
                         marks("entry_mark", {"function", "other"}, Layer::Marker::ring)}};
    if (run.neighbours > 0) view.layers.push_back(marks("neighbor_marks", {"function"}, Layer::Marker::plus));
    return view;
}

View pair() {
    return chart_of_time("Pair", {{.type = Type::steps,
                                   .data = "pair_middle",
                                   .label = no_legend,
                                   .index = {"function", "other"},
                                   .x = "pair_time",
                                   .error = "pair_half_gap",
                                   .colour = "#00888888"},
                                  path("function_curve", {"function"}, picked_colour),
                                  path("other_curve", {"other"}, palette_colour(0))});
}

View histogram(const StoredRun& run, const std::string& name) {
    const bool has_groups = run.is_symmetric && run.groups > 1;
    View view{.title = "Entries",
              .labels = {replace_all(name, "_", " "), "share"},
              .layers = {path("histogram", {"0"}, palette_colour(0), has_groups ? "within groups" : "")}};
    if (has_groups) view.layers.push_back(path("histogram", {"1"}, palette_colour(4), "between groups"));
    return view;
}

View embedding(const StoredRun& run) {
    View view{.kind = run.embedding == 3 ? View::Kind::scene : View::Kind::map, .title = "Embedding"};
    const auto add = [&](const char* data, std::string index, std::string colour, const char* label,
                         Layer::Marker marker) {
        view.layers.push_back({.type = Type::points,
                               .data = data,
                               .label = label,
                               .index = {std::move(index)},
                               .columns = run.embedding == 3 ? std::vector<double>{0, 1, 2} : std::vector<double>{0, 1},
                               .colour = std::move(colour),
                               .marker = marker});
    };
    for (std::size_t k = 0; k < run.colours(); ++k)
        add("group_points", std::to_string(k), palette_colour(k), "", Layer::Marker::dot);
    if (run.neighbours > 0) add("neighbor_points", "function", "#d55e00", "neighbours", Layer::Marker::ring);
    add("function_point", "function", picked_colour, "picked", Layer::Marker::ring);
    return view;
}

View picked_function(const StoredRun& run) {
    std::vector layers{path("function_curve", {"function"}, picked_colour)};
    if (run.neighbours > 0)
        layers.insert(layers.begin(), path("neighbor_curves", {"function"}, "#90888888", "neighbours"));
    return chart_of_time("Picked function", layers);
}

std::vector<View> default_views(const StoredRun& run) {
    std::vector<View> views;
    const auto add = [&](const char* page, std::vector<double> cell, View view) {
        view.page = page;
        view.cell = std::move(cell);
        views.push_back(std::move(view));
    };
    add(run.matrix ? "Matrix" : "Curves", {0, 0}, curves(run));
    if (run.matrix) {
        add("Matrix", {0, 1}, matrix(run, ""));
        add("Matrix", {1, 0}, pair());
        add("Matrix", {1, 1}, histogram(run, run.matrix->name));
    }
    if (run.matrix && run.has_labels) {
        add("By group", {0, 0, 2, 1}, matrix(run, "_by_group"));
        add("By group", {2, 0}, pair());
    }
    const View table{.title = "Neighbours",
                     .layers = {{.type = Type::table, .data = "neighbor_table", .index = {"function"}}}};
    if (run.embedding > 0) {
        add("Embedding", {0, 0, 2, 1.3}, embedding(run));
        add("Embedding", {0, 1.3, run.neighbours > 0 ? 1.0 : 2.0, 1}, picked_function(run));
        if (run.neighbours > 0) add("Embedding", {1, 1.3}, table);
    } else if (run.neighbours > 0) {
        add("Neighbours", {0, 0, 1, 2}, picked_function(run));
        add("Neighbours", {1, 0}, pair());
        add("Neighbours", {1, 1}, table);
    }
    if (run.has_bars) {
        add("Bars", {0, 0},
            {.title = "Bars",
             .labels = {"t", "bar"},
             .link = "time",
             .layers = {path("function_bars", {"function"}, palette_colour(0))}});
        add("Bars", {1, 0}, picked_function(run));
    }
    return views;
}

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& /*parameters*/) {
    const StoredRun run(datasets, setup);
    const auto axes = [](bool is_named, const char* labels) { return is_named ? Index{labels} : Index(); };
    Presentation shown{.views = default_views(run),
                       .selectors = {{.name = "function", .count = run.rows, .axes = axes(run.names_rows, "label")},
                                     {.name = "other",
                                      .count = run.columns,
                                      .axes = axes(run.names_columns, run.column_labels()),
                                      .start = run.columns - 1}},
                       .symbols = {{"group_time", "t"}, {"pair_time", "t"}}};
    derive_curves(run, shown);
    derive_matrix(run, shown);
    derive_analysis(run, shown);
    return shown;
}

}  // namespace orrery::step_functions

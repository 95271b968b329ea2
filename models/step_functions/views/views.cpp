#include "compute/base/text.hpp"
#include "models/step_functions/views/stored_run.hpp"
#include "models/views/position_plots.hpp"

namespace orrery::step_functions {
namespace {

using Type = Layer::Type;
using Index = std::vector<std::string>;

View chart_of_time(const char* title, std::vector<Layer> layers) {
    layers.push_back(region_layer("outside_domain", grey_colour, "outside the domain"));
    return {.title = title, .labels = {"t", "value"}, .link = "time", .layers = std::move(layers)};
}

View curves(const StoredRun& run) {
    std::vector<Layer> layers;
    for (std::size_t k = 0; k < run.colours(); ++k)
        layers.push_back(path_layer("curves", {std::to_string(k)},
                                    palette_colour(k, run.rows <= 12 ? "" : (run.statistics_times ? "38" : "70"))));
    if (!run.is_symmetric) layers.push_back(path_layer("against_curves", {}, "#60888888", "against"));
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
    using enum Layer::Marker;
    PositionPlot plot(order.empty() ? "Matrix" : "Matrix by group", 2);
    plot.view.kind = View::Kind::automatic;  // So that the user can turn the image into a surface.
    plot.view.layers = {{.type = Type::image, .data = "matrix" + order}};
    plot.path("row_mark" + order, {"function"}, "#90ff2d95");
    plot.points("entry_mark" + order, {"function", "other"}, picked_colour, "", ring);
    if (run.neighbours > 0) plot.points("neighbor_marks" + order, {"function"}, picked_colour, "", plus);
    return plot.view;
}

View pair() {
    return chart_of_time("Pair", {{.type = Type::steps,
                                   .data = "pair_middle",
                                   .label = no_legend,
                                   .index = {"function", "other"},
                                   .x = "pair_time",
                                   .error = "pair_half_gap",
                                   .colour = "#00888888"},
                                  path_layer("function_curve", {"function"}, picked_colour),
                                  path_layer("other_curve", {"other"}, palette_colour(0))});
}

View histogram(const StoredRun& run, const std::string& name) {
    const bool has_groups = run.is_symmetric && run.groups > 1;
    View view{.title = "Entries",
              .labels = {replace_all(name, "_", " "), "share"},
              .layers = {path_layer("histogram", {"0"}, palette_colour(0), has_groups ? "within groups" : "")}};
    if (has_groups) view.layers.push_back(path_layer("histogram", {"1"}, palette_colour(4), "between groups"));
    return view;
}

View embedding(const StoredRun& run) {
    using enum Layer::Marker;
    PositionPlot plot("Embedding", run.embedding);
    for (std::size_t k = 0; k < run.colours(); ++k) plot.points("group_points", {std::to_string(k)}, palette_colour(k));
    if (run.neighbours > 0) plot.points("neighbor_points", {"function"}, palette_colour(4), "neighbours", ring);
    plot.points("function_point", {"function"}, picked_colour, "picked", ring);
    return plot.view;
}

View picked_function(const StoredRun& run) {
    std::vector layers{path_layer("function_curve", {"function"}, picked_colour)};
    if (run.neighbours > 0)
        layers.insert(layers.begin(), path_layer("neighbor_curves", {"function"}, "#90888888", "neighbours"));
    return chart_of_time("Picked function", layers);
}

void add_views(const StoredRun& run, Presentation& shown) {
    shown.add(run.matrix ? "Matrix" : "Curves", {0, 0}, curves(run));
    if (run.matrix) {
        shown.add("Matrix", {0, 1}, matrix(run, ""));
        shown.add("Matrix", {1, 0}, pair());
        shown.add("Matrix", {1, 1}, histogram(run, run.matrix->name));
    }
    if (run.matrix && run.has_labels) {
        shown.add("By group", {0, 0, 2, 1}, matrix(run, "_by_group"));
        shown.add("By group", {2, 0}, pair());
    }
    const View table = table_view("Neighbours", "neighbor_table", {"function"});
    if (run.embedding > 0) {
        shown.add("Embedding", {0, 0, 2, 1.3}, embedding(run));
        shown.add("Embedding", {0, 1.3, run.neighbours > 0 ? 1.0 : 2.0, 1}, picked_function(run));
        if (run.neighbours > 0) shown.add("Embedding", {1, 1.3}, table);
    } else if (run.neighbours > 0) {
        shown.add("Neighbours", {0, 0, 1, 2}, picked_function(run));
        shown.add("Neighbours", {1, 0}, pair());
        shown.add("Neighbours", {1, 1}, table);
    }
    if (run.has_bars) {
        const Layer bars = path_layer("function_bars", {"function"}, palette_colour(0));
        shown.add("Bars", {0, 0}, {.title = "Bars", .labels = {"t", "bar"}, .link = "time", .layers = {bars}});
        shown.add("Bars", {1, 0}, picked_function(run));
    }
}

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& /*parameters*/) {
    const StoredRun run(datasets, setup);
    const auto axes = [](bool is_named, const char* labels) { return is_named ? Index{labels} : Index(); };
    Presentation shown{.selectors = {{.name = "function", .count = run.rows, .axes = axes(run.names_rows, "label")},
                                     {.name = "other",
                                      .count = run.columns,
                                      .axes = axes(run.names_columns, run.column_labels()),
                                      .start = run.columns - 1}},
                       .symbols = {{"group_time", "t"}, {"pair_time", "t"}}};
    derive_curves(run, shown);
    derive_matrix(run, shown);
    derive_analysis(run, shown);
    add_views(run, shown);
    return shown;
}

}  // namespace orrery::step_functions

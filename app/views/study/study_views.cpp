#include "app/views/study/study_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <ranges>
#include "app/analysis/analysis.hpp"
#include "app/project/changes.hpp"
#include "app/views/layer_data.hpp"
#include "app/views/study/sweep_presentation.hpp"
#include "app/views/summary.hpp"
#include "compute/base/text.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery {
namespace {

using Type = Layer::Type;
constexpr std::size_t views_per_page = 4, max_lines = 8;

/// Lays the views out in two columns; an odd last one takes a whole row.
void put_first(Presentation& presentation, std::vector<View> views, const std::string& page) {
    for (std::size_t k = 0; k < views.size(); ++k) {
        const std::size_t row = views.size() == 2 ? k : k / 2;
        views[k].page = page;
        views[k].cell = {static_cast<double>(row), views.size() == 2 ? 0 : static_cast<double>(k % 2)};
        if (views.size() == 3 && k == 2) views[k].cell = {1, 0, 1, 2};
    }
    presentation.views.insert(presentation.views.begin(), views.begin(), views.end());
}

/// First the datasets that the user collected or named, then those in the model's views, then the rest.
std::vector<std::string> names_by_interest(const Catalogue& catalogue, const SweepOutline& outline) {
    std::vector<std::string> names;
    const auto add = [&](const std::string& name) {
        if (has_dataset(outline.own, name) && !is_an_axis(outline.own, name) && std::ranges::count(names, name) == 0)
            names.push_back(name);
    };
    // Entries that are one number are what a sweep is usually for. Earlier entries are steps towards later ones.
    const std::vector<std::string> entries = analysis_names(catalogue.tree);
    for (const bool wants_numbers : {true, false}) {
        for (const std::string& name : entries | std::views::reverse) {
            if (has_dataset(outline.own, name) && is_in_summary(dataset_named(outline.own, name)) == wants_numbers)
                add(name);
        }
    }
    if (const Value* collect = catalogue.tree.find(KeyPath{"study", "collect"})) {
        for (const Value& name :
             collect->as<Value::List>() != nullptr ? *collect->as<Value::List>() : Value::List{*collect})
            add(name.as<std::string>() != nullptr ? *name.as<std::string>() : "");
    }
    const Value setup = *tables_of(catalogue.tree, {"setup"}).find("setup");
    for (const auto& [key, value] : setup.as<Value::Table>() != nullptr ? *setup.as<Value::Table>() : Value::Table()) {
        for (const auto& entry : value.as<Value::Table>() != nullptr ? *value.as<Value::Table>() : Value::Table())
            add(entry.name);
    }
    for (const View& view : catalogue.presentation.views) {
        for (const Layer& layer : view.layers) add(layer.data);
    }
    for (const Dataset& dataset : outline.own) {
        if (dataset.element != ElementType::int64) add(dataset.name);
    }
    return names;
}

/// The first `drawn` axes are plotted, and the others follow their sliders.
std::vector<std::string> index_over(const SweepOutline& outline, std::size_t drawn) {
    std::vector<std::string> index;
    for (std::size_t d = 0; d < outline.points.size(); ++d)
        index.push_back(d < drawn ? along : fmt::format("axis_{}", d));
    return index;
}

/// A view of a dataset that has one number, or a few, for each point.
View against_axes(const Result& point, const SweepOutline& outline, const Dataset& dataset, const std::string& title) {
    const std::size_t dimensions = outline.points.size();
    const std::size_t lines = dataset.shape.size() > dimensions && dimensions == 1 ? dataset.shape[1] : 1;
    const bool shows_first_only = dimensions > 1 && dataset.shape.size() > dimensions && dataset.shape.back() > 1;
    const std::string own = dataset.name.substr(dataset.name.find('_') + 1);
    View view{.title = title + (shows_first_only ? ", " + column_name(point, own, 0) : "")};
    for (std::size_t line = 0; line < lines; ++line) {
        Layer layer{
            .type = dimensions == 1 ? Type::line : Type::image, .data = dataset.name, .index = index_over(outline, 2)};
        if (dataset.shape.size() > dimensions) layer.index.push_back(std::to_string(line));
        if (lines > 1) layer.label = column_name(point, own, line);
        view.layers.push_back(layer);
    }
    for (Layer& layer : view.layers) layer.marked = dimensions == 1;
    return view;
}

/// Whether the dataset runs along the frames, or along finer steps of the same quantity.
bool is_history(const Result& point, const Dataset& own) {
    const Presentation& model =
        point.catalogue().outline.frames.empty() ? point.presentation() : point.catalogue().outline;
    return !model.frames.empty() &&
           (own.scales[0] == model.frames || point.symbol(own.scales[0]) == point.symbol(model.frame_time));
}

std::optional<View> view_over_points(const Result& point, const SweepOutline& outline, const Dataset& own) {
    const Dataset* all = point.find("all_" + own.name);
    if (all == nullptr || own.shape.size() > 2) return std::nullopt;
    const bool is_few = own.shape.size() == 1 || (own.shape[1] <= max_lines && own.scales[1].empty());
    if (own.scalar) return against_axes(point, outline, *all, own.name);
    if (!is_few) return std::nullopt;
    if (own.shape[0] == 1 || is_history(point, own))
        return against_axes(point, outline, point.dataset("last_" + own.name),
                            own.name + (own.shape[0] == 1 ? "" : " at the end"));
    if (own.scales[0].empty() && own.shape.size() == 1 && own.shape[0] <= max_lines)
        return against_axes(point, outline, *all, own.name);
    Layer image{.type = Type::image, .data = all->name, .index = index_over(outline, 1)};
    image.index.emplace_back(along);
    if (own.shape.size() == 2) image.index.emplace_back("0");
    return View{.title = own.name, .layers = {image}};
}

Derived fit_summary(const Dataset& values) {
    Dataset table = values;
    table.name = "fit_summary";
    table.shape = {2, values.shape[0]};
    table.scales = {"", ""};
    return {table, [](const ResultReader& result, const Slab& slab) {
                std::vector<double> cells = values_of(result, "fit_values");
                if (cells.empty()) throw NoDataYet("fit_values");
                const std::size_t count = cells.size();
                std::ranges::copy(values_of(result, "fit_errors"), std::back_inserter(cells));
                cells.resize(2 * count, std::nan(""));
                return sliced(Array({2, count}, cells), slab);
            }};
}

}  // namespace

bool is_an_axis(const std::vector<Dataset>& datasets, const std::string& name) {
    return std::ranges::any_of(datasets,
                               [&](const Dataset& other) { return std::ranges::count(other.scales, name) > 0; });
}

void add_fit_views(Catalogue& catalogue) {
    Presentation& presentation = catalogue.presentation;
    const auto named = [&](const char* key, const std::string& otherwise) {
        const Value* name = catalogue.tree.find(KeyPath{"study", key});
        return name != nullptr && name->as<std::string>() != nullptr ? *name->as<std::string>() : otherwise;
    };
    const bool has_axis = catalogue.tree.find(KeyPath{"study", "target_axis"}) != nullptr;
    const std::string dataset = named("dataset", "");
    presentation.symbols.insert({{"fit_axis", named("against", has_axis ? "position" : "index")},
                                 {"fit_target", dataset},
                                 {"fit_model", dataset},
                                 {"fit_target - fit_model", "target − model"},
                                 {"fit_cost", "cost"}});
    presentation.derived.push_back(fit_summary(dataset_named(catalogue.datasets, "fit_values")));
    catalogue.complete();
    put_first(presentation,
              {{.title = "Model over target",
                .layers = {{.type = Type::points, .data = "fit_target", .label = "target"},
                           {.data = "fit_model", .label = "model"}}},
               {.title = "Residual", .layers = {{.data = "fit_target - fit_model"}}},
               {.title = "Cost by step", .layers = {{.data = "fit_cost", .scale = Scale::log}}},
               {.title = "Fitted values and their errors", .layers = {{.type = Type::table, .data = "fit_summary"}}}},
              "Fit");
    presentation.views[0].cell = {0, 0, 1.6, 2};
    presentation.views[1].cell = {1.6, 0};
    presentation.views[2].cell = {1.6, 1};
    presentation.views[3].cell = {2.6, 0, 0.65, 2};
}

void add_optimum_views(Catalogue& catalogue) {
    std::vector<View> views;
    const Dataset best = dataset_named(catalogue.datasets, "best_values");
    const bool has_ended = has_dataset(catalogue.datasets, "history_objective");
    if (!has_ended)
        views.push_back({.title = "Best values so far", .layers = {{.type = Type::table, .data = best.name}}});
    for (std::size_t k = 0; has_ended && k < std::min(best.headings.size(), views_per_page); ++k) {
        const Heading& key = best.headings[k];
        const Dataset column{.name = fmt::format("history_value_{}", k),
                             .shape = dataset_named(catalogue.datasets, "history_objective").shape,
                             .units = key.units};
        catalogue.presentation.derived.push_back({column, [k](const ResultReader& result, const Slab& slab) {
                                                      Array values = result.read("history_values", {slab[0], {k}});
                                                      values.shape.pop_back();
                                                      return values;
                                                  }});
        catalogue.presentation.symbols[column.name] = split(key.name, '.').back();
        views.push_back({.title = "Runs against " + key.name,
                         .layers = {{.type = Type::points, .data = "history_objective", .x = column.name}}});
    }
    for (const char* goal : {"maximise", "minimise"}) {
        const Value* formula = catalogue.tree.find(KeyPath{"study", goal});
        if (formula != nullptr && formula->as<std::string>() != nullptr)
            catalogue.presentation.symbols["history_objective"] = *formula->as<std::string>();
    }
    catalogue.complete();
    put_first(catalogue.presentation, views, "Optimum");
}

void add_analysis_views(Catalogue& catalogue, const Result& point) {
    std::vector<View> views;
    for (const std::string& name : analysis_names(catalogue.tree)) {
        const Dataset* dataset = point.find(name);
        if (dataset != nullptr && !is_in_summary(*dataset))
            views.push_back(view_of(point, name, types_for(point, name)[0]));
    }
    // They are empty until the run ends, so they go last.
    for (std::size_t k = 0; k < views.size(); ++k) {
        const std::size_t page = k / views_per_page;
        catalogue.presentation.add(page == 0 ? "Analysis" : fmt::format("Analysis {}", page + 1), {}, views[k]);
    }
}

void add_plain_views(Catalogue& catalogue, const Result& point, const std::string& page) {
    std::vector<View> views;
    catalogue.presentation.symbols = catalogue.outline.symbols;
    catalogue.presentation.columns.insert(catalogue.outline.columns.begin(), catalogue.outline.columns.end());
    if (has_dataset(catalogue.datasets, catalogue.outline.frames))
        catalogue.presentation.frames = catalogue.presentation.frame_time = catalogue.outline.frames;
    for (const Dataset& dataset : catalogue.datasets) {
        if (views.size() == views_per_page || holds_text(dataset) || is_an_axis(catalogue.datasets, dataset.name))
            continue;
        const bool is_curve = dataset.shape.size() == 2 && dataset.shape[1] <= max_lines && dataset.scales[1].empty();
        views.push_back(
            view_of(point, dataset.name,
                    dataset.scalar ? Type::table : (is_curve ? Type::line : types_for(point, dataset.name)[0])));
    }
    put_first(catalogue.presentation, views, page);
}

void add_sweep_views(Catalogue& catalogue, const Result& point, const SweepOutline& outline) {
    const bool is_line = outline.points.size() == 1;
    const View states{.title = "Points (done = 1, failed = −1)",
                      .layers = {{.type = is_line ? Type::points : Type::image,
                                  .data = "study_state",
                                  .index = index_over(outline, 2),
                                  .range = {1.5 * point_failed, 1.5 * point_done},
                                  .colour_map = Layer::ColourMap::sequential}}};
    std::vector<View> views;
    for (const std::string& name : names_by_interest(catalogue, outline)) {
        if (views.size() + 1 == views_per_page) break;
        if (auto view = view_over_points(point, outline, dataset_named(outline.own, name)))
            views.push_back(std::move(*view));
    }
    views.push_back(states);
    const Value *axis = axis_in(catalogue.tree, 0), *log = axis != nullptr ? axis->find("log") : nullptr;
    const bool is_log = is_line && log != nullptr && to_toml(*log) == "true" && point.find(study_point) == nullptr &&
                        std::ranges::all_of(values_of(point, study_axis(0)), [](double value) { return value > 0; });
    for (View& view : views) {
        if (is_log && kind_of(view) == View::Kind::chart) view.x_scale = Scale::log;
    }
    put_first(catalogue.presentation, views, "Sweep");
}

}  // namespace orrery

#include "app/views/layer_datasets.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include "app/data/data_source.hpp"
#include "app/project/project.hpp"
#include "app/project/toml_text.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/formula_dataset.hpp"
#include "app/views/layer_source.hpp"
#include "app/views/study/sweep_presentation.hpp"
#include "app/views/study/swept_parameters.hpp"
#include "app/views/view_keys.hpp"
#include "compute/system/file_marks.hpp"
#include "models/data/dates.hpp"
#include "models/settings/units.hpp"

namespace orrery {
namespace {

Derived held_values(Dataset dataset, const std::vector<double>& values) {
    dataset.shape = {values.size()};
    return {dataset, [all = shared(Array(dataset.shape, values))](const ResultReader&, const Slab& slab) {
                return sliced(*all, slab);
            }};
}

/// Results are in SI, so a file's numbers are converted to that. Returns their unit.
std::string convert_to_si(const ColumnInfo& column, std::vector<double>& values) {
    if (column.is_date) return date_units;
    if (column.unit == "dB" || column.unit == "dBm") {
        for (double& value : values) value = std::pow(10, value / 10) * (column.unit == "dB" ? 1 : 1e-3);
        return column.unit == "dB" ? "1" : "W";
    }
    const std::optional<Unit> unit = parse_unit(column.unit);
    if (!unit) return column.unit;
    for (double& value : values) value *= unit->factor;
    return si_unit_like(*unit);
}

void add_file_columns(const std::filesystem::path& path, const DataSource& source, Presentation& shown) {
    DataReport report;
    const Array table = read_data(path, source, report);
    for (const std::size_t k : {0, 1}) {
        std::vector<double> values = to_doubles(sliced(table, {{0, table.shape[0]}, {k}}));
        const ColumnInfo& column = report.info.column(k);
        const Dataset dataset{
            .name = k == 0 ? file_x : file_y, .scales = {k == 0 ? "" : file_x}, .units = convert_to_si(column, values)};
        shown.derived.push_back(held_values(dataset, values));
        shown.symbols[dataset.name] = column.name.empty() ? std::string(1, "xy"[k]) : column.name;
    }
}

bool has_axis_function(const Formula::Syntax& formula) {
    return (formula.kind == Formula::Syntax::Kind::call &&
            std::ranges::count(analysis::function_names(), formula.name) > 0) ||
           std::ranges::any_of(formula.arguments, has_axis_function);
}

/// Across a sweep, a parameter takes each point's own value.
analysis::Source source_across(const std::shared_ptr<const Result>& result, const Formula& formula) {
    analysis::Source source = source_of(result);
    const auto is_over_points = [&](const std::string& name) {
        return result->find(name) != nullptr && lies_over_points(*result, result->dataset(name));
    };
    if (std::ranges::none_of(formula.names(), is_over_points)) return source;
    for (const std::string& axis : std::vector(source.axes.periodic)) source.axes.periodic.push_back("common_" + axis);
    for (const auto& [other, usual] : std::map(source.axes.other_scales))
        source.axes.other_scales["common_" + other] = "common_" + usual;
    for (const auto& [name, value] : source.parameters) {
        if (result->find(name) == nullptr && is_over_points("all_" + name))
            source.datasets.emplace_back(result->dataset("all_" + name)).name = name;
    }
    source.read = [result](const std::string& name, const Slab& slab) {
        return result->read(result->find(name) != nullptr ? name : "all_" + name, slab);
    };
    return source;
}

/// A formula of parameters alone, at many values between the ends of a sweep's first axis.
void add_curve(const Result& point, const std::string& text, Presentation& shown) {
    constexpr std::size_t samples = 257;
    const std::vector<double> swept = values_of(*point.study(), study_axis(0));
    if (swept.empty()) throw NoDataYet(study_axis(0));
    const auto [low, high] = std::ranges::minmax(swept);
    Value tree = point.catalogue().tree;
    const std::string key = key_of_axis(tree, 0);
    const Formula formula(text);
    std::vector<double> along_axis, values;
    for (std::size_t k = 0; k < samples; ++k) {
        const double part = static_cast<double>(k) / (samples - 1);
        along_axis.push_back(low > 0 ? low * std::pow(high / low, part) : std::lerp(low, high, part));
        if (key.starts_with("parameters.")) set_in(tree, key, {along_axis.back()});
        const Complex value = formula.lower(parameters_in(tree, "")).value;
        values.push_back(value.is_real() ? value.re.constant().value_or(NAN) : NAN);
    }
    shown.derived.push_back(
        held_values({.name = "curve_axis", .units = point.study()->dataset(study_axis(0)).units}, along_axis));
    shown.derived.push_back(held_values({.name = text, .scales = {"curve_axis"}, .units = ""}, values));
    shown.symbols["curve_axis"] = point.symbol(study_axis(0));
}

template <class Add>
std::shared_ptr<const Result> extended(const Result& result, const std::string& key, const Add& add) {
    return result.cached(key, [&] {
        auto catalogue = std::make_shared<Catalogue>(result.catalogue());
        add(catalogue->presentation);
        catalogue->complete();
        return result.with(catalogue);
    });
}

}  // namespace

std::shared_ptr<const Result> with_datasets_for(const Result& result, const Layer& layer) {
    std::shared_ptr<const Result> all(std::shared_ptr<void>(), &result);
    if (!layer.file.empty()) {
        const Value written = *parse_toml("file = " + layer.file, "").find("file");
        const DataSource source = describe_source(written, view_key().member("layer").member("file"), {}, {});
        const std::filesystem::path path = std::filesystem::path(layer.folder) / source.file;
        all = extended(result, layer.file + file_stamp(path),
                       [&](Presentation& shown) { add_file_columns(path, source, shown); });
    }
    for (const std::string* text : {&layer.data, &layer.x, &layer.error, &layer.colour_by}) {
        if (text->empty() || all->find(*text) != nullptr) continue;
        const Formula formula(*text, analysis::function_names());
        const auto is_dataset = [&](const std::string& name) { return all->find(name) != nullptr; };
        if (has_axis_function(formula.syntax())) {
            // The copy has a cache of its own, so that no result holds itself.
            all = extended(*all, *text, [&](Presentation& shown) {
                const auto copy = all->with(std::make_shared<const Catalogue>(all->catalogue()));
                std::ranges::move(formula_datasets(source_across(copy, formula), {}, *text, *text),
                                  std::back_inserter(shown.derived));
            });
        } else if (text == &layer.data && layer.x.empty() && all->find(study_axis(0)) != nullptr &&
                   std::ranges::none_of(formula.names(), is_dataset)) {
            all = extended(*all, *text, [&](Presentation& shown) { add_curve(*all, *text, shown); });
        }
    }
    return all;
}

}  // namespace orrery

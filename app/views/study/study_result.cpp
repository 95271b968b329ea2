#include "app/views/study/study_result.hpp"

#include <algorithm>
#include <utility>

#include "app/project/project.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/study/study_views.hpp"
#include "app/views/study/sweep_presentation.hpp"
#include "app/views/study/swept_parameters.hpp"

namespace orrery {
namespace {

using ResultPointer = std::shared_ptr<const Result>;

/// Omits the model's views if they need datasets that were not collected, or that a failed point lacks.
std::shared_ptr<Catalogue> catalogue_of_run(const Result& whole, const Value::Table& changes,
                                            std::vector<Dataset> datasets, const Indices& point, bool is_presentable) {
    auto catalogue = std::make_shared<Catalogue>(whole.catalogue());
    for (Derived& entry : catalogue->recomputed) {
        entry.read = [read = std::move(entry.read), point](const ResultReader& result, const Slab& slab) {
            return without_leading(read(result, within(point, slab)), point.size());
        };
    }
    catalogue->datasets = std::move(datasets);
    catalogue->presentation = {};
    catalogue->kind = Catalogue::Kind::run;
    try {
        for (const auto& [key, value] : changes) set_in(catalogue->tree, key, value);
        catalogue->parameters = parameters_in(catalogue->tree, whole.path());
        if (is_presentable) catalogue->present_model(whole.path());
    } catch (const InputError&) {
        catalogue->presentation = {};
    }
    if (catalogue->presentation.derived.empty()) catalogue->presentation.derived = catalogue->recomputed;
    catalogue->complete();
    return catalogue;
}

ResultPointer best_run(const ResultPointer& fit) {
    const bool is_optimum = fit->find("fit_values") == nullptr;
    const bool has_ended = is_optimum ? fit->find("history_objective") != nullptr : fit->shape("fit_errors")[0] > 0;
    const auto catalogue = catalogue_of_run(*fit, has_ended ? fitted_values(*fit) : Value::Table(),
                                            fit->catalogue().datasets, {}, has_ended);
    is_optimum ? add_optimum_views(*catalogue) : add_fit_views(*catalogue);
    return std::make_shared<const Result>(catalogue, fit, std::vector<std::size_t>(), fit->counts());
}

/// Whether all completed points have the same values on this axis. For a large sweep it compares a sample.
bool is_common(const Result& sweep, const Dataset& axis, const std::vector<std::size_t>& done, const Shape& points) {
    constexpr std::size_t max_compared = 1U << 18U;
    if (done.empty()) return false;
    const std::size_t extent = axis.shape[0], count = std::max<std::size_t>(max_compared / count_of(points), 2),
                      step = divide_up(extent, count);
    for (const Slice& part : {Slice{0, divide_up(extent, step), step}, Slice{extent - 1}}) {
        Slab slab = whole(points);
        slab.push_back(part);
        const Array values = sweep.read(axis.name, slab);
        const std::size_t bytes = part.count * bytes_of(values.element);
        const auto of = [&](std::size_t point) { return std::span(values.bytes).subspan(point * bytes, bytes); };
        if (!std::ranges::all_of(done, [&](std::size_t point) { return std::ranges::equal(of(point), of(done[0])); }))
            return false;
    }
    return true;
}

/// Adds the sweep's datasets to a point. Their axes are `common_NAME` if all points agree on it, and otherwise
/// `all_NAME`.
void add_whole_sweep(Catalogue& point, const ResultPointer& sweep, const SweepOutline& outline,
                     const std::vector<std::size_t>& done) {
    Presentation& presentation = point.presentation;
    const auto forward = [&](Dataset dataset, const std::string& name) {
        const auto read = [sweep, own = std::exchange(dataset.name, name)](const ResultReader&, const Slab& slab) {
            return sweep->read(own, slab);
        };
        presentation.derived.push_back({dataset, read});
    };
    const std::size_t dimensions = outline.points.size();
    std::map<std::string, std::string> common{{"", ""}};
    const auto common_axis = [&](const std::string& name) {
        if (common.contains(name)) return common[name];
        if (!has_dataset(outline.own, name)) return common[name];
        Dataset axis = dataset_named(outline.own, name);
        if (axis.scalar || axis.shape.size() != 1 || axis.shape[0] == 0) return common[name];
        if (!is_common(*sweep, axis, done, outline.points)) return common[name] = "all_" + name;
        const auto read = [sweep, name, at = indices_of(done[0], outline.points)](const ResultReader&,
                                                                                  const Slab& slab) {
            return without_leading(sweep->read(name, within(at, slab)), at.size());
        };
        axis.name = "common_" + name;
        axis.scales = {""};
        presentation.symbols[axis.name] = presentation.symbols.contains(name) ? presentation.symbols[name] : name;
        presentation.derived.push_back({axis, read});
        return common[name] = axis.name;
    };
    for (const Dataset& own : outline.own) {
        for (const std::string prefix : {"", "last_"}) {
            const Dataset* found = sweep->find(prefix + own.name);
            if (found == nullptr || count_of(found->shape) == 0) continue;
            Dataset dataset = *found;
            for (std::size_t d = dataset.shape.size(), from = own.shape.size(); d > dimensions;)
                dataset.scales[--d] = common_axis(own.scales[--from]);
            if (prefix.empty() && own.shape.size() == 1 && own.scales[0].empty() && is_an_axis(outline.own, own.name))
                dataset.scales.back() = common_axis(own.name);
            const std::string name = (prefix.empty() ? "all_" : prefix) + own.name;
            presentation.symbols[name] =
                presentation.symbols.contains(own.name) ? presentation.symbols[own.name] : own.name;
            forward(dataset, name);
        }
    }
    for (const std::string& name : sweep->names()) {
        if (name.starts_with("study_") && name != study_shapes && name != study_done && !has_dataset(outline.own, name))
            forward(sweep->dataset(name), name);
    }
    for (Derived& parameter : swept_parameters(sweep)) {
        presentation.symbols[parameter.dataset.name] = parameter.dataset.name.substr(std::string_view("all_").size());
        presentation.derived.push_back(std::move(parameter));
    }
    std::ranges::copy(sweep->presentation().selectors, std::back_inserter(presentation.selectors));
    presentation.symbols.insert(sweep->presentation().symbols.begin(), sweep->presentation().symbols.end());
}

/// A point that is not done has the padded datasets, without any valid entries.
std::pair<std::shared_ptr<Catalogue>, ResultPointer> stored_point(const ResultPointer& sweep, const SweepLayout& layout,
                                                                  const Indices& indices, bool is_presentable) {
    std::vector<Dataset> datasets = layout.own();
    Counts counts;
    const bool has_begun = count_of(sweep->shape(study_done)) > 0;
    if (has_begun && sweep->read(study_done, within(indices, {}))[0] != 0.0) {
        const std::size_t columns = dataset_named(layout.stored(), study_shapes).shape.back();
        datasets = layout.datasets_by(sweep->read_as_stored(study_shapes, within(indices, {{0, columns}})));
        for (const Dataset& dataset : datasets) counts[dataset.name] = dataset.shape[0];
    }
    const auto catalogue = catalogue_of_run(*sweep, has_begun ? values_at(*sweep, indices) : Value::Table(), datasets,
                                            indices, is_presentable);
    return {catalogue, std::make_shared<const Result>(catalogue, sweep, indices, counts)};
}

ResultPointer point_of(const ResultPointer& sweep, const Position& position) {
    const SweepLayout layout(sweep->catalogue().datasets);
    if (count_of(layout.points()) == 0)
        throw InputError("this shard has no points", "Merge it with the others.", {sweep->path()});
    const auto held = sweep->path().empty() ? nullptr : hold_result_open(sweep->path());
    const std::vector<double> flags = values_of(*sweep, study_done);
    std::vector<std::size_t> done;
    for (std::size_t point = 0; point < flags.size(); ++point) {
        if (flags[point] != 0) done.push_back(point);
    }
    SweepOutline outline{layout.points(), layout.own()};
    for (const Derived& entry : sweep->catalogue().recomputed) {
        std::erase_if(outline.own, [&](const Dataset& stored) { return stored.name == entry.dataset.name; });
        outline.own.push_back(entry.dataset);
        outline.own.back().scales.resize(entry.dataset.shape.size());
    }

    const bool has_all = sweep->catalogue().tree.find(KeyPath{"study", "collect"}) == nullptr;
    const auto [catalogue, point] = stored_point(sweep, layout, point_at(*sweep, position), has_all);
    if (catalogue->presentation.views.empty()) add_plain_views(*catalogue, *point, "Point");
    add_whole_sweep(*catalogue, sweep, outline, done);
    catalogue->complete();
    add_sweep_views(*catalogue, *point, outline);
    return point;
}

}  // namespace

std::shared_ptr<const Result> bare_point(const ResultPointer& sweep, const Indices& indices) {
    return stored_point(sweep, SweepLayout(sweep->catalogue().datasets), indices, false).second;
}

std::vector<std::size_t> point_at(const Result& sweep, const Position& position) {
    std::vector<std::size_t> indices;
    for (const Selector& selector : sweep.presentation().selectors) indices.push_back(position.of(selector));
    return indices;
}

const Dataset& best_values_of(const Result& fit) {
    return fit.dataset(fit.find("fit_values") != nullptr ? "fit_values" : "best_values");
}

Value::Table fitted_values(const Result& fit) {
    const std::vector<double> values = values_of(fit, best_values_of(fit).name);
    const std::vector<Heading>& keys = best_values_of(fit).headings;
    Value::Table changes;
    for (std::size_t k = 0; k < std::min(values.size(), keys.size()); ++k)
        changes.push_back({keys[k].name, {values[k]}});
    return changes;
}

Value::Table values_at(const Result& sweep, const std::vector<std::size_t>& indices) {
    const Value& tree = sweep.catalogue().tree;
    Shape lengths;
    while (const Dataset* axis = sweep.find(study_axis(lengths.size()))) lengths.push_back(axis->shape[0]);
    const Value* together = tree.find(KeyPath{"study", "together"});
    std::vector<std::size_t> places = indices;
    if (sweep.find(study_point) != nullptr)
        places = indices_of(static_cast<std::size_t>(sweep.read(study_point, {{indices[0]}})[0].real()), lengths);
    if (together != nullptr && to_toml(*together) == "true") places.assign(lengths.size(), places.back());
    Value::Table changes;
    for (std::size_t k = 0; k < std::min(lengths.size(), places.size()); ++k) {
        const std::string key = key_of_axis(tree, k);
        const Value* listed = axis_in(tree, k)->find(KeyPath{"values", std::to_string(places[k])});
        if (listed == nullptr) listed = axis_in(tree, k)->find("values");
        changes.push_back(
            {key, listed != nullptr ? *listed : Value{sweep.read(study_axis(k), {{places[k]}})[0].real()}});
    }
    return changes;
}

std::shared_ptr<const Result> as_shown(const ResultPointer& result, const Position& position) {
    if (!result || result->catalogue().kind == Catalogue::Kind::run) return result;
    return result->catalogue().kind == Catalogue::Kind::fit ? best_run(result) : point_of(result, position);
}

}  // namespace orrery

#include "app/study/sweep/continuation.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "app/analysis/analysis.hpp"
#include "app/project/changes.hpp"
#include "app/views/study/swept_parameters.hpp"
#include "compute/base/text.hpp"
#include "models/settings/units.hpp"

namespace orrery {
namespace {

/// As a model reads an earlier result, so that it resamples a state from another grid.
constexpr const char *earlier_file = "(the point before).h5", *results_group = "/results/";

/// The key's value at a point, with the parameters worked out where it is one number.
std::string value_at_point(const Project& project, const Value::Table& changes, const std::string& key) {
    Value tree = project.tree;
    for (const auto& [path, value] : changes) set_in(tree, path, value);
    const Value* value = tree.find(split(key, '.'));
    if (value == nullptr) return "";
    std::vector<std::string> items;
    for (const Value& item : value->as<Value::List>() != nullptr ? *value->as<Value::List>() : Value::List{*value}) {
        items.push_back(to_toml(item));
        try {
            if (item.as<std::string>() != nullptr)
                items.back() =
                    to_toml({parse_quantity(*item.as<std::string>(), parameters_in(tree, project.path)).value});
        } catch (const InputError&) {
            continue;  // It is a formula of more than the parameters.
        }
    }
    return joined(items);
}

}  // namespace

ContinuedStart::ContinuedStart(const Project& project, const Setting& key) {
    if (project.model->continuation == nullptr) {
        std::vector<std::string> able;
        for (const Model& model : all_models()) {
            if (model.continuation != nullptr) able.push_back(model.name);
        }
        key.refuse("a run of this model has no final state to start another from",
                   "Remove it. It is for " + joined(able, " and ") + ".");
    }
    from_ = project.model->continuation(*project.tree.find("setup"));
    const std::vector<Dataset> stored = project.problem->datasets(project.compute.precision);
    for (const std::string& name : datasets()) {
        if (!has_dataset(stored, name))
            key.refuse(fmt::format("the run does not store `{}`, which the next point starts from", name),
                       "Store it too.");
    }
}

std::vector<std::string> ContinuedStart::datasets() const {
    std::vector<std::string> names;
    for (const auto& [key, dataset] : from_.states) names.push_back(dataset);
    return names;
}

InMemoryArrays ContinuedStart::start_from(const Project& project, const Value::Table& earlier,
                                          const std::map<std::string, Array>& results, Value::Table& changes) const {
    for (const std::string& name : from_.first_only) {
        // One that the sweep varies is meant to act at each point.
        const std::string key = "setup." + name;
        if (value_at_point(project, earlier, key) == value_at_point(project, changes, key))
            changes.push_back({key, {}});
    }
    InMemoryArrays held{earlier_file};
    for (const auto& [key, dataset] : from_.states) {
        const Array& frames = results.at(dataset);
        Slab last = whole(frames.shape);
        last[0] = {frames.shape[0] - 1};
        held.by_dataset[results_group + dataset] = shared(widened(without_leading(sliced(frames, last), 1)));
        changes.push_back(
            {"setup." + key, {Value::Table{{"file", {earlier_file}}, {"dataset", {results_group + dataset}}}}});
    }
    for (const std::string& axis : from_.axes) {
        if (results.contains(axis)) held.by_dataset[results_group + axis] = shared(widened(results.at(axis)));
    }
    return held;
}

}  // namespace orrery

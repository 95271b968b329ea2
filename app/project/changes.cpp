#include "app/project/changes.hpp"

#include <algorithm>

#include "app/project/project.hpp"
#include "app/study/study_keys.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

Value at(const Value& tree, const KeyPath& path) {
    const Value* found = tree.find(path);
    return found != nullptr ? *found : Value();
}

bool is_table(const Value& value) {
    return value.as<Value::Table>() != nullptr;
}

bool is_list_of_tables(const Value& value) {
    const auto* list = value.as<Value::List>();
    return list != nullptr && !list->empty() && std::ranges::all_of(*list, is_table);
}

/// The names in either table, in order of first appearance.
std::vector<std::string> names_in(const Value& first, const Value& second) {
    std::vector<std::string> names;
    for (const Value* side : {&first, &second}) {
        for (const auto& entry : is_table(*side) ? *side->as<Value::Table>() : Value::Table()) {
            if (std::ranges::count(names, entry.name) == 0) names.push_back(entry.name);
        }
    }
    return names;
}

std::string with_changed_items(std::string text, const KeyPath& path, Value::List before, const Value::List& after) {
    while (before.size() > after.size()) {
        // The removed item is taken to be the one whose removal leaves the fewest differences.
        std::vector<std::size_t> costs;
        for (std::size_t gone = 0; gone < before.size(); ++gone) {
            costs.push_back(0);
            for (std::size_t k = 0; k < after.size(); ++k)
                costs.back() += differences(before[k < gone ? k : k + 1], after[k]).size();
        }
        const auto gone = std::ranges::min_element(costs) - costs.begin();
        text = without_value(text, below(path, std::to_string(gone)));
        before.erase(before.begin() + gone);
    }
    for (std::size_t k = 0; k < after.size(); ++k) {
        if (k >= before.size()) text = with_table_appended(text, path);
        text = with_changes(std::move(text), below(path, std::to_string(k)),
                            k < before.size() ? before[k] : Value{Value::Table{}}, after[k]);
    }
    return text;
}

}  // namespace

std::vector<Difference> differences(const Value& before, const Value& after, const KeyPath& path) {
    std::vector<std::string> names;
    const auto *old_list = before.as<Value::List>(), *new_list = after.as<Value::List>();
    if (is_table(before) && is_table(after)) {
        names = names_in(before, after);
    } else if (is_list_of_tables(before) && is_list_of_tables(after) && old_list->size() == new_list->size()) {
        for (std::size_t k = 0; k < old_list->size(); ++k) names.push_back(std::to_string(k));
    } else if (to_toml(before) != to_toml(after)) {
        return {{path, before, after}};
    }
    std::vector<Difference> found;
    for (const std::string& name : names)
        std::ranges::move(differences(at(before, {name}), at(after, {name}), below(path, name)),
                          std::back_inserter(found));
    return found;
}

Value tables_of(const Value& tree, const std::vector<std::string>& names) {
    Value::Table parts;
    for (const std::string& name : names)
        parts.push_back({name, tree.find(name) != nullptr ? *tree.find(name) : Value{Value::Table{}}});
    return {parts};
}

Value settings_of(const Value& tree) {
    Value settings = tables_of(tree, {"model", "parameters", "setup"});
    if (study_kind_in(tree) != "none") set_in(settings, "study", *tree.find("study"));
    Value::Table compute;
    for (const char* name : {"precision", "seed"}) {
        const Value given = at(tree, {"compute", name});
        compute.push_back({name, given.is_absent() ? project_keys().member("compute").member(name).fallback : given});
    }
    std::get<Value::Table>(settings.content).push_back({"compute", {compute}});
    return settings;
}

std::string with_changes(std::string text, const KeyPath& path, const Value& before, const Value& after) {
    if (differences(before, after).empty()) return text;
    if (after.is_absent()) return without_value(text, path);
    if (is_list_of_tables(after) && (before.is_absent() || is_list_of_tables(before))) {
        return with_changed_items(std::move(text), path, before.is_absent() ? Value::List() : *before.as<Value::List>(),
                                  *after.as<Value::List>());
    }
    if (!is_table(after) || !(before.is_absent() || is_table(before))) return with_value(text, path, to_toml(after));
    for (const std::string& name : names_in(before, after))
        text = with_changes(std::move(text), below(path, name), at(before, {name}), at(after, {name}));
    return text;
}

std::string with_settings_of(const std::string& text, const Value& other) {
    const Value tree = parse_toml(text, "");
    Value before = settings_of(tree);
    if (study_kind_in(other) != "none" && tree.find("study") != nullptr) set_in(before, "study", *tree.find("study"));
    return with_changes(text, {}, before, settings_of(other));
}

std::vector<std::string> assignments_between(const Value& saved, const Value& edited) {
    const std::vector<std::string> tables{"model", "parameters", "setup", "analysis", "compute", "study"};
    const Value before = tables_of(saved, tables), after = tables_of(edited, tables);
    std::vector<KeyPath> paths;
    for (const Difference& difference : differences(before, after)) {
        // A flag can neither remove a key nor add a parameter, but it can replace their table.
        const bool by_table =
            difference.after.is_absent() || (difference.path[0] == "parameters" && difference.before.is_absent());
        paths.emplace_back(difference.path.begin(), difference.path.end() - (by_table ? 1 : 0));
    }
    std::ranges::sort(paths);
    const auto contains = [](const KeyPath& outer, const KeyPath& inner) {
        return std::ranges::mismatch(outer, inner).in1 == outer.end();
    };
    std::vector<std::string> assignments;
    for (std::size_t k = 0, last = 0; k < paths.size(); ++k) {
        if (k > 0 && contains(paths[last], paths[k])) continue;
        assignments.push_back(joined(paths[last = k], ".") + "=" + to_toml(at(after, paths[k])));
    }
    return assignments;
}

}  // namespace orrery

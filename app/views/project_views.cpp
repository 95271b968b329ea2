#include "app/views/project_views.hpp"

#include <algorithm>
#include <utility>
#include "app/project/changes.hpp"
#include "app/project/project.hpp"
#include "app/project/toml_text.hpp"
#include "app/views/view_keys.hpp"

namespace orrery {
namespace {

struct WrittenView {
    Value table;
    View view;  ///< With the keys of the default view that it is based on.
};

bool replaces_defaults(const WrittenView& written) {
    return written.view.based_on.empty() && !written.view.extra;
}

/// The default views, and the tables of the project.
struct StoredViews {
    StoredViews(const Value& project, const Result* result, const std::filesystem::path& folder,
                const std::string& file) {
        if (result != nullptr) defaults = result->presentation().views;
        for (View& view : defaults) {
            const std::string name = view.page + "/" + view.title;
            std::string unique = name;
            for (int k = 2; find_default(unique) != nullptr; ++k) unique = name + " " + std::to_string(k);
            view.based_on = unique;
        }
        read_tables(project, folder, file);
        if (std::ranges::none_of(written, replaces_defaults)) return;

        std::optional<std::string> kept;
        if (result != nullptr && result->study() && !defaults.empty()) kept = defaults[0].page;
        if (std::ranges::any_of(
                written, [&](const WrittenView& own) { return replaces_defaults(own) && own.view.page == kept; }))
            kept.reset();
        std::erase_if(defaults, [&](const View& view) { return view.page != kept; });
    }

    [[nodiscard]] const View* find_default(const std::string& name) const {
        const auto found = std::ranges::find(defaults, name, &View::based_on);
        return found == defaults.end() ? nullptr : &*found;
    }

    void read_tables(const Value& project, const std::filesystem::path& folder, const std::string& file) {
        const Value* all = project.find("view");
        if (all == nullptr) return;
        const Value* given = project.find("parameters");
        const Scope parameters = given != nullptr ? bind_parameters(*given, file, true).values : Scope();
        const Place outer = place_of(*all, "view", {file}, file);
        const auto* list = all->as<Value::List>();
        for (const Value& table : list != nullptr ? *list : Value::List{*all}) {
            const Place place = list != nullptr ? place_of(table, std::to_string(written.size()), outer, file) : outer;
            const Value* name = table.find("based_on");
            const View* base = name != nullptr && name->as<std::string>() != nullptr
                                   ? find_default(*name->as<std::string>())
                                   : nullptr;
            Value merged = base != nullptr ? table_of(*base) : table;
            for (const auto& [key, value] : base != nullptr ? *table.as<Value::Table>() : Value::Table())
                set_in(merged, key, value);
            written.push_back({table, read_view(merged, place, parameters, folder)});
        }
    }

    /// Absent if the view is as by default.
    [[nodiscard]] Value change_of(View base, const std::vector<View>& views) const {
        const auto now = std::ranges::find(views, base.based_on, &View::based_on);
        if (now == views.end()) return table_of({.based_on = base.based_on, .hidden = true});
        base.based_on.clear();
        const Value table = table_of(*now, base);
        return table.as<Value::Table>()->size() > 1 ? table : Value();
    }

    /// The table as `with_views` would have written it, so that units and comments stay where nothing changes.
    [[nodiscard]] Value normal_form(const WrittenView& own) const {
        if (own.view.based_on.empty()) return table_of(own.view);
        Value table = own.table;
        const View* base = find_default(own.view.based_on);
        const Value changes = base != nullptr && !own.view.hidden ? change_of(*base, {own.view}) : Value();
        for (const auto& [key, value] : changes.is_absent() ? Value::Table() : *changes.as<Value::Table>()) {
            if (table.find(key) != nullptr) set_in(table, key, value);
        }
        return table;
    }

    std::vector<View> defaults;
    std::vector<WrittenView> written;
};

/// Tables that were there stay in their order, and new ones follow.
Value::List tables_for(const std::vector<View>& views, const StoredViews& stored) {
    const bool are_extra = !stored.defaults.empty() && std::ranges::none_of(stored.written, replaces_defaults);
    Value::List own, tables;
    for (View view : views) {
        if (stored.find_default(view.based_on) != nullptr) continue;
        view.based_on.clear();
        view.extra = view.extra || are_extra;
        own.push_back(table_of(view));
    }
    auto next = own.begin();
    std::vector<View> unchanged = stored.defaults;
    for (const WrittenView& old : stored.written) {
        const View* base = stored.find_default(old.view.based_on);
        if (old.view.based_on.empty()) {
            if (next != own.end()) tables.push_back(*next++);
        } else if (base == nullptr) {
            tables.push_back(old.table);  // It may belong to another run, such as a sweep.
        } else if (std::erase(unchanged, *base) > 0) {
            tables.push_back(stored.change_of(*base, views));
        }
    }
    for (const View& base : unchanged) tables.push_back(stored.change_of(base, views));
    tables.insert(tables.end(), next, own.end());
    std::erase_if(tables, [](const Value& table) { return table.is_absent(); });
    return tables;
}

}  // namespace

std::vector<View> views_of(const Value& project, const Result* result, const std::filesystem::path& folder,
                           const std::string& file) {
    const StoredViews stored(project, result, folder, file);
    std::vector<View> views = stored.defaults;
    for (const auto& [table, view] : stored.written) {
        if (view.based_on.empty()) {
            views.push_back(view);
        } else if (const auto base = std::ranges::find(views, view.based_on, &View::based_on); base != views.end()) {
            *base = view;
        }
    }
    std::erase_if(views, [](const View& view) { return view.hidden; });
    return views;
}

std::string with_views(const std::string& text, const std::vector<View>& views, const Result* result) {
    if (views.empty()) return without_value(text, {"view"});
    const Value tree = parse_toml(text, "");
    const StoredViews stored(tree, result, {}, "");
    Value::List before, after = tables_for(views, stored);
    for (const WrittenView& old : stored.written) before.push_back(stored.normal_form(old));

    // A single table may stand for a list of one, but its keys then have different paths.
    const auto is_list = [](const Value* value) { return value == nullptr || value->as<Value::List>() != nullptr; };
    const bool all_lists =
        is_list(tree.find("view")) &&
        std::ranges::all_of(stored.written, [&](const WrittenView& old) { return is_list(old.table.find("layer")); });
    const auto or_absent = [](const Value::List& tables) { return tables.empty() ? Value() : Value{tables}; };
    if (!all_lists) return with_changes(without_value(text, {"view"}), {"view"}, {}, or_absent(after));
    return with_changes(text, {"view"}, or_absent(before), or_absent(after));
}

}  // namespace orrery

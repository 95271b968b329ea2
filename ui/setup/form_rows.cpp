#include "ui/setup/form_rows.hpp"

#include "app/analysis/formulas.hpp"
#include "app/project/project.hpp"
#include "compute/base/text.hpp"
#include "ui/setup/typed_value.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

using Kind = FormRow::Kind;

std::vector<std::string> entry_names(const Value* table) {
    std::vector<std::string> names;
    if (table == nullptr || table->as<Value::Table>() == nullptr) return names;
    for (const auto& entry : *table->as<Value::Table>()) names.push_back(entry.name);
    return names;
}

class RowLister {
public:
    RowLister(const Value& tree, const FormFilter& filter) : tree_(tree), filter_(filter) {}

    void add_table(const Key& table, const KeyPath& path) {
        std::string section;
        for (const Key& key : table.members) {
            if (!key.language.empty()) continue;  // Source code has its own editor.
            const bool is_own_section = key.type == Key::Type::table || key.form == Key::Form::named;
            const std::string wanted = is_own_section ? key.label : (key.group.empty() ? table.label : key.group);
            if (!is_given(key, path) && !applies(table, key, path)) continue;
            if (std::exchange(section, wanted) != wanted)
                rows.push_back({Kind::section, wanted, key.optional ? &key : nullptr,
                                key.optional ? below(path, key.name) : KeyPath()});
            add_key(key, below(path, key.name));
        }
    }

    std::vector<FormRow> rows;

private:
    [[nodiscard]] bool is_given(const Key& key, const KeyPath& table) const {
        return tree_.find(below(table, key.name)) != nullptr ||
               joined(below(table, key.name), ".") == filter_.being_edited;
    }

    [[nodiscard]] bool applies(const Key& table, const Key& key, const KeyPath& path) const {
        const auto& [sibling, choices] = key.only_when;
        if (sibling.empty()) return true;
        const Value* chosen = tree_.find(below(path, sibling));
        const auto* text = (chosen != nullptr ? *chosen : table.member(sibling).fallback).as<std::string>();
        return text != nullptr && std::ranges::count(choices, lower_case(*text)) > 0;
    }

    void add_key(const Key& key, const KeyPath& path) {
        const Value* value = tree_.find(path);
        const bool is_table = value != nullptr && value->as<Value::Table>() != nullptr;
        if (key.form == Key::Form::named) {
            for (const std::string& name : entry_names(value))
                rows.push_back({Kind::entry, name, &key, below(path, name)});
            rows.push_back({Kind::add_entry, "Add…", &key, path});
        } else if (key.type != Key::Type::table) {
            rows.push_back({Kind::field, key.label, &key, path});
            if (is_table && !key.members.empty()) add_indented(key, path);
        } else if (key.form == Key::Form::one) {
            const bool is_nested = path.size() > 2,
                       is_off = (key.optional || is_nested) && value == nullptr && filter_.search.isEmpty();
            if (is_nested) rows.push_back({Kind::table, key.label, &key, path});
            if (!is_off) is_nested ? add_indented(key, path) : add_members(key, path);
        } else {
            if (is_table) add_members(key, path);  // A table stands for a list of one.
            for (std::size_t k = 0; !is_table && value != nullptr && value->find(std::to_string(k)) != nullptr; ++k) {
                const KeyPath item = below(path, std::to_string(k));
                rows.push_back({Kind::item, key.name + " " + std::to_string(k), &key, item});
                if (!filter_.folded.contains(item) || !filter_.search.isEmpty()) add_members(key, item);
            }
            rows.push_back({Kind::add_item, "Add " + key.name, &key, path});
        }
    }

    void add_indented(const Key& table, const KeyPath& path) {
        std::size_t first = rows.size();
        add_members(table, path);
        for (; first < rows.size(); ++first) ++rows[first].depth;
    }

    void add_members(const Key& table, const KeyPath& path) {
        const bool shows_all = filter_.showing_all.contains(path) || !filter_.search.isEmpty();
        bool some_hidden = false;
        for (const Key& key : table.members) {
            const bool shown = is_given(key, path) || (applies(table, key, path) && (!key.advanced || shows_all));
            if (shown) add_key(key, below(path, key.name));
            some_hidden = some_hidden || (!shown && applies(table, key, path));
        }
        if (some_hidden) rows.push_back({Kind::show_all, "More keys…", &table, path});
    }

    const Value& tree_;
    const FormFilter& filter_;
};

/// The matching rows, with their headings.
std::vector<FormRow> matching(const std::vector<FormRow>& rows, const QString& search) {
    std::vector<FormRow> kept;
    std::optional<FormRow> section, item;
    std::string title;
    for (const FormRow& row : rows) {
        if (row.kind == Kind::section) {
            section = row;
            item.reset();
            title = row.label;
        }
        if (row.kind == Kind::item) item = row;
        if (row.kind != Kind::field && row.kind != Kind::entry && row.kind != Kind::add_entry) continue;
        if (!qt(joined({title, row.label, row.path.back(), row.key->help}, "\n")).contains(search, Qt::CaseInsensitive))
            continue;
        for (auto* heading : {&section, &item}) {
            if (*heading) kept.push_back(*std::exchange(*heading, std::nullopt));
        }
        kept.push_back(row);
    }
    return kept;
}

QStringList names_for(const Value& tree, const Key& key) {
    std::vector<std::string> names = reserved_names();
    const auto add = [&](const std::vector<std::string>& more) { names.insert(names.end(), more.begin(), more.end()); };
    add(entry_names(tree.find("parameters")));
    if (const Model* model = model_named_in(tree)) {
        for (const std::string& word : split(key.variables, ' '))
            add(model->variables.contains(word) ? model->variables.at(word) : std::vector{word});
        if (key.variables == "datasets") {
            std::erase(names, key.variables);
            add(analysis::function_names());
            add(entry_names(tree.find("analysis")));

            for (const ResultHelp& row : model->results) add(split(row.names, ' '));
        }
        for (const Key& other : model->setup.members) {
            if ((other.type == Key::Type::data) != (key.variables == "datasets") && other.form == Key::Form::named)
                add(entry_names(tree.find(KeyPath{"setup", other.name})));
        }
    }
    return qt(joined(names, " ")).split(' ', Qt::SkipEmptyParts);
}

}  // namespace

FormSource whole_project() {
    const auto tables = [](const Value& tree) {
        const Key& keys = project_keys();
        static const Key head{.members = {keys.member("title"), keys.member("notes"), keys.member("parameters")}};
        std::vector<FormTable> all{{&head, {}}};
        if (const Model* model = model_named_in(tree)) all.push_back({&model->setup, {"setup"}});
        static const Key analysis{.members = {keys.member("analysis")}};
        all.push_back({&analysis, {}});
        static const Key study = [&] {
            Key without_shard = keys.member("study");
            std::erase_if(without_shard.members, [](const Key& key) { return key.advanced; });
            return without_shard;
        }();
        all.push_back({&study, {"study"}});
        all.push_back({&keys.member("compute"), {"compute"}});
        return all;
    };
    return {tables, names_for};
}

QString heading_of(const FormRow& item, const Value& tree) {
    std::vector<std::string> words;
    for (const std::string& member : item.key->summary) {
        const Value* value = tree.find(below(item.path, member));
        if (value != nullptr && value->as<Value::Table>() == nullptr) words.push_back(to_typed(*value));
    }
    return words.empty() ? qt(item.label).left(1).toUpper() + qt(item.label).mid(1)
                         : qt(item.path.back() + "  " + joined(words));
}

std::vector<FormRow> rows_of(const std::vector<FormTable>& tables, const Value& tree, const FormFilter& filter) {
    RowLister lister(tree, filter);
    for (const auto& [key, path] : tables) lister.add_table(*key, path);
    return filter.search.isEmpty() ? lister.rows : matching(lister.rows, filter.search);
}

}  // namespace orrery::ui

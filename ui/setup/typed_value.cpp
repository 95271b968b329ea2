#include "ui/setup/typed_value.hpp"

#include "app/project/toml_text.hpp"
#include "compute/base/text.hpp"
#include "compute/formula/formula.hpp"
#include "models/settings/setting.hpp"

namespace orrery::ui {
namespace {

/// Splits at the commas outside all brackets.
std::vector<std::string_view> items_of(std::string_view text) {
    std::vector<std::string_view> items;
    int depth = 0;
    for (std::size_t start = 0, at = 0; at <= text.size(); ++at) {
        if (at < text.size() && std::string_view("([{").find(text[at]) != std::string_view::npos) ++depth;
        if (at < text.size() && std::string_view(")]}").find(text[at]) != std::string_view::npos) --depth;
        if (at < text.size() && (text[at] != ',' || depth != 0)) continue;
        if (at < text.size() || !trimmed(text.substr(start)).empty())
            items.push_back(trimmed(text.substr(start, at - start)));
        start = at + 1;
    }
    return items;
}

std::string list_from(std::string_view text, int depth);

std::string item_from(std::string_view text, int depth) {
    const bool is_list = depth < 8 && text.starts_with('[') && text.ends_with(']');
    return is_list ? list_from(text.substr(1, text.size() - 2), depth + 1) : as_toml_value(text);
}

std::string list_from(std::string_view text, int depth) {
    std::vector<std::string> items;
    for (const std::string_view item : items_of(text)) items.push_back(item_from(item, depth));
    return "[" + joined(items) + "]";
}

}  // namespace

std::vector<std::vector<std::string>> cells_of(const Value& value) {
    const auto* list = value.as<Value::List>();
    const Value::List rows = list != nullptr ? *list : Value::List{value};
    std::vector<std::vector<std::string>> cells(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (const auto* entries = rows[row].as<Value::List>()) {
            for (const Value& entry : *entries) cells[row].push_back(to_typed(entry));
        } else {
            cells[row].resize(rows.size(), "0");
            cells[row][row] = to_typed(rows[row]);
        }
    }
    return cells;
}

std::string matrix_from(const std::vector<std::vector<std::string>>& cells) {
    std::vector<std::string> rows;
    for (std::vector<std::string> row : cells) {
        for (std::string& cell : row) cell = trimmed(cell).empty() ? "0" : as_toml_value(trimmed(cell));
        if (cells.size() == 1 && row.size() == 1) return row[0];
        rows.push_back("[" + joined(row) + "]");
    }
    return "[" + joined(rows) + "]";
}

std::string to_typed(const Value& value) {
    if (const auto* text = value.as<std::string>()) return *text;
    const auto* list = value.as<Value::List>();
    if (list == nullptr || list->empty()) return to_toml(value);
    std::vector<std::string> items;
    for (const Value& item : *list)
        items.push_back(item.as<Value::List>() != nullptr ? "[" + to_typed(item) + "]" : to_typed(item));
    return items.size() == 1 && (*list)[0].as<Value::List>() != nullptr ? "[" + items[0] + "]" : joined(items);
}

std::string from_typed(const Key& key, std::string_view typed) {
    if (trimmed(typed).empty()) return "";
    if (key.type == Key::Type::text && key.form == Key::Form::list) {
        std::vector<std::string> words;
        for (const std::string_view word : items_of(typed)) words.push_back(toml_string(word));
        return "[" + joined(words) + "]";
    }
    if (key.type == Key::Type::text) return toml_string(typed);
    typed = trimmed(typed);
    const bool takes_list = (key.form != Key::Form::one || key.type == Key::Type::data || !key.columns.forms.empty()) &&
                            (key.form != Key::Form::named || key.type == Key::Type::data);
    const bool is_list = items_of(typed).size() > 1 || (key.form == Key::Form::list && !typed.starts_with('['));
    return takes_list && is_list ? list_from(typed, 0) : item_from(typed, 0);
}

std::string file_as_typed(const Value& source) {
    const Value *file = source.find("file"),
                *columns = source.find("columns") != nullptr ? source.find("columns") : source.find("column");
    if (file == nullptr || file->as<std::string>() == nullptr) return to_typed(source);
    return *file->as<std::string>() + (columns != nullptr ? ": " + to_typed(*columns) : "");
}

std::string file_from_typed(const Key& key, std::string_view typed, const Value& before) {
    const std::size_t colon = typed.find(": ");
    const Value file{std::string(trimmed(typed.substr(0, colon)))};
    const bool has_options = before.find("file") != nullptr && to_toml(*before.find("file")) == to_toml(file);
    if (as_toml_value(typed) != toml_string(trimmed(typed)) || !names_a_file(key, file) ||
        split(*file.as<std::string>(), '.').size() < 2 || !is_identifier(split(*file.as<std::string>(), '.').back()) ||
        (colon == std::string_view::npos && !has_options))
        return from_typed(key, typed);
    Value::Table table = has_options ? *before.as<Value::Table>() : Value::Table{{"file", file}};
    std::erase_if(table, [](const Value::Entry& entry) { return entry.name == "column" || entry.name == "columns"; });
    Value::List columns;
    for (const std::string_view name : items_of(colon == std::string_view::npos ? "" : typed.substr(colon + 2)))
        columns.push_back(*parse_toml("v = " + as_toml_value(name), "").find("v"));
    if (!columns.empty())
        table.push_back(columns.size() == 1 ? Value::Entry{"column", columns[0]} : Value::Entry{"columns", {columns}});
    return to_toml({table});
}

}  // namespace orrery::ui

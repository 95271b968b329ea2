#include "app/project/toml_text.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include <optional>
#include <utility>
#include "compute/base/error.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_text_bytes = 16'000'000, max_key_parts = 64;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// toml++ recurses once for each part of a dotted key, and overflows its stack on a very long one.
void refuse_long_keys(std::string_view text, const std::string& file) {
    std::size_t dots = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '#') {
            at = std::min(text.find('\n', at), text.size()) - 1;
        } else if (c == '"' || c == '\'') {
            const std::string quote(text.substr(at, 3) == std::string(3, c) ? 3 : 1, c);
            for (at += quote.size(); at < text.size() && !text.substr(at).starts_with(quote); ++at)
                at += c == '"' && text[at] == '\\' ? 1 : 0;
            at += quote.size() - 1;
            while (quote.size() == 3 && at + 1 < text.size() && text[at + 1] == c) ++at;
        } else if (c == '\n' || c == ',' || c == '=') {
            dots = 0;
        } else if (c == '.' && ++dots >= max_key_parts) {
            const auto line = static_cast<int>(std::ranges::count(text.substr(0, at), '\n')) + 1;
            throw InputError("a key has over 64 parts", "Shorten it.", {file, line});
        }
    }
}

toml::table parse_table(std::string_view text, const std::string& file) {
    if (text.size() > max_text_bytes)
        throw InputError("the project is larger than 16 MB", "Move large arrays into data files.", {file});
    refuse_long_keys(text, file);
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        const bool encoding = error.description().find("utf-8") != std::string_view::npos;
        throw InputError(
            fmt::format("not valid TOML at column {}: {}", error.source().begin.column, error.description()),
            encoding ? "Save the project as UTF-8."
                     : "Write `key = value`. Put formulas, units and words in \"straight quotes\", and paths with "
                       "backslashes in 'single quotes'. Use a decimal point.",
            {file, static_cast<int>(error.source().begin.line)});
    }
}

Value to_value(const toml::node& node) {
    Value value{.line = static_cast<int>(node.source().begin.line)};
    if (const auto* table = node.as_table()) {
        std::vector<std::pair<const toml::key*, const toml::node*>> entries;
        for (const auto& [key, item] : *table) entries.emplace_back(&key, &item);
        std::ranges::stable_sort(entries,
                                 [](auto a, auto b) { return a.first->source().begin < b.first->source().begin; });
        auto& converted = value.content.emplace<Value::Table>();
        for (const auto& [key, item] : entries) converted.push_back({std::string(key->str()), to_value(*item)});
    } else if (const auto* array = node.as_array()) {
        auto& converted = value.content.emplace<Value::List>();
        for (const toml::node& item : *array) converted.push_back(to_value(item));
    } else {
        node.visit([&]<class Node>(const Node& leaf) {
            if constexpr (toml::is_date<Node> || toml::is_time<Node> || toml::is_date_time<Node>) {
                std::ostringstream text;
                text << leaf;
                value.content = text.str();
            } else if constexpr (toml::is_value<Node>) {
                value.content = leaf.get();
            }
        });
    }
    return value;
}

std::string dotted(std::span<const std::string> path) {
    std::vector<std::string> parts;
    for (const std::string& part : path) parts.push_back(toml_key(part));
    return joined(parts, ".");
}

/// Edits a text at one path. It holds the parsed tree, and the nodes along the path as far as they exist.
class TomlEditor {
public:
    TomlEditor(const std::string& text, const KeyPath& path)
        : text_(text),
          newline_(text.find("\r\n") == std::string::npos ? "\n" : "\r\n"),
          root_(parse_table(text, "")),
          path_(path) {
        line_starts_.push_back(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
        for (auto at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1))
            line_starts_.push_back(at + 1);
        for (const std::string& part : path) {
            const toml::node* next = nullptr;
            if (const auto* table = chain_.back()->as_table()) next = table->get(part);
            const bool is_index =
                !part.empty() && part.size() < 10 && part.find_first_not_of("0123456789") == std::string::npos;
            if (const auto* array = chain_.back()->as_array(); array != nullptr && is_index)
                next = array->get(std::stoul(part));
            if (next == nullptr) break;
            chain_.push_back(next);
        }
    }

    [[nodiscard]] std::string set(const std::string& value) const {
        if (exists() && is_written_inline(*chain_.back())) return replaced(*chain_.back(), value);
        // One of several [[headers]]: rewrite the list inline.
        if (exists() && chain_[chain_.size() - 2]->is_array()) {
            Value list = to_value(*chain_[chain_.size() - 2]);
            std::get<Value::List>(list.content)[std::stoul(path_.back())] =
                *parse_toml("item = " + value, "").find("item");
            return with_value(text_, KeyPath(path_.begin(), path_.end() - 1), to_toml(list));
        }
        if (exists()) return with_value(removed(), path_, value);
        if (!chain_.back()->is_table()) {
            const std::size_t found = chain_.size() - 1;
            throw InputError(fmt::format("`{}` has no entry `{}`", dotted(std::span(path_).first(found)), path_[found]),
                             "List items are numbered from 0, and must already exist.", {.key = joined(path_, ".")});
        }
        // A table implied only by dotted keys has no text of its own, so add the key to the enclosing table.
        std::size_t depth = chain_.size() - 1;
        while (depth > 0 && !is_written_inline(*chain_[depth]) && !starts_with_header(*chain_[depth])) --depth;
        const toml::table& table = *chain_[depth]->as_table();
        const std::string entry = dotted(std::span(path_).subspan(depth)) + " = " + value;
        if (table.is_inline()) {
            const std::size_t brace = offset_of(table.source().end) - 1,
                              end = text_.find_last_not_of(" \t", brace - 1) + 1;
            return text_.substr(0, end) + (table.empty() ? " " : ", ") + entry + " " + text_.substr(brace);
        }
        const bool in_list = std::ranges::any_of(chain_, &toml::node::is_array);
        if (in_list || (chain_.size() == path_.size() && (depth == 0 || has_own_header(table)))) {
            return inserted(end_of_line(last_own_line(table, depth == 0 ? 0 : table.source().begin.line)), entry);
        }
        const std::string header = "[" + dotted(std::span(path_).first(path_.size() - 1)) + "]";
        return inserted(text_.size(), newline_ + header + newline_ + toml_key(path_.back()) + " = " + value);
    }

    [[nodiscard]] std::string removed() const {
        if (!exists()) return text_;
        for (std::size_t depth = chain_.size() - 1; depth-- > 1;) {
            if (!is_written_inline(*chain_[depth])) continue;
            Value rest = to_value(*chain_[depth]);
            erase(rest, std::span(path_).subspan(depth));
            return replaced(*chain_[depth], to_toml(rest));
        }
        std::vector<bool> removed_lines(line_starts_.size() + 1);
        mark_lines(*chain_.back(), removed_lines);
        std::string kept = text_.substr(0, line_starts_[0]);
        for (std::size_t line = 1; line < removed_lines.size(); ++line) {
            const auto content =
                std::string_view(text_).substr(end_of_line(line - 1), end_of_line(line) - end_of_line(line - 1));
            const bool gap_before_header = line + 1 < removed_lines.size() && removed_lines[line + 1] &&
                                           trimmed(content).empty() &&
                                           trimmed(std::string_view(text_).substr(end_of_line(line))).starts_with('[');
            if (!removed_lines[line] && !gap_before_header) kept += content;
        }
        return kept;
    }

    [[nodiscard]] std::string appended() const {
        if (exists() && is_written_inline(*chain_.back())) {
            Value list = to_value(*chain_.back());
            if (auto* items = std::get_if<Value::List>(&list.content)) items->push_back({Value::Table{}});
            return replaced(*chain_.back(), to_toml(list));
        }
        if (std::ranges::any_of(chain_, [&](const toml::node* node) { return is_written_inline(*node); }))
            return set("[{}]");
        // A header has no index: it belongs to the last list item above it.
        KeyPath names;
        const toml::node* around = exists() ? chain_.back() : nullptr;
        for (std::size_t depth = 0; depth < path_.size(); ++depth) {
            const bool is_index = depth + 1 < chain_.size() && chain_[depth]->is_array();
            if (!is_index) names.push_back(path_[depth]);
            if (is_index && !exists()) around = chain_[depth + 1];
        }
        const std::string gap = names.size() == path_.size() ? newline_ : "";
        return inserted(around != nullptr ? end_of(*around) : text_.size(), gap + "[[" + dotted(names) + "]]");
    }

    /// The offsets of what follows the value on its line. Empty if it has no line of its own.
    [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> rest_of_line() const {
        if (!exists() || std::ranges::any_of(std::span(chain_).first(chain_.size() - 1).subspan(1),
                                             [&](const toml::node* node) { return is_written_inline(*node); }))
            return std::nullopt;
        const std::size_t start = offset_of(chain_.back()->source().end);
        return std::pair(start, std::min(text_.find_first_of("\r\n", start), text_.size()));
    }

    /// Duplicates the item, or swaps it with the next.
    [[nodiscard]] std::string rearranged(bool duplicate) const {
        const toml::array* list = exists() ? chain_[chain_.size() - 2]->as_array() : nullptr;
        const std::size_t index = list != nullptr ? std::stoul(path_.back()) : 0;
        if (list == nullptr || (!duplicate && index + 1 == list->size())) return text_;
        if (is_written_inline(*list)) {
            Value value = to_value(*list);
            auto& items = std::get<Value::List>(value.content);
            if (duplicate) {
                items.insert(items.begin() + static_cast<std::ptrdiff_t>(index), Value(items[index]));
            } else {
                std::swap(items[index], items[index + 1]);
            }
            return replaced(*list, to_toml(value));
        }
        const toml::node &item = (*list)[index], &next = (*list)[duplicate ? index : index + 1];
        const auto between = [&](std::size_t begin, std::size_t end) { return text_.substr(begin, end - begin); };
        const auto lines_of = [&](const toml::node& node) {
            const std::string lines = between(start_of(node), end_of(node));
            return lines.ends_with('\n') ? lines : lines + newline_;
        };
        return text_.substr(0, start_of(item)) + lines_of(next) +
               (duplicate ? newline_ : between(end_of(item), start_of(next))) + lines_of(item) +
               text_.substr(end_of(next));
    }

private:
    [[nodiscard]] bool exists() const { return chain_.size() == path_.size() + 1; }

    /// Columns count code points.
    [[nodiscard]] std::size_t offset_of(const toml::source_position& position) const {
        std::size_t at = end_of_line(position.line - 1);
        for (auto column = position.column; column > 1 && at < text_.size(); --column) {
            for (++at; at < text_.size() && (static_cast<unsigned char>(text_[at]) & 0xC0U) == 0x80U;) ++at;
        }
        return at;
    }

    [[nodiscard]] std::size_t end_of_line(std::size_t line) const {
        return line < line_starts_.size() ? line_starts_[line] : text_.size();
    }

    /// The offset of a table's header, including the comment lines directly above it.
    [[nodiscard]] std::size_t start_of(const toml::node& table) const {
        std::size_t line = table.source().begin.line;
        const auto is_comment = [&](std::size_t k) {
            return trimmed(std::string_view(text_).substr(end_of_line(k - 1), end_of_line(k) - end_of_line(k - 1)))
                .starts_with('#');
        };
        while (line > 1 && is_comment(line - 1)) --line;
        return end_of_line(line - 1);
    }

    [[nodiscard]] std::size_t end_of(const toml::node& node) const {
        std::vector<bool> lines(line_starts_.size() + 1);
        mark_lines(node, lines);
        return end_of_line(static_cast<std::size_t>(lines.rend() - std::find(lines.rbegin(), lines.rend(), true)) - 1);
    }

    [[nodiscard]] bool starts_with_header(const toml::node& node) const {
        if (const auto* array = node.as_array())
            return !array->empty() && array->front().is_table() && starts_with_header(array->front());
        return node.is_table() && &node != &root_ && text_[offset_of(node.source().begin)] == '[';
    }

    /// A table implied by a longer header has that header's source position.
    static bool has_own_header(const toml::table& table) {
        return std::none_of(table.begin(), table.end(),
                            [&](const auto& entry) { return entry.second.source().begin == table.source().begin; });
    }

    [[nodiscard]] bool is_written_inline(const toml::node& node) const {
        if (const auto* table = node.as_table())
            return table->is_inline() && text_[offset_of(node.source().begin)] == '{';
        return !starts_with_header(node);
    }

    [[nodiscard]] std::size_t last_own_line(const toml::table& table, std::size_t line) const {
        for (const auto& [key, item] : table) {
            if (starts_with_header(item)) continue;
            line = is_written_inline(item) ? std::max<std::size_t>(line, item.source().end.line)
                                           : last_own_line(*item.as_table(), line);
        }
        return line;
    }

    void mark_lines(const toml::node& node, std::vector<bool>& lines) const {
        const std::size_t first = node.source().begin.line,
                          last = is_written_inline(node) ? node.source().end.line : first;
        for (std::size_t line = first; line <= last; ++line) lines[line] = true;
        if (is_written_inline(node)) return;
        if (const auto* table = node.as_table()) {
            for (const auto& [key, item] : *table) mark_lines(item, lines);
        } else {
            for (const toml::node& item : *node.as_array()) mark_lines(item, lines);
        }
    }

    static void erase(Value& value, std::span<const std::string> path) {
        auto* list = std::get_if<Value::List>(&value.content);
        if (list != nullptr) {
            list->erase(list->begin() + std::stol(path[0]));
            return;
        }
        auto& table = std::get<Value::Table>(value.content);
        const auto entry = std::ranges::find(table, path[0], &Value::Entry::name);
        if (path.size() == 1) {
            table.erase(entry);
        } else {
            erase(entry->value, path.subspan(1));
        }
    }

    [[nodiscard]] std::string replaced(const toml::node& node, const std::string& value) const {
        return text_.substr(0, offset_of(node.source().begin)) + value + text_.substr(offset_of(node.source().end));
    }

    [[nodiscard]] std::string inserted(std::size_t at, const std::string& lines) const {
        const bool line_is_open = at > line_starts_[0] && text_[at - 1] != '\n';
        return text_.substr(0, at) + (line_is_open ? newline_ : "") + lines + newline_ + text_.substr(at);
    }

    const std::string& text_;
    std::string newline_;
    toml::table root_;
    const KeyPath& path_;
    std::vector<std::size_t> line_starts_;
    std::vector<const toml::node*> chain_{&root_};
};

/// Rejects an edit that leaves invalid TOML.
std::string checked(std::string edited, const KeyPath& path) {
    try {
        parse_table(edited, "");
    } catch (const InputError& error) {
        throw InputError("this key cannot be changed here: " + error.cause(), "Edit the project's text.",
                         {.key = joined(path, ".")});
    }
    return edited;
}

}  // namespace

Value parse_toml(std::string_view text, const std::string& file) {
    return to_value(parse_table(text, file));
}

std::string as_toml_value(std::string_view typed) {
    typed = trimmed(typed);
    try {
        // Parsed inside braces, so that a comment or a second line is not accepted as part of the value.
        const toml::table table = parse_table(fmt::format("value = {{ inner = {} }}", typed), "");
        if (table.size() == 1 && table["value"].as_table()->size() == 1 && !table["value"]["inner"].is_date())
            return std::string(typed);
    } catch (const InputError&) {
        return toml_string(typed);
    }
    return toml_string(typed);
}

std::string with_value(const std::string& text, const KeyPath& path, const std::string& value) {
    return checked(TomlEditor(text, path).set(value), path);
}

std::string without_value(const std::string& text, const KeyPath& path) {
    return checked(TomlEditor(text, path).removed(), path);
}

std::string with_table_appended(const std::string& text, const KeyPath& path, const std::string& contents) {
    const Value tree = parse_toml(text, ""), item = parse_toml("item = " + contents, "");
    const Value* old = tree.find(path);
    if (old != nullptr && old->as<Value::Table>() != nullptr)
        return with_value(text, path, "[" + to_toml(*old) + ", " + contents + "]");
    const std::size_t index = old != nullptr && old->as<Value::List>() != nullptr ? old->as<Value::List>()->size() : 0;
    std::string longer = checked(TomlEditor(text, path).appended(), path);
    for (const auto& [name, value] : *item.find("item")->as<Value::Table>())
        longer = with_value(longer, below(below(path, std::to_string(index)), name), to_toml(value));
    return longer;
}

std::string comment_on(const std::string& text, const KeyPath& path) {
    const auto rest = TomlEditor(text, path).rest_of_line();
    const std::size_t sign = rest ? text.find('#', rest->first) : std::string::npos;
    return rest && sign < rest->second
               ? std::string(trimmed(std::string_view(text).substr(sign + 1, rest->second - sign - 1)))
               : "";
}

std::string with_comment(std::string text, const KeyPath& path, std::string_view comment) {
    const auto rest = TomlEditor(text, path).rest_of_line();
    if (!rest)
        throw InputError("a value in an inline table cannot have a description",
                         "Give it a line of its own in the project's text.", {.key = joined(path, ".")});
    return checked(text.replace(rest->first, rest->second - rest->first,
                                trimmed(comment).empty() ? "" : "  # " + std::string(trimmed(comment))),
                   path);
}

std::string with_item_duplicated(const std::string& text, const KeyPath& path) {
    return checked(TomlEditor(text, path).rearranged(true), path);
}

std::string with_item_moved_down(const std::string& text, const KeyPath& path) {
    return checked(TomlEditor(text, path).rearranged(false), path);
}

}  // namespace orrery

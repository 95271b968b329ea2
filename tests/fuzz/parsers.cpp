#include "parsers.hpp"

#include "app/data/data_source.hpp"
#include "app/project/toml_text.hpp"
#include "compute/grid/leaves.hpp"
#include "models/units.hpp"

namespace orrery::test {
namespace {

void require(bool holds, const char* property) {
    if (!holds) throw std::logic_error(property);
}

/// Takes it off the front.
std::string until(char end, std::string_view& bytes) {
    const std::string taken(bytes.substr(0, bytes.find(end)));
    bytes.remove_prefix(std::min(taken.size() + 1, bytes.size()));
    return taken;
}

void formula(std::string_view bytes) {
    const Formula parsed(bytes);
    Scope scope;
    for (const std::string& name : parsed.names()) scope[name] = name.size() % 2 == 0 ? Real(2.5) : position_index(0);
    std::ignore = parsed.lower(scope);
}

void units(std::string_view bytes) {
    const Scope parameters{{"a", Real(2)}};
    std::ignore = parse_unit(bytes);
    const Quantity quantity = parse_quantity(bytes, parameters);
    require(!format_quantity(quantity.value, quantity.unit_text).empty(), "a quantity can be written");
    parse_scaled_formula(bytes, parameters);
    in_unit(quantity, "m");
}

/// The first line names a column, or is empty.
void table(std::string_view bytes) {
    DataSource source;
    if (const std::string column = until('\n', bytes); !column.empty()) source.columns = {Value{column}};
    DataReport report;
    require(read_text_table(bytes, source, report).size() <= bytes.size() + 1, "each number takes a byte");
}

void npy(std::string_view bytes) {
    require(read_npy(bytes).size() <= bytes.size(), "each number takes a byte");
}

/// A dotted path, a value, and from the third line on the project.
void edits(std::string_view bytes) {
    const std::string dotted = until('\n', bytes), value = as_toml_value(until('\n', bytes)), text(bytes);
    KeyPath path;
    for (std::string_view rest = dotted; !rest.empty();) path.push_back(until('.', rest));
    parse_toml(text, "");
    const Value wanted = parse_toml("value = " + value, "");
    if (path.empty()) return;

    const auto is_toml_if_made = [](auto edit) -> std::optional<Value> {
        std::string edited;
        try {
            edited = edit();
        } catch (const InputError&) {
            return std::nullopt;
        }
        try {
            return parse_toml(edited, "");
        } catch (const InputError& error) {
            require(error.cause().find("not valid TOML") == std::string::npos, "an edit leaves valid TOML");
            return std::nullopt;
        }
    };
    if (const auto tree = is_toml_if_made([&] { return with_value(text, path, value); })) {
        const Value* found = tree->find(path);
        require(found != nullptr && to_toml(*found) == to_toml(*wanted.find("value")), "what was set is there");
    }
    is_toml_if_made([&] { return without_value(text, path); });
    is_toml_if_made([&] { return with_table_appended(text, path); });
    is_toml_if_made([&] { return with_item_duplicated(text, path); });
    is_toml_if_made([&] { return with_item_moved_down(text, path); });
}

}  // namespace

const std::map<std::string, Parser>& parsers() {
    static const std::map<std::string, Parser> all{{"formula", formula}, {"units", units},
                                                   {"table", table},     {"npy", npy},
                                                   {"edits", edits},     {"result", open_damaged_result}};
    return all;
}

}  // namespace orrery::test

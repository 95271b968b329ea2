#include "app/views/axis_limits.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include "app/data/text/fields.hpp"
#include "compute/base/error.hpp"
#include "compute/base/text.hpp"
#include "models/data/dates.hpp"
#include "models/settings/units.hpp"

namespace orrery {
namespace {

void make_plain(Value& limit, const Scope& parameters) {
    if (limit.as<std::string>() == nullptr) return;
    const std::string text = replace_all(*limit.as<std::string>(), "−", "-");
    if (const auto time = parse_time(trimmed(text), DateOrder::year_first);
        time && time->has_date && kind_of(trimmed(text)) == FieldKind::time) {
        limit.content = time->seconds;
        return;
    }
    try {
        const Quantity quantity = parse_quantity(text, parameters);
        limit.content = quantity.unit_text == "dB" ? std::exp(quantity.value) : quantity.value;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): binding it gives the error with its place.
    }
}

}  // namespace

Value with_plain_limits(Value table, const Scope& parameters) {
    if (auto* items = std::get_if<Value::List>(&table.content)) {
        for (Value& item : *items) item = with_plain_limits(std::move(item), parameters);
    } else if (auto* entries = std::get_if<Value::Table>(&table.content)) {
        for (auto& [name, value] : *entries) {
            if (name == "layer") value = with_plain_limits(std::move(value), parameters);
            auto* limits = std::get_if<Value::List>(&value.content);
            if (limits == nullptr || !(name.ends_with("range") || name == "levels" || name == "cut")) continue;
            for (Value& limit : *limits) make_plain(limit, parameters);
        }
    }
    return table;
}

Value limit_as_shown(double value, const std::string& units, Scale scale) {
    if (is_dated(units)) return {format_date(value)};
    if (scale == Scale::db && value > 0) return {fmt::format("{:.6g} dB", 10 * std::log10(value))};
    if (value == 0 || !parse_unit("k" + units) || units.find('^') != std::string::npos) return {value};
    // Four digits may be too few for a narrow range.
    const std::string text = format_quantity(value, units);
    return std::abs(parse_quantity(text, {}).value / value - 1) < 1e-9 ? Value{text} : Value{value};
}

}  // namespace orrery

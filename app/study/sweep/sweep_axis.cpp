#include "app/study/sweep/sweep_axis.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <numeric>

namespace orrery {
namespace {

/// Rounds, so that three steps of 0.1 give the same 0.3 that a user would type.
double to_fifteen_digits(double number) {
    const std::string text = fmt::format("{:.15g}", number);
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

std::vector<Value> spaced_values(const Project& project, const Setting& keys, VariedKey& key) {
    for (const char* name : {"from", "to", "count"}) {
        if (!keys[name].given)
            keys[name].refuse(fmt::format("the axis of `{}` lacks `{}`", key.path, name),
                              "Give `values`, or all of `from`, `to` and `count`.");
    }
    if (!takes_a_number(key.declared))
        keys["from"].refuse(fmt::format("`{}` is not a number", key.path), "List its `values` instead.");
    const auto end = [&](const char* name) { return key.number(written_for(project, keys[name]), keys[name].place); };
    const double from = end("from"), to = end("to");
    const bool is_log = keys["log"].flag();
    if (is_log && (from == 0 || to == 0 || (from < 0) != (to < 0)))
        keys["log"].refuse("a logarithmic axis cannot reach or cross 0", "Give `from` and `to` the same sign.");

    const std::size_t count = keys["count"].count();
    std::vector<Value> values;
    for (std::size_t k = 0; k < count; ++k) {
        const double part = static_cast<double>(k) / static_cast<double>(std::max<std::size_t>(count - 1, 1));
        double number = is_log ? from * std::pow(to / from, part) : std::lerp(from, to, part);
        if (!is_log && std::abs(number) < 1e-15 * std::abs(to - from)) number = 0;
        number = k == 0 ? from : (k + 1 == count ? to : to_fifteen_digits(number));
        const bool is_whole = key.declared.type == Key::Type::integer;
        values.push_back({is_whole ? std::round(number) : number, keys["from"].place.line});
    }
    return values;
}

std::vector<Value> listed_values(const Project& project, const Setting& keys) {
    for (const char* name : {"from", "to", "count", "log"}) {
        if (keys[name].given) keys[name].refuse("the axis already has `values`", "Remove this, or `values`.");
    }
    const Value written = written_for(project, keys["values"]);
    return written.as<Value::List>() != nullptr ? *written.as<Value::List>() : std::vector{written};
}

/// Empty for a valid value that is not a single number, such as a list or a formula of x.
std::optional<double> number_of(VariedKey& key, const Value& value, const Place& place) {
    const bool is_plain = value.as<Value::List>() == nullptr && value.as<Value::Table>() == nullptr;
    if (!takes_a_number(key.declared) || !is_plain || names_a_file(key.declared, value)) return std::nullopt;
    if (key.declared.or_infinite) return bind(key.declared, value, place, {place.file, key.parameters}).number();
    try {
        return key.number(value, place);
    } catch (const InputError&) {
        if (key.declared.type != Key::Type::formula) throw;
        return std::nullopt;
    }
}

}  // namespace

SweepAxis::SweepAxis(const Project& project, const Setting& keys, std::vector<std::string>& earlier) {
    VariedKey key(project, keys["key"], earlier);
    path = key.path;
    values = keys["values"].given ? listed_values(project, keys) : spaced_values(project, keys, key);
    if (values.empty())
        keys["values"].refuse(fmt::format("the axis of `{}` is empty", path), "Give at least one value.");

    for (std::size_t k = 0; k < values.size(); ++k) {
        const Place place = place_of(values[k], std::to_string(k), keys["values"].place, project.path);
        if (key.declared.type == Key::Type::choice && values[k].as<std::string>() != nullptr)
            bind(key.declared, values[k], place, {.file = project.path});
        if (const auto number = number_of(key, values[k], place)) numbers.push_back(*number);
    }
    units = key.units();
    if (numbers.size() == values.size()) return;
    numbers.resize(values.size());
    std::iota(numbers.begin(), numbers.end(), 0.0);
    units.assign(1, '1');
}

}  // namespace orrery

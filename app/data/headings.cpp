#include "app/data/headings.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "app/data/column_units.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// Also strips any known unit after `_`.
std::string without_unit(std::string_view heading) {
    const auto [name, unit] = split_heading(heading, "");
    const std::size_t mark = name.rfind('_');
    return unit.empty() && mark != std::string::npos && parse_column_unit(name.substr(mark + 1)) ? name.substr(0, mark)
                                                                                                 : name;
}

}  // namespace

std::string folded(std::string_view name) {
    if (std::ranges::all_of(name, [](char c) { return c >= ' '; })) return lower_case(trimmed(name));
    utf8proc_uint8_t* mapped = nullptr;
    const auto options =
        static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    const auto length =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &mapped, options);
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(mapped, std::free);
    return std::string(trimmed(
        length < 0 ? name : std::string_view(reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(length))));
}

NameAndUnit split_heading(std::string_view heading, const std::string& wanted_unit) {
    heading = trimmed(heading);
    if (heading.ends_with(')') || heading.ends_with(']')) {
        // Match brackets from the end, since they may nest, as in "gamma (1/(W m))".
        std::size_t open = heading.size();
        for (int depth = 0; open > 0;) {
            const char sign = heading[--open];
            depth += sign == ')' || sign == ']' ? 1 : (sign == '(' || sign == '[' ? -1 : 0);
            if (depth > 0) continue;
            std::string_view name = trimmed(heading.substr(0, open));
            if (name.ends_with('_')) name.remove_suffix(1);
            return {std::string(name), std::string(trimmed(heading.substr(open + 1, heading.size() - open - 2)))};
        }
    }
    if (const std::size_t mark = heading.find_last_of("_/"); mark != std::string_view::npos && !wanted_unit.empty()) {
        const std::string_view ending = trimmed(heading.substr(mark + 1));
        const auto unit = parse_column_unit(ending), wanted = parse_column_unit(wanted_unit);
        if (unit && wanted && ending != "1" && unit->dimension == wanted->dimension)
            return {std::string(trimmed(heading.substr(0, mark))), std::string(ending)};
    }
    return {std::string(heading)};
}

bool is_heading_of(std::string_view heading, const WantedColumn& column) {
    if (column.name.empty()) return false;
    const std::string name = folded(split_heading(heading, column.unit).name);
    return name == folded(column.name) || folded(heading) == folded(column.name) ||
           std::ranges::count(column.synonyms, name) > 0;
}

std::vector<std::size_t> headings_matching(const std::string& name, const std::vector<std::string>& headings) {
    const std::string loose = folded(name);
    const std::array<std::function<bool(const std::string&)>, 4> tests{
        [&](const std::string& heading) { return heading == name; },
        [&](const std::string& heading) { return without_unit(heading) == name; },
        [&](const std::string& heading) { return folded(heading) == loose; },
        [&](const std::string& heading) { return folded(without_unit(heading)) == loose; }};
    std::vector<std::size_t> places;
    for (const auto& matches : tests) {
        for (std::size_t k = 0; k < headings.size(); ++k) {
            if (matches(headings[k])) places.push_back(k);
        }
        if (!places.empty()) break;
    }
    return places;
}

bool has_wanted_names(const std::vector<std::string>& headings, const DataSource& source) {
    bool has_any = false;
    for (const Value& column : source.columns) {
        const auto* name = column.as<std::string>();
        if (name != nullptr && headings_matching(*name, headings).empty()) return false;
        has_any = has_any || name != nullptr;
    }
    const auto is_there = [&](const WantedColumn& column) {
        return column.name.empty() || column.zero_if_absent ||
               std::ranges::any_of(headings,
                                   [&](const std::string& heading) { return is_heading_of(heading, column); });
    };
    return has_any || std::ranges::any_of(source.wanted.forms, [&](const auto& form) {
               return !form[0].name.empty() && std::ranges::all_of(form, is_there);
           });
}

}  // namespace orrery

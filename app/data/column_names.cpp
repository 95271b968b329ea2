#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "app/data/table_layout.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

std::string choices_among(const std::vector<std::string>& names, std::size_t width) {
    return fmt::format("a position from 1 to {}{}", width,
                       names.empty() ? "" : ", or one of: " + abridged(joined(names), 600));
}

std::size_t place_of_column(const Value& column, const std::vector<std::string>& names, std::size_t width) {
    const auto* position = column.as<std::int64_t>();
    if (position != nullptr && *position >= 1 && std::cmp_less_equal(*position, width))
        return static_cast<std::size_t>(*position - 1);
    const std::string name = column.as<std::string>() != nullptr ? *column.as<std::string>() : to_toml(column),
                      loose = folded(name);
    for (const bool exactly : {true, false}) {
        const auto matches = [&](const std::string& title) { return exactly ? title == name : folded(title) == loose; };
        const auto count = std::ranges::count_if(names, matches);
        if (count == 1) return static_cast<std::size_t>(std::ranges::find_if(names, matches) - names.begin());
        if (count > 1)
            throw InputError(fmt::format("two columns are named `{}`", abridged(name)), "Give its position, from 1.");
    }
    throw InputError(fmt::format("there is no column `{}`", abridged(name)),
                     suggestion(name, names) + "Give " + choices_among(names, width) + ".");
}

}  // namespace

std::string folded(std::string_view name) {
    utf8proc_uint8_t* mapped = nullptr;
    const auto options =
        static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    const auto length =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &mapped, options);
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(mapped, std::free);
    return std::string(trimmed(
        length < 0 ? name : std::string_view(reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(length))));
}

std::vector<std::size_t> wanted_columns(const DataSource& source, const std::vector<std::string>& names,
                                        std::size_t width) {
    std::vector<std::size_t> wanted(source.columns.empty() ? width : 0);
    std::iota(wanted.begin(), wanted.end(), 0);
    for (const Value& column : source.columns) wanted.push_back(place_of_column(column, names, width));
    if (source.one_column && wanted.size() > 1)
        throw InputError(fmt::format("it has {} columns, and one is wanted", wanted.size()),
                         "Write { file = …, column = … }, with " + choices_among(names, width) + ".");
    return wanted;
}

}  // namespace orrery

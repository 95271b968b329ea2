#include "models/coordinates/setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compute/base/text.hpp"

namespace orrery::coordinates {
namespace {

/// Returns (rows, columns). A single point may be given as a list or as a column.
std::pair<std::size_t, std::size_t> table_shape(const Setting& key) {
    const Shape& shape = key.data()->shape;
    if (shape.empty() || shape.size() > 2 || key.reals().empty())
        key.refuse("the data have the shape " + format_shape(shape), "Give a table with one point per row.");
    if (shape.size() == 2 && shape[1] > 1) return {shape[0], shape[1]};
    return shape[0] <= 3 ? std::pair{std::size_t{1}, shape[0]} : std::pair{shape[0], std::size_t{1}};
}

void check_origin(const Setup& setup) {
    const Setting& origin = setup.keys["origin"];
    const auto other = std::ranges::find(setup.to, !is_global(setup.from), is_global);
    if (other != setup.to.end() && !origin.given)
        origin.refuse(fmt::format("an origin is needed to go from {} to {}", name_of(setup.from), name_of(*other)),
                      "Give [latitude, longitude, height].");
    if (!origin.given) return;
    if (other == setup.to.end())
        origin.refuse("an origin is not needed, as nothing is converted between global and local systems",
                      "Remove it.");
    const auto [rows, columns] = table_shape(origin);
    if (columns != 3 || (rows != 1 && rows != setup.count))
        origin.refuse(fmt::format("the origin has {} rows of {} columns, for {} points", rows, columns, setup.count),
                      "Give latitude, longitude and height: once, or for each point.");
}

}  // namespace

Setup::Setup(Setting given)
    : keys(std::move(given)),
      conventions{keys["angle_unit"].text() == "deg", keys["azimuth_from"].text() == "north"},
      from(system_named(keys["from"].text())) {
    if (keys["to"].items.empty()) keys["to"].refuse("the list is empty", "Name a system to convert to.");
    for (const Setting& item : keys["to"].items) {
        const System system = system_named(item.text());
        if (system == from)
            item.refuse(fmt::format("the points are in {} already", item.text()), "Remove it from `to`.");
        if (std::ranges::count(to, system) > 0) item.refuse(item.text() + " is named twice", "Remove one.");
        to.push_back(system);
    }
    std::tie(count, columns) = table_shape(keys["points"]);
    if (columns != columns_of(from)) {
        std::vector<std::string> names;
        for (const Heading& heading : headings_of(from, conventions)) names.push_back(heading.name);
        keys["points"].refuse(
            fmt::format("each row has {} columns, and {} needs {}", columns, name_of(from), names.size()),
            "Give " + joined(names) + ". Use `columns` to pick them from a file.");
    }
    check_origin(*this);
}

std::size_t Setup::columns_of(System system) const {
    return system == System::polar || (system == System::cartesian && columns == 2) ? 2 : 3;
}

}  // namespace orrery::coordinates

#include "models/coordinates/setup.hpp"

namespace orrery::coordinates {
namespace {

WantedColumns columns_in(System system, const Setting& keys) {
    std::vector<WantedColumn> form;
    for (const Heading& heading : headings_of(system, {keys["angle_unit"].text() == "deg"}))
        form.push_back(column_named(heading.name, heading.units));
    form.back().zero_if_absent = system == System::geodetic;
    for (std::size_t axis = 0; axis < form.size() && system == System::ned; ++axis)
        form[axis].synonyms = {std::string(1, "xyz"[axis])};
    WantedColumns wanted{.forms = {form}, .is_strict = true};
    if (system == System::cartesian) wanted.forms.push_back({form[0], form[1]});
    return wanted;
}

WantedColumns columns_of_points(const Setting& keys, const Scope& /*parameters*/) {
    return columns_in(system_named(keys["from"].text()), keys);
}

WantedColumns columns_of_origin(const Setting& keys, const Scope& /*parameters*/) {
    return columns_in(System::geodetic, keys);
}

std::vector<Starter> starters(std::size_t /*rows*/) {
    const auto convert = [](const std::string& purpose, const std::string& from, const std::string& to) {
        return Starter{"Convert " + purpose, {"points"}, "from = \"" + from + "\"\nto = [\"" + to + "\"]"};
    };
    return {convert("latitude and longitude", "geodetic", "ecef"),
            convert("Cartesian points", "cartesian", "spherical"), convert("range and bearing", "polar", "cartesian"),
            convert("range, azimuth and elevation", "spherical", "cartesian")};
}

}  // namespace

Model declare_model() {
    using enum Key::Type;
    // clang-format off
    std::vector<Key> keys{
        {.name = "points", .label = "Points", .type = data, .help = "One point per row, with the columns of its coordinate system. If the columns have no names, latitude comes first.", .group = "Input", .required = true, .columns_from = columns_of_points},
        {.name = "from", .label = "From", .type = choice, .help = "The coordinate system of the points.", .group = "Input", .required = true, .choices = system_names()},
        {.name = "to", .label = "To", .type = choice, .form = Key::Form::list, .help = "One or more coordinate systems to convert to.", .group = "Conversion", .required = true, .choices = system_names()},
        {.name = "origin", .label = "Origin", .type = data, .help = "Latitude, longitude and height of the origin of the local systems: one row, or one per point.", .group = "Conversion",
         .when_absent = "needed between global and local", .columns_from = columns_of_origin},
        {.name = "angle_unit", .label = "Angles in", .type = choice, .help = "The unit of angles in the results, and of input angles that have no unit.", .group = "Conventions", .fallback = {"deg"}, .choices = {"deg", "rad"}},
        {.name = "azimuth_from", .label = "Azimuth from", .type = choice, .help = "`x`: anticlockwise from x (east). `north`: clockwise from north.", .group = "Conventions",
         .fallback = {"x"}, .choices = {"x", "north"}}};
    // clang-format on
    return {.name = "coordinates",
            .summary = "Conversion of many points between sensor, local and Earth coordinates",
            .field = "Tracking",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = std::move(keys)},
            .results = {{"geodetic ecef enu ned cartesian polar spherical", "(count, 2 or 3)",
                         "The points in each system listed in `to`."},
                        {"points", "(count, 2 or 3)", "The input."}},
            .headlines = {{"points", "Points", "size(points, 0)"}},
            .step_arguments = {{"points", "As in the setup"}},
            .gpu_min_size = SIZE_MAX,
            .size_unit = "points",
            .folder = "models/coordinates/",
            .prepare = make_problem,
            .present = present,
            .starters = starters};
}

}  // namespace orrery::coordinates

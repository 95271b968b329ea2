#include "models/coordinates/setup.hpp"

namespace orrery::coordinates {

Model declare_model() {
    using enum Key::Type;
    // clang-format off
    std::vector<Key> keys{
        {.name = "points", .label = "Points", .type = data, .help = "One a row, with the columns of their system. Latitude comes first; lengths are metres.", .group = "Input", .required = true},
        {.name = "from", .label = "From", .type = choice, .help = "The system of the points.", .group = "Input", .required = true, .choices = system_names()},
        {.name = "to", .label = "To", .type = choice, .form = Key::Form::list, .help = "One system or several.", .group = "Conversion", .required = true, .choices = system_names()},
        {.name = "origin", .label = "Origin", .type = data, .help = "Latitude, longitude and height of the local systems: once, or for each point.", .group = "Conversion",
         .when_absent = "needed between global and local"},
        {.name = "angle_unit", .label = "Angles in", .type = choice, .help = "Of the points, the origin and the results.", .group = "Conventions", .fallback = {"deg"}, .choices = {"deg", "rad"}},
        {.name = "azimuth_from", .label = "Azimuth from", .type = choice, .help = "From x (east) anticlockwise, or from north clockwise.", .group = "Conventions",
         .fallback = {"x"}, .choices = {"x", "north"}}};
    // clang-format on
    return {.name = "coordinates",
            .summary = "Conversion of many points between sensor, local and Earth coordinates",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = std::move(keys)},
            .results = {{"geodetic ecef enu ned cartesian polar spherical", "(count, 2 or 3)", "Those in `to`."},
                        {"points", "(count, 2 or 3)", "The input."}},
            .gpu_min_size = SIZE_MAX,
            .size_unit = "points",
            .folder = "models/coordinates/",
            .prepare = make_problem,
            .present = present};
}

}  // namespace orrery::coordinates

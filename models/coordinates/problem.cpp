#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/coordinates/setup.hpp"
#include "models/setup_problem.hpp"

namespace orrery::coordinates {
namespace {

using std::numbers::pi;

/// The first row whose entry in that column is finite and outside the range.
std::optional<std::size_t> row_outside(std::span<const double> cells, std::size_t columns, std::size_t column,
                                       double least, double most) {
    for (std::size_t at = column; at < cells.size(); at += columns) {
        if ((cells[at] < least || cells[at] > most) && std::isfinite(cells[at])) return at / columns;
    }
    return std::nullopt;
}

void check_right_angle(const Setup& setup, const Setting& key, std::size_t column, const char* name,
                       const std::string& hint) {
    // Allows π/2 as rounded to float32.
    const double most = setup.conventions.in_degrees ? 90 : double{std::numbers::pi_v<float> / 2};
    if (const auto row = row_outside(key.reals(), 3, column, -most, most))
        key.refuse(fmt::format("row {}: the {} {} is beyond {}", *row + 1, name, key.reals()[3 * *row + column],
                               setup.conventions.in_degrees ? "90 degrees" : "π/2, which is 90 degrees"),
                   hint);
}

/// The approximate extent of the points or their origins, in metres. The search stops at 1 km.
double extent(const Setup& setup) {
    const double radian = setup.conventions.in_degrees ? 180 / pi : 1;
    double largest = 0;
    const auto widen = [&](std::span<const double> cells, std::size_t columns, System system) {
        const auto headings = headings_of(system, setup.conventions);
        std::array<double, 3> first{NAN, NAN, NAN};
        for (std::size_t at = 0; at < cells.size() && largest < 1000; ++at) {
            const std::size_t column = at % columns;
            if (!std::isfinite(cells[at])) continue;
            if (std::isnan(first.at(column))) first.at(column) = cells[at];
            double distance = cells[at] - first.at(column);
            if (headings[column].units != "m")
                distance = std::remainder(distance / radian, 2 * pi) *
                           (system == System::geodetic ? equator_radius : cells[at - column]);
            largest = std::max(largest, std::abs(distance));
        }
    };
    widen(setup.points(), setup.columns, setup.from);
    if (!is_global(setup.from)) widen(setup.origins(), 3, System::geodetic);
    return largest;
}

bool looks_like_radians(const Setup& setup) {
    if (setup.keys["angle_unit"].given) return false;
    bool some_are_large = false;
    const auto headings = headings_of(setup.from, setup.conventions);
    for (std::size_t column = 0; column < setup.columns && setup.count > 100; ++column) {
        if (headings[column].units != "deg") continue;
        if (row_outside(setup.points(), setup.columns, column, -2 * pi, 2 * pi)) return false;
        some_are_large = some_are_large || row_outside(setup.points(), setup.columns, column, -1, 1);
    }
    return some_are_large;
}

Demand demand_of(const Setup& setup, Precision /*precision*/) {
    const auto is_swap = [](System system) { return system >= System::enu && system <= System::cartesian; };
    const auto bytes = 8 * static_cast<double>(setup.points().size() + setup.origins().size());
    const bool only_swaps = is_swap(setup.from) && std::ranges::all_of(setup.to, is_swap);
    return {.description = fmt::format("{} points", setup.count),
            .size = static_cast<double>(setup.count),
            .kind = only_swaps ? "swaps" : "",
            .cpu_bytes = bytes,
            .least_device_bytes = 1e5,
            .host_bytes_beside_device = bytes,
            .memory_key = setup.keys["points"].place,
            .disk_key = setup.keys["to"].place,
            .less_memory = "Convert fewer points at a time.",
            .less_disk = "Convert to fewer systems."};
}

Remarks examine(const Setup& setup, Precision precision) {
    const Setting& points = setup.keys["points"];
    const std::string swapped = "Latitude comes first. Are latitude and longitude swapped?";
    if (setup.from == System::geodetic) check_right_angle(setup, points, 0, "latitude", swapped);
    if (setup.from == System::spherical)
        check_right_angle(setup, points, 2, "elevation", "The columns are range, azimuth, elevation. Are two swapped?");
    if (setup.keys["origin"].given) check_right_angle(setup, setup.keys["origin"], 0, "latitude", swapped);
    if (setup.from >= System::polar) {
        if (const auto row = row_outside(setup.points(), setup.columns, 0, 0, HUGE_VAL))
            points.refuse(
                fmt::format("row {}: the range {} is negative", *row + 1, points.reals()[*row * setup.columns]),
                "The range comes first, and is at least 0.");
    }
    Remarks remarks;
    if (precision == Precision::float32 && std::ranges::any_of(setup.to, is_global)) {
        const std::string limit = "float32 holds Earth coordinates to a few metres";
        remarks.notes.push_back(limit);
        if (const double size = extent(setup); size > 0 && size < 1000)
            remarks.violations.push_back({Check::precision, "compute.precision",
                                          fmt::format("{}, and the points lie within {:.3g} m", limit, size),
                                          "Use float64.", use_float64()});
    }
    if (looks_like_radians(setup))
        remarks.warnings.emplace_back(
            R"(all angles are within 2π, yet are read as degrees; set angle_unit = "rad" if they are radians, or else "deg")");
    return remarks;
}

std::vector<Dataset> datasets_of(const Setup& setup, Precision precision) {
    const auto table = [&](const std::string& name, ElementType element, System system) {
        auto headings = headings_of(system, setup.conventions);
        headings.resize(setup.columns_of(system));
        return Dataset{name, element, {setup.count, headings.size()}}.headed(headings);
    };
    std::vector all{table("points", ElementType::float64, setup.from)};
    for (const System system : setup.to) all.push_back(table(name_of(system), real_element(precision), system));
    return all;
}

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& /*parameters*/) {
    return std::make_unique<SetupProblem<Setup, demand_of, examine, datasets_of, make_solver>>(keys);
}

}  // namespace orrery::coordinates

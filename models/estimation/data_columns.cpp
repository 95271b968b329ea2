#include "models/estimation/data_columns.hpp"

#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/estimation/reading.hpp"

namespace orrery::estimation {
namespace {

/// User-defined names have no synonyms.
std::vector<WantedColumn> columns_for(const std::vector<Heading>& components, const Setting& keys) {
    std::vector<WantedColumn> columns;
    for (const auto& [name, units] : components)
        columns.push_back(is_built_in(keys) ? column_named(name, units) : WantedColumn{name, units});
    return columns;
}

void refuse_bare_deviation(const Sensor& sensor, const Setting& key, std::size_t angle) {
    if (!key.given) return;
    const Setting& item = key.is_list ? key.items[angle % key.items.size()] : key;
    const double deviation = sensor.noise[angle][angle].constant().value_or(0);
    if (deviation == 0 || !item.unit.empty() || item.uses_angle) return;
    item.refuse(
        fmt::format("the angles are in degrees, and the standard deviation of {}, {:.6g}, has no unit",
                    sensor.components[angle].name, deviation),
        fmt::format(
            R"(In sensor.std, write "{0:.6g} deg" or "{0:.6g} rad"{1}.)", deviation,
            key.items.size() < sensor.size() && sensor.size() > 1 ? ", in a list with one for each component" : ""));
}

}  // namespace

std::vector<WantedColumn> state_columns(const Setting& setup) {
    return columns_for(states_of(setup["motion"], {}), setup["motion"]);
}

std::vector<WantedColumn> measured_columns(const Setting& setup) {
    const Setting& sensor = setup["sensor"];
    std::vector<WantedColumn> columns = columns_for(measured_by(sensor, states_of(setup["motion"], {}), {}), sensor);
    for (WantedColumn& column : columns) {
        if (column.unit == "rad") column.unit = sensor["angle_unit"].text();
    }
    return columns;
}

void resolve_angle_units(Sensor& sensor, const Setting& setup, const Setting& data, std::size_t others) {
    const Setting& keys = setup["sensor"];
    bool all_have_units = true;
    for (std::size_t k = 0; k < sensor.size(); ++k) {
        if (!sensor.wraps[k]) continue;
        const std::string unit = lower_case(data.info().column(others + k).unit);
        all_have_units = all_have_units && !unit.empty();
        // The reader has checked that this is an angular unit, and degrees have many spellings.
        if (keys["angle_unit"].text() == "deg" || (!unit.empty() && unit.find("rad") == std::string::npos))
            refuse_bare_deviation(sensor, keys["std"], k);
    }
    sensor.has_angle_unit = keys["angle_unit"].given || all_have_units;
}

}  // namespace orrery::estimation

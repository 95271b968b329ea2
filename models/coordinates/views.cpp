#include <algorithm>
#include <cmath>
#include <numbers>

#include "compute/cpu/elementwise.hpp"
#include "models/coordinates/setup.hpp"
#include "models/views/position_plots.hpp"

namespace orrery::coordinates {
namespace {

using Rows = std::vector<double>;
using std::numbers::pi;

constexpr std::size_t max_drawn = 50'000;

/// Converts between two global systems or two local systems. The result has three columns.
Rows converted(const Rows& rows, std::size_t columns, System from, System to, const Conventions& conventions) {
    std::vector<Rows> planes(columns);
    for (std::size_t at = 0; at < rows.size(); ++at) planes[at % columns].push_back(rows[at]);
    Point point;
    for (std::size_t k = 0; k < columns; ++k) point.at(k) = leaf(Op::input, static_cast<int>(k));
    const Point wanted = from == to ? point : Position(from, point, {}, conventions).in(to);
    planes = cpu::evaluate_elementwise(wanted, planes, planes[0].size());
    Rows result;
    for (std::size_t at = 0; at < 3 * planes[0].size(); ++at) result.push_back(planes[at % 3][at / 3]);
    return result;
}

/// The stored dataset from which the global or the local views are drawn.
struct ViewSource {
    std::string dataset;
    System system;
    Conventions conventions;

    [[nodiscard]] Rows in(const ResultReader& result, System wanted) const {
        const Shape shape = result.shape(dataset);
        if (shape[0] == 0) throw NoDataYet(dataset);
        return converted(to_doubles(result.read(dataset, {thinned(shape[0], max_drawn), {0, shape[1]}})), shape[1],
                         system, wanted, conventions);
    }

    [[nodiscard]] Derived table(const char* name, System wanted) const {
        const auto make = [source = *this, wanted](const ResultReader& result, const Indices&) {
            return source.in(result, wanted);
        };
        return point_table(name, {}, headings_of(wanted, conventions), make);
    }
};

Rows graticule(const ResultReader& /*result*/, const Indices& /*at*/) {
    Rows rows;
    for (int line = -180; line < 180; line += 30) {
        for (int along = -90; along <= 90; along += 5) rows.insert(rows.end(), {1.0 * along, 1.0 * line, 0});
        rows.insert(rows.end(), 3, NAN);
        for (int along = -180; along <= 180 && std::abs(line) < 90; along += 5)
            rows.insert(rows.end(), {1.0 * line, 1.0 * along, 0});
        rows.insert(rows.end(), 3, NAN);
    }
    return converted(rows, 3, System::geodetic, System::ecef, {});
}

/// Range rings at round distances from the origin, and its axes.
Rows rings(const Rows& enu) {
    double reach = 0, top = 0;
    for (std::size_t at = 0; at < enu.size(); at += 3) {
        reach = std::fmax(reach, std::hypot(enu[at], enu[at + 1]));
        top = std::fmax(top, enu[at + 2]);
    }
    if (!std::isnormal(reach)) reach = 1;
    const double decade = std::pow(10, std::floor(std::log10(reach / 1.5))), decades = reach / decade;
    const double step = decade * (decades > 8 ? 2.5 : (decades > 3 ? 1 : 0.5)), count = std::ceil(reach / step),
                 edge = count * step;
    Rows rows{-edge, 0, 0, edge, 0, 0, NAN, NAN, NAN, 0, -edge, 0, 0, edge, 0, NAN, NAN, NAN, 0, 0, 0, 0, 0, top};
    for (int ring = 1; ring <= count; ++ring) {
        rows.insert(rows.end(), 3, NAN);
        for (int k = 0; k <= 120; ++k)
            rows.insert(rows.end(), {ring * step * std::cos(k * pi / 60), ring * step * std::sin(k * pi / 60), 0});
    }
    return rows;
}

void show_global(const ViewSource& source, Presentation& shown) {
    shown.derived.insert(shown.derived.end(),
                         {source.table("on_earth", System::ecef), source.table("on_map", System::geodetic),
                          point_table("graticule", {}, headings_of(System::ecef, {}), graticule)});
    PositionPlot globe("On the Earth", 3), map("Map", 2);
    globe.path("graticule", {}, grey_colour);
    globe.points("on_earth", {}, palette_colour(4));
    map.points("on_map", {}, "").columns = {1, 0, 2};
    shown.add("Earth", {0, 0}, map.view);
    shown.add("Earth", {0, 1}, globe.view);
}

void show_local(const ViewSource& source, Presentation& shown) {
    const auto around = [source](const ResultReader& result, const Indices&) {
        return rings(source.in(result, System::enu));
    };
    shown.derived.insert(shown.derived.end(), {source.table("around_origin", System::enu),
                                               point_table("range_rings", {}, headings_of(System::enu, {}), around)});
    for (const std::size_t dimensions : {2U, 3U}) {
        PositionPlot plan(dimensions == 2 ? "Plan" : "About the origin", dimensions);
        plan.path("range_rings", {}, "#90888888");
        plan.points("around_origin", {}, palette_colour(0));
        shown.add("Local", {0, dimensions == 2 ? 0.0 : 1.0}, plan.view);
    }
}

/// All stored tables side by side.
Derived side_by_side(const std::vector<Dataset>& tables) {
    std::vector<Heading> headings;
    for (const Dataset& table : tables) {
        for (const Heading& heading : table.headings)
            headings.push_back({table.name + " " + heading.name, heading.units});
    }
    const std::size_t width = headings.size();
    const auto read = [tables, width](const ResultReader& result, const Slab& slab) {
        Rows rows(slab[0].count * width, NAN);
        std::size_t first = 0;
        for (const Dataset& table : tables) {
            const std::size_t valid = result.shape(table.name)[0], columns = table.shape[1];
            Slice part = slab[0];
            part.count = std::min(part.count, divide_up(valid - std::min(valid, part.first), part.step));
            const Rows cells = part.count > 0 ? to_doubles(result.read(table.name, {part, {0, columns}})) : Rows();
            for (std::size_t at = 0; at < cells.size(); ++at)
                rows[at / columns * width + first + at % columns] = cells[at];
            first += columns;
        }
        return sliced(Array({slab[0].count, width}, rows), {{0, slab[0].count}, slab[1]});
    };
    return {Dataset{"side_by_side", ElementType::float64, {tables[0].shape[0], width}}.headed(headings), read};
}

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& /*parameters*/) {
    const Conventions conventions{choice_in(setup, {"angle_unit"}, "deg") == "deg",
                                  choice_in(setup, {"azimuth_from"}, "x") == "north"};
    std::vector tables{dataset_named(datasets, "points")};
    std::vector<ViewSource> sources{{"points", system_named(choice_in(setup, {"from"}, "")), conventions}};
    for (const std::string& name : system_names()) {
        if (!has_dataset(datasets, name)) continue;
        tables.push_back(dataset_named(datasets, name));
        sources.push_back({name, system_named(name), conventions});
    }
    Presentation shown{.derived = {side_by_side(tables)}};
    for (const bool global : {false, true}) {
        const auto source =
            std::ranges::find(sources, global, [](const ViewSource& each) { return is_global(each.system); });
        if (source != sources.end()) (global ? show_global : show_local)(*source, shown);
    }
    shown.add("Table", {}, table_view("Input and output", "side_by_side"));
    return shown;
}

}  // namespace orrery::coordinates

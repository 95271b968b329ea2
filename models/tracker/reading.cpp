#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "compute/base/text.hpp"
#include "models/tracker/setup.hpp"

namespace orrery::tracker {
namespace {

/// The table's numbers. Throws InputError for a wrong shape or a value that is not finite.
std::span<const double> table_in(const Setting& key, std::size_t width, const std::string& columns) {
    const auto numbers = key.reals();
    const Shape& shape = key.data()->shape;
    if (!numbers.empty() && (shape.size() > 2 || (shape.back() != width && (width > 1 || shape.size() > 1))))
        key.refuse("the data have the shape " + format_shape(shape),
                   fmt::format("Give rows of {} columns: {}.", width, columns));
    const auto bad = std::ranges::find_if_not(numbers, [](double number) { return std::isfinite(number); });
    if (bad != numbers.end())
        key.refuse(fmt::format("row {}: a number is {}", static_cast<std::size_t>(bad - numbers.begin()) / width + 1,
                               std::isnan(*bad) ? "NaN or missing" : "infinite"),
                   "Give finite numbers, or remove the row.");
    return numbers;
}

std::vector<double> times_given(const Setting& keys) {
    std::vector<double> times(keys["scans"].given ? keys["scans"].count() : 0);
    for (std::size_t scan = 0; scan < times.size(); ++scan)
        times[scan] = static_cast<double>(scan) * keys["dt"].number();
    if (!keys["times"].given) return times;
    std::ranges::copy(table_in(keys["times"], 1, "the time"), std::back_inserter(times));
    if (const auto last = std::ranges::adjacent_find(times, std::greater_equal()); last != times.end())
        keys["times"].refuse(
            fmt::format("row {}: the time {} is not after {}", last - times.begin() + 2, last[1], last[0]),
            "Times must be strictly increasing.");
    return times;
}

void check_ids(const Scene& scene, const Setting& key) {
    for (std::size_t scan = 0; scan < scene.times.size(); ++scan) {
        std::set<double> ids;
        for (std::size_t k = 0; k < scene.truth.count(scan); ++k) {
            const double id = *scene.truth.values(scan, k);
            const std::size_t row = scene.truth.row(scan, k) + 1;
            if (id != std::floor(id))
                key.refuse(fmt::format("row {}: the id {} is not a whole number", row, id),
                           "The columns are time, id, position.");
            if (!ids.insert(id).second)
                key.refuse(fmt::format("row {}: target {} appears twice in the scan at {} s", row,
                                       abridged(key.info().column(1).label(id)), scene.times[scan]),
                           "Give each target once per scan.");
        }
    }
}

}  // namespace

std::span<const double> checked_detections(const Setup& setup, const Setting& key) {
    std::vector<std::string> names{"time"};
    for (const Heading& component : setup.system.sensor.components) names.push_back(component.name);
    const auto numbers = table_in(key, names.size(), joined(names));
    for (std::size_t at = 1; names[1] == "range" && at < numbers.size(); at += names.size()) {
        if (numbers[at] <= 0)
            key.refuse(fmt::format("row {}: the range {} is not positive", at / names.size() + 1, numbers[at]),
                       "The columns are " + joined(names) + ".");
    }
    return numbers;
}

Scene read_scene(const Setup& setup) {
    const Setting &detections = setup.keys["detections"], &truth = setup.keys["truth"];
    if (setup.is_online && !detections.given) return {};
    Scene scene{times_given(setup.keys)};
    if (setup.simulates) return scene;
    const auto numbers = checked_detections(setup, detections);
    const std::size_t width = 1 + setup.dimensions();
    if (!setup.keys["times"].given && !setup.keys["scans"].given) scene.times = times_in(numbers, width);
    scene.detections = {numbers, width, scene.times, detections};
    if (!truth.given) return scene;
    scene.truth = {table_in(truth, 2 + setup.dimensions(), "time, target id and position"), 2 + setup.dimensions(),
                   scene.times, truth};
    check_ids(scene, truth);
    return scene;
}

void read_detections(const Setup& setup, const Scans& detections, std::size_t scan, std::size_t first,
                     std::span<double> rows) {
    const estimation::Sensor& sensor = setup.system.sensor;
    const std::size_t m = sensor.size(), count = rows.size() / m;
    for (std::size_t axis = 0; axis < m; ++axis) {
        const double factor = sensor.data_factors[axis]->value;
        const auto convert = [&](auto wrapped) {
            for (std::size_t k = 0; k < count; ++k)
                rows[k * m + axis] = wrapped(factor * detections.values(scan, first + k)[axis]);
        };
        if (sensor.wraps[axis]) {
            convert([](double angle) { return std::remainder(angle, 2 * std::numbers::pi); });
        } else {
            convert(std::identity());
        }
    }
}

}  // namespace orrery::tracker

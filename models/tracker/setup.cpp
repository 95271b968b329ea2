#include "models/tracker/setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compute/cpu/elementwise.hpp"
#include "models/estimation/data_columns.hpp"
#include "models/estimation/reading.hpp"

namespace orrery::tracker {
namespace {

MOfN m_of_n(const Setting& key) {
    if (key.items.size() != 2 || key.items[0].count() > key.items[1].count())
        key.refuse("this is not a valid M-of-N rule", "Give two integers, with 1 ≤ first ≤ second ≤ 32.");
    return {static_cast<unsigned>(key.items[0].count()), static_cast<unsigned>(key.items[1].count())};
}

std::vector<std::pair<double, double>> region_of(const Setting& key, std::size_t dimensions) {
    const bool is_flat = dimensions == 1 && !key.items.empty() && !key.items[0].is_list;
    const auto axes = is_flat ? std::span(&key, 1) : std::span(key.items);
    if (axes.size() != dimensions)
        key.refuse(fmt::format("the region has {} axes, and motion.dimensions is {}", axes.size(), dimensions),
                   "Give [low, high] for each axis.");
    std::vector<std::pair<double, double>> region;
    for (const Setting& axis : axes) {
        if (axis.items.size() != 2 || axis.items[0].number() > axis.items[1].number())
            axis.refuse("this is not an interval", "Give [low, high].");
        region.emplace_back(axis.items[0].number(), axis.items[1].number());
    }
    return region;
}

}  // namespace

Setup::Setup(Setting given, const Parameters& parameters)
    : keys(std::move(given)),
      system(keys, estimation::names_with_time(parameters, estimation::known(estimation::step_length))),
      method(keys, system.motion.size()),
      starting_deviations(estimation::starting_deviations(keys["initial"], system)),
      confirming(m_of_n(keys["confirm"])),
      deleting(m_of_n(keys["delete"])),
      simulates(keys["simulate"].given),
      is_online(parameters.is_online) {
    using estimation::require_key;
    estimation::resolve_angle_units(system.sensor, keys, keys["detections"], 1);
    if (keys["gate_probability"].number() == 1)
        keys["gate_probability"].refuse("a gate of probability 1 contains every detection",
                                        "Give less than 1, such as 0.999.");
    if (keys["times"].given && keys["scans"].given)
        keys["scans"].refuse("there are both `times` and `scans`", "Remove one.");
    if (keys["dt"].given && !keys["scans"].given)
        keys["dt"].refuse("`dt` applies only with `scans`", "Give the number of scans, or remove `dt`.");
    for (const char* name : {"simulate", "truth"}) {
        if (is_online && keys[name].given)
            keys[name].refuse("this key applies only to a whole run", "Remove it to go step by step.");
    }
    if (has_truth())
        require_key(keys["gospa_cutoff"], "the score needs the distance at which a track has lost its target");
    for (const char* name : {"gospa_cutoff", "gospa_order"}) {
        if (keys[name].given && !has_truth())
            keys[name].refuse("there is no truth to score against", "Give `truth`, or remove this key.");
    }
    if (!simulates) {
        if (!is_online) require_key(keys["detections"], "without [setup.simulate], there is nothing to track");
        return;
    }
    for (const char* name : {"detections", "truth"}) {
        if (keys[name].given)
            keys[name].refuse("this key cannot be combined with [setup.simulate]", "Remove one of the two.");
    }
    if (!keys["times"].given) require_key(keys["scans"], "a simulation needs the number of scans, or their `times`");
    require_key(keys["simulate"]["targets"], "it is the number of targets at the start");
    region = region_of(require_key(keys["simulate"]["region"], "it is where targets are born"), dimensions());
    std::ranges::fill(system.sensor.data_factors, 1.0);
}

std::vector<std::string> Setup::labels() const {
    const ColumnInfo& ids = keys["truth"].info().column(1);
    if (!ids.is_text) return {};
    std::vector<std::string> all;
    for (const auto& [number, label] : ids.labels) all.push_back(label);
    return all;
}

const Scene& Setup::given_scene() const {
    const std::scoped_lock lock(mutex_);
    return scene_ ? *scene_ : scene_.emplace(read_scene(*this));
}

bool Setup::has_exact_measurements() const {
    const auto is_definite =
        estimation::values_in(known({0, given_scene().times.size()}), {system.sensor.noise_is_definite()});
    return std::ranges::count(is_definite[0], 0) > 0;
}

estimation::ColumnValues Setup::known(batch::Field scans) const {
    const Scene& scene = given_scene();
    const std::vector<double>& times = scene.times;
    estimation::ColumnValues values(estimation::step_length + 1);
    for (std::size_t scan = scans.first; scan < scans.end(); ++scan) {
        values[estimation::step_time].push_back(times[scan]);
        const double before = scan > 0 ? times[scan - 1] : scene.time_before.value_or(times[0]);
        values[estimation::step_length].push_back(keys["scans"].given && !is_online ? keys["dt"].number()
                                                                                    : times[scan] - before);
    }
    return values;
}

estimation::ColumnValues values_in_scan(const Setup& setup, std::size_t scan, const batch::Reals& graphs,
                                        const estimation::ColumnValues& columns) {
    const auto known = setup.known({scan, 1});
    const batch::Reals now = substitute(graphs, [&](const Real& node) {
        return node->op == Op::uniform ? std::optional<Real>(known.at(static_cast<std::size_t>(node->slot))[0])
                                       : std::nullopt;
    });
    return cpu::evaluate_elementwise(now, columns, columns[0].size());
}

}  // namespace orrery::tracker

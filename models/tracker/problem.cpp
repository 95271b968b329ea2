#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/data/dates.hpp"
#include "models/data/text_dataset.hpp"
#include "models/setup_problem.hpp"
#include "models/tracker/setup.hpp"
#include "models/views/position_plots.hpp"

namespace orrery::tracker {
namespace {

double simulated_per_scan(const Setup& setup, double scans) {
    const Setting& keys = setup.keys["simulate"];
    const double lifetime = std::min(scans / 2, 1 / (1 - keys["survival_probability"].number()));
    return static_cast<double>(keys["targets"].count()) + lifetime * keys["birth_rate"].number() +
           keys["clutter_rate"].number();
}

Demand demand_of(const Setup& setup, Precision precision) {
    const Setting& keys = setup.keys;
    const auto scans =
        static_cast<double>(keys["scans"].given ? keys["scans"].count() : setup.given_scene().times.size());
    const double each = setup.simulates
                            ? simulated_per_scan(setup, scans)
                            : static_cast<double>(keys["detections"].given ? keys["detections"].reals().size() : 0) /
                                  static_cast<double>(1 + setup.dimensions()) / std::max(scans, 1.0);
    const auto n = static_cast<double>(setup.system.motion.size());
    const double tracks = 3 * each * static_cast<double>(real_bytes(precision)) * (n * n + 7 * n + 20),
                 bytes = scans * (300 + each * (setup.simulates ? 160 : 40)) + tracks;
    return {.description = fmt::format("{} scans of about {:.0f} detections", scans, each),
            .size = each,
            .cpu_bytes = bytes,
            .least_device_bytes = tracks,
            .host_bytes_beside_device = bytes,
            .memory_key = keys[setup.simulates ? "simulate" : "detections"].place,
            .disk_key = keys[setup.simulates ? "simulate" : "detections"].place,
            .less_memory = "Use fewer scans, targets or false detections.",
            .less_disk = "Use fewer scans."};
}

class TrackerProblem : public SetupProblem<Setup, demand_of, tracker::examine, datasets_of, tracker::make_solver> {
public:
    TrackerProblem(const Setting& keys, const Parameters& parameters)
        : SetupProblem(keys, parameters), parameters_(parameters) {}

    [[nodiscard]] std::unique_ptr<OnlineSolver> make_online_solver(const OnlineContext& context) const override {
        return tracker::make_online_solver(setup(), parameters_, context);
    }

private:
    Parameters parameters_;
};

}  // namespace

std::vector<Dataset> datasets_of(const Setup& setup, Precision precision) {
    constexpr ElementType wide = ElementType::float64, integer = ElementType::int64;
    const ElementType real = real_element(precision);
    const Scene& scene = setup.given_scene();
    const std::size_t scans = scene.times.size();
    const Heading time{
        "time", time_units(setup.keys[setup.keys["times"].given ? "times" : "detections"].info().column(0).is_date)};
    std::vector<Dataset> all{{"time", wide, {scans}, {}, time.units}};
    if (const auto labels = setup.labels(); !labels.empty()) all.push_back(label_dataset("label", labels));
    // A dataset without `rows` is open-ended.
    const auto add = [&](const char* name, ElementType element, std::optional<std::size_t> rows,
                         const std::vector<Heading>& headings = {}) -> Dataset& {
        Dataset dataset{.name = name, .element = element, .shape = {rows.value_or(0)}, .open_ended = !rows};
        if (!headings.empty()) dataset.shape.push_back(headings.size());
        return all.emplace_back(headings.empty() ? std::move(dataset) : std::move(dataset).headed(headings));
    };
    const auto add_for_scans = [&](const char* name, ElementType element,
                                   const std::vector<Heading>& headings = {}) -> Dataset& {
        Dataset& dataset = add(name, element, scans, headings);
        dataset.scales = {"time"};
        return dataset;
    };
    const auto after = [](std::vector<Heading> first, const std::vector<Heading>& rest) {
        first.insert(first.end(), rest.begin(), rest.end());
        return first;
    };
    const auto position = position_headings(setup.dimensions());
    const auto known = [&](std::size_t rows) { return setup.simulates ? std::nullopt : std::optional(rows); };

    for (const char* name : {"confirmed_count", "tentative_count", "detection_count"}) add_for_scans(name, integer);
    Dataset& seconds = add_for_scans("scan_seconds", wide);
    seconds.units = "s";
    seconds.diagnostic = true;
    add_for_scans("sensor_position", wide, position);
    for (const char* name : {"track_scan", "track_id", "track_detection"}) add(name, integer, std::nullopt);
    for (const char* name : {"track_state", "track_std"}) add(name, real, std::nullopt, setup.system.motion.components);
    add("track_correlation", real, std::nullopt).magnitude = 1;
    add("detection_track", integer, known(scene.detections.rows()));
    add("plots", wide, known(scene.detections.rows()), position);
    if (setup.has_truth()) {
        const double order = setup.keys["gospa_order"].number();
        const std::string power = order == 1 ? "m" : fmt::format("m^{}", order);
        add_for_scans("gospa", wide).units = "m";
        add_for_scans("gospa_parts", wide, {{"localisation", power}, {"missed", power}, {"false", power}});
        for (const char* name : {"switches", "target_count"}) add_for_scans(name, integer);
        add("truth", wide, known(scene.truth.rows()), after({time, {"id", "1"}}, position));
    }
    if (setup.simulates) {
        add("detections", wide, std::nullopt, after({time}, setup.system.sensor.components));
        add("detection_source", integer, std::nullopt);
    }
    return all;
}

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters) {
    return std::make_unique<TrackerProblem>(keys, parameters);
}

}  // namespace orrery::tracker

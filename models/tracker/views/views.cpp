#include <cmath>

#include "models/tracker/setup.hpp"
#include "models/tracker/views/plan.hpp"

namespace orrery::tracker {
namespace {

View chart(const char* title, const char* quantity, std::vector<Layer> layers) {
    return {.title = title, .labels = {"", quantity}, .link = "time", .layers = std::move(layers)};
}

Derived scan_interval(const Dataset& time) {
    return {{"scan_interval", ElementType::float64, time.shape, {"time"}, "s"},
            [](const ResultReader& result, const Slab& slab) {
                const auto times = values_of(result, "time");
                std::vector<double> intervals(times.size(), NAN);
                for (std::size_t scan = 1; scan < times.size(); ++scan) intervals[scan] = times[scan] - times[scan - 1];
                return sliced(Array({times.size()}, intervals), slab);
            }};
}

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& /*parameters*/) {
    const bool has_truth = has_dataset(datasets, "gospa");
    Presentation shown{.derived = {scan_interval(dataset_named(datasets, "time"))},
                       .frames = "time",
                       .frame_time = "time",
                       .symbols = {{"time", "t"}}};
    const View plan = plan_of(datasets, choice_in(setup, {"sensor", "type"}, "position") != "position", shown);
    View counts =
        chart("Tracks", "count",
              {{.data = "confirmed_count", .label = "confirmed"}, {.data = "tentative_count", .label = "tentative"}});
    const View timing =
        chart("Time per scan", "time",
              {{.data = "scan_seconds", .label = "taken", .scale = Scale::log},
               {.data = "scan_interval", .label = "interval", .scale = Scale::log, .colour = grey_colour}});
    if (has_truth) counts.layers.push_back({.data = "target_count", .label = "targets", .colour = grey_colour});
    shown.add("Plan", {0, 0, 2, 1.8}, plan);
    shown.add("Plan", {0, 1.8}, counts);
    shown.add("Plan", {1, 1.8}, has_truth ? chart("GOSPA", "GOSPA", {{.data = "gospa"}}) : timing);
    if (!has_truth) return shown;

    View parts = chart("Parts of GOSPA", "part", {});
    for (const Heading& part : dataset_named(datasets, "gospa_parts").headings) {
        parts.layers.push_back(
            {.data = "gospa_parts", .label = part.name, .index = {along, std::to_string(parts.layers.size())}});
    }
    shown.add("Scores", {0, 0, 1, 2}, parts);
    shown.add("Scores", {1, 0},
              chart("Identity switches", "count", {{.type = Layer::Type::steps, .data = "switches"}}));
    shown.add("Scores", {1, 1}, timing);
    return shown;
}

}  // namespace orrery::tracker

#include <fmt/format.h>

#include <algorithm>

#include "models/contrast_profile/setup.hpp"
#include "models/setup_problem.hpp"

namespace orrery::contrast_profile {
namespace {

Demand demand_of(const Setup& setup, Precision precision) {
    const auto rows = static_cast<double>(setup.positive.count()),
               columns = rows + static_cast<double>(setup.negative.count());
    const auto ranks = static_cast<double>(setup.ranks), platos = static_cast<double>(setup.platos),
               real = static_cast<double>(real_bytes(precision));
    // The positive and negative rank tables, and their copy in a checkpoint.
    const double tables = 48 * ranks * rows + platos * (16 * rows + 56 * ranks + 8 * static_cast<double>(setup.window));
    return {.description = fmt::format("{} positive and {} negative windows of {} samples, {} ranks",
                                       setup.positive.count(), setup.negative.count(), setup.window, setup.ranks),
            .size = rows * columns,
            .cpu_bytes = tables + 100 * columns,
            .least_device_bytes = 3 * (4 + real) * ranks * rows + (92 + 16 * real) * columns,
            .host_bytes_beside_device = tables + 70 * columns,
            .memory_key = setup.frequency_place,
            .disk_key = setup.frequency_place,
            .less_memory = "Lower `max_frequency` or `platos`, or use a shorter positive series.",
            .less_disk = "Lower `platos`, or switch `keep_ranks` off."};
}

Remarks examine(const Setup& setup, Precision precision) {
    Remarks remarks;
    const std::size_t positive =
                          series::examine(setup.positive, false, precision, remarks).count(series::State::regular),
                      negative =
                          series::examine(setup.negative, false, precision, remarks).count(series::State::regular);
    if (setup.positive.has_the_samples_of(setup.negative))
        remarks.warnings.emplace_back("`positive` equals `negative`, so every contrast is 0");
    if (std::max(positive, negative) > 2 * std::min(positive, negative)) {
        remarks.warnings.push_back(
            fmt::format("`positive` has {} regular windows and `negative` {}: ranks compare counts, not rates",
                        positive, negative));
    }
    return remarks;
}

std::vector<Dataset> datasets_of(const Setup& setup, Precision /*precision*/) {
    using enum ElementType;
    const std::size_t n = setup.positive.count(), platos = setup.platos;
    std::vector<Dataset> all{{"score", float64, {platos, n}, {"", "position"}},
                             {"plato_index", int64, {platos}},
                             {"plato_score", float64, {platos}},
                             {"plato_frequency", int64, {platos}},
                             {"plato", float64, {platos, setup.window}, {}, ""},
                             {"window_state", int64, {n}, {"position"}},
                             {.name = "effective_frequency", .element = int64, .shape = {1}, .scalar = true}};
    for (const char* name : {"plato_positive_index", "plato_negative_index", "plato_negative_source"})
        all.push_back({name, int64, {platos, setup.ranks}});
    for (const char* name : {"plato_positive_distance", "plato_negative_distance", "plato_contrast"})
        all.push_back({name, float64, {platos, setup.ranks}});
    for (const std::string name :
         {"contrast", "positive_distance", "negative_distance", "positive_index", "negative_index"}) {
        if (setup.keep_ranks)
            all.push_back(
                {name, name.ends_with("index") ? int64 : float64, {setup.frequency_of(0), n}, {"", "position"}});
    }
    series::Axes{""}.declare(setup.positive, all);
    series::Axes{"negative_"}.declare(setup.negative, all);
    return all;
}

}  // namespace

Setup::Setup(const Setting& keys)
    : positive(keys["positive"], keys),
      negative(keys["negative"], keys, &positive),
      window(positive.window),
      exclusion(keys["exclusion"].given ? keys["exclusion"].count() : window),
      platos(keys["platos"].count()),
      min_score(keys["min_score"].number()),
      adaptive(keys["adaptive"].flag()),
      keep_ranks(keys["keep_ranks"].flag()),
      frequency_place(keys["max_frequency"].place) {
    if (positive.count() <= exclusion + 1) {
        keys[keys["exclusion"].given ? "exclusion" : "window"].refuse(
            fmt::format("no window has a neighbour: `positive` has {} windows of {} samples, and `exclusion` is {}",
                        positive.count(), window, exclusion),
            "Lower `window` or `exclusion`.");
    }
    const Setting &most = keys["max_frequency"], &least = keys["min_frequency"];
    if (most.is_list && adaptive)
        most.refuse("`max_frequency` cannot be a list when `adaptive` is set",
                    "Give one number, or remove `adaptive`.");
    if (most.is_list && most.items.size() != platos)
        most.refuse(fmt::format("`max_frequency` lists {}, but `platos` is {}", most.items.size(), platos),
                    "Give one number, or one for each Plato.");
    for (const Setting& item : most.is_list ? most.items : std::vector{most}) frequencies.push_back(item.count());
    ranks = std::ranges::max(frequencies);
    min_frequency = least.given ? least.count() : std::min<std::size_t>(2, ranks);
    if (least.given && !adaptive)
        least.refuse("`min_frequency` has no effect without `adaptive`", "Remove it, or set adaptive = true.");
    if (min_frequency > ranks)
        least.refuse(fmt::format("{} is above `max_frequency`, {}", min_frequency, ranks), "Lower it.");
}

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& /*parameters*/) {
    return std::make_unique<SetupProblem<Setup, demand_of, examine, datasets_of, make_solver>>(keys);
}

}  // namespace orrery::contrast_profile

#include <fmt/format.h>

#include <algorithm>

#include "models/contrast_profile/setup.hpp"

namespace orrery::contrast_profile {
namespace {

class ContrastProblem : public Problem {
public:
    explicit ContrastProblem(const Setting& keys) : setup_(keys) {}

    [[nodiscard]] Demand demand(Precision precision) const override {
        const auto rows = static_cast<double>(setup_.positive.count()),
                   columns = rows + static_cast<double>(setup_.negative.count());
        const auto ranks = static_cast<double>(setup_.ranks), platos = static_cast<double>(setup_.platos),
                   real = static_cast<double>(real_bytes(precision));
        // The positive and negative rank tables, and their copy in a checkpoint.
        const double tables =
            48 * ranks * rows + platos * (16 * rows + 56 * ranks + 8 * static_cast<double>(setup_.window));
        return {
            .description = fmt::format("{} positive and {} negative windows of {} samples, {} ranks",
                                       setup_.positive.count(), setup_.negative.count(), setup_.window, setup_.ranks),
            .size = rows * columns,
            .cpu_bytes = tables + 100 * columns,
            .least_device_bytes = 3 * (4 + real) * ranks * rows + (60 + 16 * real) * columns,
            .host_bytes_beside_device = tables + 70 * columns,
            .memory_key = setup_.frequency_place,
            .disk_key = setup_.frequency_place,
            .less_memory = "Lower `max_frequency` or `platos`, or use a shorter positive series.",
            .less_disk = "Lower `platos`, or switch `keep_ranks` off."};
    }

    [[nodiscard]] Remarks examine(Precision precision) const override {
        Remarks remarks;
        const std::size_t positive =
                              series::examine(setup_.positive, false, precision, remarks).count(series::State::regular),
                          negative =
                              series::examine(setup_.negative, false, precision, remarks).count(series::State::regular);
        if (setup_.positive.has_the_samples_of(setup_.negative))
            remarks.warnings.emplace_back("`positive` equals `negative`, so every contrast is 0");
        if (std::max(positive, negative) > 2 * std::min(positive, negative)) {
            remarks.warnings.push_back(
                fmt::format("`positive` has {} regular windows and `negative` {}: ranks compare counts, not rates",
                            positive, negative));
        }
        return remarks;
    }

    [[nodiscard]] std::vector<Dataset> datasets(Precision /*precision*/) const override {
        using enum ElementType;
        const std::size_t n = setup_.positive.count(), platos = setup_.platos;
        std::vector<Dataset> all{{"score", float64, {platos, n}, {"", "position"}},
                                 {"plato_index", int64, {platos}},
                                 {"plato_score", float64, {platos}},
                                 {"plato_frequency", int64, {platos}},
                                 {"plato", float64, {platos, setup_.window}, {}, ""},
                                 {"window_state", int64, {n}, {"position"}},
                                 {.name = "effective_frequency", .element = int64, .shape = {1}, .scalar = true}};
        for (const char* name : {"plato_positive_index", "plato_negative_index", "plato_negative_source"})
            all.push_back({name, int64, {platos, setup_.ranks}});
        for (const char* name : {"plato_positive_distance", "plato_negative_distance", "plato_contrast"})
            all.push_back({name, float64, {platos, setup_.ranks}});
        for (const std::string name :
             {"contrast", "positive_distance", "negative_distance", "positive_index", "negative_index"}) {
            if (setup_.keep_ranks)
                all.push_back(
                    {name, name.ends_with("index") ? int64 : float64, {setup_.frequency_of(0), n}, {"", "position"}});
        }
        series::Axes{""}.declare(setup_.positive, all);
        series::Axes{"negative_"}.declare(setup_.negative, all);
        return all;
    }

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return contrast_profile::make_solver(setup_, target, sink);
    }

private:
    Setup setup_;
};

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
    return std::make_unique<ContrastProblem>(keys);
}

}  // namespace orrery::contrast_profile

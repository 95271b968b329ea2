#include "models/filter/columns.hpp"

#include <algorithm>

#include "models/data/dates.hpp"
#include "models/data/text_dataset.hpp"
#include "models/views/position_plots.hpp"

namespace orrery::filter {
namespace {

estimation::Form form_for(const Setup& setup, Precision precision) {
    if (setup.particles > 0) return estimation::Form::covariance;
    if (setup.smooths || setup.revision.uses_square_root || setup.is_online || !setup.has_graphs || !setup.prior.mean ||
        setup.prior.is_singular())
        return estimation::Form::root;
    return estimation::fastest_form(setup.method, setup.system.sensor, precision,
                                    setup.prior.width() * setup.prior.width());
}

/// Labels the last two dimensions of a covariance with the state names.
Dataset of_covariances(Dataset dataset, std::vector<Heading> states) {
    for (Heading& state : states) state.units.clear();
    return std::move(dataset).headed(states);
}

/// A dataset with a number for each step of each trajectory. More dimensions may follow.
Dataset of_steps(const Setup& setup, const std::string& name, ElementType element) {
    const TrajectoryData& data = setup.data;
    if (setup.is_in_rows) return {name, element, {data.row_count()}, {name == "time" ? "" : "time"}};
    return {.name = name,
            .element = element,
            .shape = {data.count, data.steps},
            .scales = {data.labels.empty() ? "" : "label", step_axis(setup)},
            .row_starts = data.is_ragged ? data.starts : nullptr};
}

}  // namespace

std::string step_axis(const Setup& setup) {
    return setup.data.has_own_times() || setup.is_in_rows ? "step" : "time";
}

std::size_t cloud_size(const Setup& setup) {
    const bool is_shown = setup.store != Store::summary && setup.data.steps <= 10'000 &&
                          !plane_among(setup.system.motion.components).empty();
    return is_shown ? std::min<std::size_t>(setup.particles, 400) : 0;
}

Columns::Columns(const Setup& setup, Precision precision)
    : form(form_for(setup, precision)),
      checks_rounding(precision == Precision::float32 || setup.method.magnification(setup.system) > 10 ||
                      setup.prior.width() > 1e8) {
    const auto &states = setup.system.motion.components, &components = setup.system.sensor.components;
    const std::size_t n = states.size();
    const bool is_gaussian = setup.particles == 0;
    belief = carried.add(estimation::Belief::cell_count(n));
    true_state = carried.add(setup.simulates && !setup.data.truth ? n : 0);
    draws = carried.add(setup.smooths ? belief.count : 0);
    widest = carried.add(is_gaussian && checks_rounding && n > 1 ? components.size() : 0);
    diversity = carried.add(is_gaussian ? 0 : 2 * n + 1);
    statistics = carried.add(statistic_count);
    filtered_note = smoothing.add(draws.count);
    link_note = smoothing.add(setup.smooths ? estimation::SmootherLink::cell_count(n) : 0);
    final_state = ending.add(n);
    final_covariance = ending.add(n * n);
    nis_totals = totals.add(is_gaussian ? 3 : 0);
    nees_totals = totals.add(setup.has_truth() ? 2 : 0);

    const auto per_step = [&](bool is_wanted, const std::string& name, const std::vector<Heading>& headings = {},
                              std::size_t rank = 1) {
        if (!is_wanted || setup.store == Store::summary) return Field();
        Dataset dataset = of_steps(setup, name, real_element(precision));
        const std::size_t leading = dataset.shape.size();
        if (!headings.empty()) {
            dataset.shape.insert(dataset.shape.end(), rank, headings.size());
            dataset = rank == 1 ? std::move(dataset).headed(headings) : of_covariances(dataset, headings);
        }
        if (name == "resampled") dataset.element = ElementType::int64;
        if (name == "correlation") dataset.magnitude = 1;
        const Field field = record.add(count_of(std::span(dataset.shape).subspan(leading)));
        return step_datasets.emplace_back(StepDataset{dataset, field, name.starts_with("smoothed")}).field;
    };
    const auto estimate = [&](const std::string& prefix) {
        const std::size_t scored = setup.has_truth() ? n : 0;
        return EstimateColumns{per_step(true, prefix + "state", states), per_step(true, prefix + "std", states),
                               per_step(setup.store == Store::full, prefix + "covariance", states, 2),
                               totals.add(scored), totals.add(scored)};
    };
    filtered = estimate("");
    if (setup.smooths) smoothed = estimate("smoothed_");
    innovation = per_step(is_gaussian, "innovation", components);
    nis = per_step(is_gaussian, "nis");
    nees = per_step(setup.has_truth(), "nees");
    ess = per_step(!is_gaussian, "ess");
    resampled = per_step(!is_gaussian, "resampled");
    truth = per_step(setup.has_truth(), "truth", states);
    measurements = per_step(true, "measurements", components);
    correlation = per_step(is_gaussian && !plane_among(states).empty(), "correlation");
    measured_position = per_step(setup.system.sensor.axes.size() >= 2, "measured_position",
                                 position_headings(setup.system.sensor.axes.size()));
}

std::vector<Dataset> datasets_of(const Setup& setup, Precision precision) {
    constexpr ElementType wide = ElementType::float64, integer = ElementType::int64;
    const ElementType real = real_element(precision);
    const auto& states = setup.system.motion.components;
    const std::size_t count = setup.data.count, steps = setup.data.steps, n = states.size(),
                      particles = setup.particles;
    const std::string axis = step_axis(setup);
    const Columns columns(setup, precision);

    const char* seconds = time_units(setup.data.is_dated);
    const std::vector<std::string> by_label{setup.data.labels.empty() ? "" : "label"};
    std::vector<Dataset> all{{"time", wide, {steps}}};
    if (axis == "step") all = {{"step", wide, {steps}}, of_steps(setup, "time", wide)};
    all.back().units = seconds;
    if (setup.is_in_rows) all.push_back(of_steps(setup, "row_trajectory", integer));
    all.insert(all.end(), {Dataset{"final_state", real, {count, n}, by_label}.headed(states),
                           of_covariances({"final_covariance", real, {count, n, n}, by_label}, states),
                           {"log_likelihood", wide, {count}, by_label},
                           {"failed_step", integer, {count}, by_label}});
    const auto add_mean = [&](const std::string& name) {
        all.insert(all.end(),
                   {{name, wide, {steps}, {axis}},
                    Dataset{name + "_interval", wide, {steps, 2}, {axis}}.headed({{"2.5 %", "1"}, {"97.5 %", "1"}})});
    };
    if (particles == 0) {
        all.push_back({"rejected", integer, {count}, by_label});
        add_mean("anis");
    }
    if (setup.has_truth()) {
        add_mean("anees");
        all.push_back(Dataset{"rmse", wide, {steps, n}, {axis}}.headed(states));
        if (setup.smooths) all.push_back(Dataset{"smoothed_rmse", wide, {steps, n}, {axis}}.headed(states));
    }
    for (const StepDataset& per_step : columns.step_datasets) all.push_back(per_step.dataset);
    if (const std::size_t axes = columns.measured_position.count; axes > 0)
        all.push_back(Dataset{"sensor_position", wide, {steps, axes}, {axis}}.headed(position_headings(axes)));
    if (cloud_size(setup) > 0)
        all.push_back(Dataset{"cloud", real, {steps, cloud_size(setup), n}, {axis}}.headed(states));
    if (particles > 0 && setup.store == Store::full)
        all.insert(all.end(), {Dataset{"particles", real, {count, particles, n}, by_label}.headed(states),
                               {"log_weights", real, {count, particles}, by_label},
                               {.name = "offspring",
                                .element = integer,
                                .shape = {count, particles},
                                .scales = by_label,
                                .diagnostic = true}});
    if (!setup.data.labels.empty()) all.push_back(label_dataset("label", setup.data.labels));
    return all;
}

}  // namespace orrery::filter

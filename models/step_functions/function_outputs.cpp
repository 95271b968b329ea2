#include "compute/cpu/threads.hpp"
#include "models/data/text_dataset.hpp"
#include "models/step_functions/functions/statistics.hpp"
#include "models/step_functions/setup.hpp"

namespace orrery::step_functions {
namespace {

using enum ElementType;

void declare_collection(const Sources& sources, const std::string& prefix, std::vector<Dataset>& datasets) {
    const Collection& functions = sources.collection();
    const std::size_t n = functions.size(), steps = functions.times.size();
    datasets.insert(datasets.end(), {{prefix + "id", int64, {n}},
                                     label_dataset(prefix + "label", sources.labels()),
                                     {prefix + "source", int64, {n}},
                                     {prefix + "offsets", int64, {n + 1}},
                                     {prefix + "time", float64, {steps}},
                                     {prefix + "value", float64, {steps}},
                                     {prefix + "norm", float64, {n}}});
}

void publish_collection(const Setup& setup, const Sources& sources, const std::string& prefix, Sink& sink) {
    const Collection& functions = sources.collection();
    publish_labels(sink, prefix + "label", sources.labels());
    std::vector<double> norms(functions.size());
    cpu::parallel_for(norms.size(), 4 * functions.times.size(), [&](std::size_t begin, std::size_t end, std::size_t) {
        for (std::size_t k = begin; k < end; ++k) norms[k] = functions[k].norm(setup.p, setup.domain);
    });
    sink.publish(prefix + "id", functions.ids);
    sink.publish(prefix + "source", functions.sources);
    sink.publish(prefix + "time", functions.times);
    sink.publish(prefix + "value", functions.values);
    sink.publish(prefix + "norm", norms);
    sink.publish(prefix + "offsets", functions.offsets);
}

std::vector<double> time_range(const Setup& setup) {
    double first = HUGE_VAL, last = -HUGE_VAL;
    for (const Sources* sources : {&setup.functions, &setup.columns()}) {
        const Collection& functions = sources->collection();
        for (std::size_t k = 0; k < functions.size(); ++k) {
            if (functions[k].times.empty()) continue;
            first = std::min(first, functions[k].times.front());
            last = std::max(last, functions[k].times.back());
        }
    }
    return first <= last ? std::vector{first, last} : std::vector{0.0, 0.0};
}

void publish_values(const Setup& setup, Sink& sink) {
    constexpr std::size_t values_at_once = 1U << 16U;
    const Collection& functions = setup.functions.collection();
    std::vector<double> values;
    for (std::size_t k = 0; k < functions.size(); ++k) {
        std::ranges::transform(setup.evaluate_at, std::back_inserter(values), functions[k]);
        if (values.size() < values_at_once && k + 1 < functions.size()) continue;
        sink.write("evaluated", (k + 1) * setup.evaluate_at.size() - values.size(), std::as_bytes(std::span(values)));
        values.clear();
    }
    sink.commit("evaluated", functions.size());
}

void publish_statistics(const Setup& setup, const Groups& groups, Sink& sink) {
    const std::vector<double> times = setup.statistics_times();
    sink.publish("stat_group", groups.labels);
    sink.publish("stat_time", times);
    for (std::size_t group = 0; group < groups.labels.size(); ++group) {
        const Statistics found = statistics_of(setup.functions.collection(), groups.members[group], times);
        sink.append("max_time", group, std::vector{found.last_time});
        sink.append("mean", group, found.mean);
        sink.append("std", group, found.deviation);
        sink.append("min", group, found.least);
        sink.append("max", group, found.greatest);
    }
}

bool labels_are_indices(const Sources& sources) {
    std::size_t k = 0;
    return std::ranges::all_of(sources.labels(),
                               [&](const std::string& label) { return label == std::to_string(k++); });
}

}  // namespace

void attach_labels(const Setup& setup, std::vector<Dataset>& datasets) {
    const std::string rows = labels_are_indices(setup.functions) ? "" : "label",
                      columns = !setup.against ? rows : (labels_are_indices(*setup.against) ? "" : "against_label");
    std::map<std::string, std::vector<std::string>> scales;
    for (const char* name :
         {"id", "source", "group", "norm", "evaluated", "embedding", "neighbor_index", "neighbor_distance"})
        scales[name] = {rows};
    for (const char* name : {"against_id", "against_source", "against_norm"}) scales[name] = {columns};
    if (setup.layout == Layout::square) scales[setup.matrix_name] = {rows, columns};
    for (Dataset& dataset : datasets) {
        if (scales.contains(dataset.name)) dataset.scales = scales[dataset.name];
    }
}

void declare_function_outputs(const Setup& setup, std::vector<Dataset>& datasets) {
    const Collection& functions = setup.functions.collection();
    const std::size_t n = functions.size(), groups = setup.groups().labels.size();
    declare_collection(setup.functions, "", datasets);
    if (setup.against) declare_collection(*setup.against, "against_", datasets);
    datasets.insert(datasets.end(), {{"group", int64, {n}},
                                     setup.group_names.empty() ? Dataset{"group_label", int64, {groups}}
                                                               : label_dataset("group_label", setup.group_names),
                                     {"domain", float64, {2}},
                                     {"time_range", float64, {2}}});
    if (!functions.bars.empty())
        datasets.insert(datasets.end(),
                        {{"bar_offsets", int64, {n + 1}}, {"bars", float64, {functions.bars.size() / 2, 2}}});
    if (!setup.evaluate_at.empty()) datasets.push_back({"evaluated", float64, {n, setup.evaluate_at.size()}});
    if (!setup.statistics) return;
    const std::size_t times = setup.statistics_times().size();
    const std::string axis = setup.group_names.empty() ? "stat_group" : "group_label";
    datasets.insert(
        datasets.end(),
        {{"stat_group", int64, {groups}}, {"stat_time", float64, {times}}, {"max_time", float64, {groups}, {axis}}});
    for (const char* name : {"mean", "std", "min", "max"})
        datasets.push_back({name, float64, {groups, times}, {axis, "stat_time"}});
}

void publish_function_outputs(const Setup& setup, Sink& sink) {
    const Collection& functions = setup.functions.collection();
    const Groups groups = setup.groups();
    publish_collection(setup, setup.functions, "", sink);
    if (setup.against) publish_collection(setup, *setup.against, "against_", sink);
    setup.group_names.empty() ? sink.publish("group_label", groups.labels)
                              : publish_labels(sink, "group_label", setup.group_names);
    sink.publish("group", groups.label_of);
    sink.publish("domain", std::vector{setup.domain.start, setup.domain.end});
    sink.publish("time_range", time_range(setup));
    if (!functions.bars.empty()) {
        sink.publish("bars", functions.bars, 2);
        sink.publish("bar_offsets", functions.bar_offsets);
    }
    if (!setup.evaluate_at.empty()) publish_values(setup, sink);
    if (setup.statistics) publish_statistics(setup, groups, sink);
}

}  // namespace orrery::step_functions

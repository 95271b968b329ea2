#include "app/run/proof.hpp"

#include <cmath>

#include "app/project/examples.hpp"
#include "app/run/plan.hpp"
#include "compute/device/stream.hpp"
#include "compute/grid/exercises.hpp"

namespace orrery {
namespace {

Attributes run_to_end(const Project& project, MemoryResult& result, std::vector<Watcher*> watchers) {
    watchers.push_back(&result);
    const RunOutcome outcome = run_project(project, {}, watchers);
    if (!outcome.error.empty()) throw RunError(outcome.error);
    return outcome.attributes;
}

double error_of(const Exercise& exercise, const DeviceInfo& device, Precision precision) {
    constexpr std::uint64_t seed = 0x1234'5678'9ABC'DEF0;
    const auto stream = open_device(device).make_stream();
    const auto got = exercise.run({.stream = stream.get(), .precision = precision, .seed = seed}),
               wanted = exercise.run({.seed = seed});
    return deviation({{got.size()}, got}, {{wanted.size()}, wanted}).relative;
}

double error_of(const EmbeddedProject& problem, const DeviceInfo& device, Precision precision) {
    Project project(std::string(problem.text), problem.name);
    project.compute.backend = device.backend;
    project.compute.device = device.index;
    project.compute.precision = precision;
    double worst = 0;
    for (const auto& [dataset, found] : verify(project).errors) {
        if (!dataset.diagnostic) worst = std::max(worst, found.relative);
    }
    return worst;
}

}  // namespace

Verification verify(const Project& project, const std::vector<Watcher*>& watchers) {
    Project reference = project;
    reference.compute.backend = "cpu";
    reference.compute.precision = Precision::float64;
    const Plan plan(reference);
    Demand both = plan.demand;
    both.less_memory = "`verify` keeps both results in memory. " + both.less_disk;
    require_memory(plan.demand.cpu_bytes + 4 * plan.result_bytes, both);

    MemoryResult got, wanted;
    Verification verification{run_to_end(project, got, watchers)};
    run_to_end(reference, wanted, watchers);
    for (const Dataset& dataset : wanted.datasets())
        verification.errors.push_back({dataset, deviation(got[dataset.name], wanted[dataset.name], dataset.magnitude)});
    return verification;
}

void selftest(const DeviceInfo& device, const std::function<void(const SelftestRow&)>& report) {
    for (const Precision precision : {Precision::float64, Precision::float32}) {
        if (precision == Precision::float64 && !device.float64) continue;
        const auto test = [&](const std::string& name, const auto& problem, double float32_tolerance) {
            SelftestRow row{device.backend, device.index, name,
                            precision,      HUGE_VAL,     precision == Precision::float64 ? 1e-9 : float32_tolerance};
            try {
                row.error = error_of(problem, device, precision);
            } catch (const std::runtime_error& error) {
                row.failure = error.what();
            }
            report(row);
        };
        for (const Exercise& exercise : grid_exercises()) test(exercise.name, exercise, 1e-5);
        for (const Model& model : all_models()) {
            for (const EmbeddedProject& problem : projects_in(model.selftest_folder))
                test(model.name + "/" + problem.name, problem, 5e-4);
        }
    }
}

}  // namespace orrery

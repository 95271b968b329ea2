#include "app/devices/selftest.hpp"

#include <cmath>

#include "app/project/examples.hpp"
#include "app/run/verify.hpp"
#include "compute/device/stream.hpp"
#include "compute/discovery.hpp"
#include "compute/grid/exercises.hpp"

namespace orrery {
namespace {

struct Way {
    const DeviceInfo& device;
    Precision precision;
    bool by_vendor;
    const std::atomic<bool>* stop;
};

struct Test {
    std::string name, vendor_library;
    double float32_tolerance;
    std::function<double(const Way&)> error;
};

double error_of(const Exercise& exercise, const Way& way) {
    constexpr std::uint64_t seed = 0x1234'5678'9ABC'DEF0;
    const auto stream = open_device(way.device).lend_stream();
    const auto got = exercise.run({.stream = stream.get(),
                                   .precision = way.precision,
                                   .seed = seed,
                                   .uses_vendor_library = way.by_vendor}),
               wanted = exercise.run({.seed = seed});
    return deviation({{got.size()}, got}, {{wanted.size()}, wanted}).relative;
}

double error_of(Project project, const Way& way) {
    project.compute.backend = way.device.backend;
    project.compute.device = way.device.index;
    project.compute.precision = way.precision;
    project.compute.vendor_libraries = way.by_vendor;
    return verify(project, {.stop = way.stop, .allows_source = any_source}).worst_error();
}

std::vector<Test> all_tests() {
    std::vector<Test> tests;
    for (const Exercise& exercise : grid_exercises())
        tests.push_back({exercise.name, exercise.vendor_library, 1e-5,
                         [exercise](const Way& way) { return error_of(exercise, way); }});
    for (const Model& model : all_models()) {
        for (const auto& [name, text] : projects_in(model.folder + "selftest/")) {
            const Project project(std::string(text), name);
            tests.push_back({model.name + "/" + name, project.problem->demand(Precision::float64).vendor_library, 5e-4,
                             [project](const Way& way) { return error_of(project, way); }});
        }
    }
    return tests;
}

SelftestRow run(const Test& test, const Way& way) {
    SelftestRow row{.backend = way.device.backend,
                    .index = way.device.index,
                    .problem = way.by_vendor ? test.name + " (" + test.vendor_library + ")" : test.name,
                    .precision = way.precision,
                    .error = HUGE_VAL,
                    .tolerance = way.precision == Precision::float64 ? 1e-9 : test.float32_tolerance};
    try {
        row.error = test.error(way);
    } catch (const std::runtime_error& error) {
        row.failure = error.what();
    }
    return row;
}

}  // namespace

std::vector<std::string> selftest_problems() {
    std::vector<std::string> names;
    for (const Test& test : all_tests()) names.push_back(test.name);
    return names;
}

void selftest(const DeviceInfo& device, const std::function<void(const SelftestRow&)>& report, const Trial& trial) {
    const std::vector<Test> tests = all_tests();
    for (const Precision precision : trial.precisions_of(device)) {
        for (const Test& test : tests) {
            for (const bool by_vendor : {false, true}) {
                if (!trial.wants(test.name)) break;
                const SelftestRow row = run(test, {device, precision, by_vendor, trial.stop});
                if (trial.is_stopped()) return;
                report(row);
                if (!row.failure.empty() || !open_device(device).has_library(test.vendor_library)) break;
            }
        }
    }
}

}  // namespace orrery

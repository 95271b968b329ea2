#include "app/devices/selftest.hpp"

#include <cmath>

#include "app/devices/device_exercises.hpp"
#include "app/devices/output_exercises.hpp"
#include "app/project/examples.hpp"
#include "app/run/verify.hpp"
#include "compute/device/stream.hpp"
#include "compute/discovery.hpp"
#include "compute/grid/exercises.hpp"

namespace orrery {
namespace {

struct TestTarget {
    const DeviceInfo& device;
    Precision precision;
    bool by_vendor;
    const std::atomic<bool>* stop;
};

struct Test {
    std::string name, vendor_library;
    double float32_tolerance;
    std::function<double(const TestTarget&)> error;
};

double error_of(const Exercise& exercise, const TestTarget& target) {
    constexpr std::uint64_t seed = 0x1234'5678'9ABC'DEF0;
    const auto stream = open_device(target.device).lend_stream();
    const auto got = exercise.run({.stream = stream.get(),
                                   .precision = target.precision,
                                   .seed = seed,
                                   .uses_vendor_library = target.by_vendor}),
               wanted = exercise.run({.seed = seed});
    return deviation({{got.size()}, got}, {{wanted.size()}, wanted}).relative;
}

double error_of(Project project, const TestTarget& target) {
    project.compute.backend = target.device.backend;
    project.compute.device = target.device.index;
    project.compute.precision = target.precision;
    project.compute.vendor_libraries = target.by_vendor;
    return verify(project, {.stop = target.stop, .allows_source = any_source}).worst_error();
}

std::vector<Test> all_tests() {
    std::vector<Test> tests;
    for (const auto& exercises : {grid_exercises(), device_exercises(), output_exercises()}) {
        for (const Exercise& exercise : exercises)
            tests.push_back({exercise.name, exercise.vendor_library, 1e-5,
                             [exercise](const TestTarget& target) { return error_of(exercise, target); }});
    }
    for (const Model& model : all_models()) {
        for (const auto& [name, text] : projects_in(model.folder + "selftest/")) {
            const Project project(std::string(text), name);
            tests.push_back({model.name + "/" + name, project.problem->demand(Precision::float64).vendor_library, 5e-4,
                             [project](const TestTarget& target) { return error_of(project, target); }});
        }
    }
    return tests;
}

SelftestRow run(const Test& test, const TestTarget& target) {
    SelftestRow row{.backend = target.device.backend,
                    .index = target.device.index,
                    .problem = target.by_vendor ? test.name + " (" + test.vendor_library + ")" : test.name,
                    .precision = target.precision,
                    .error = HUGE_VAL,
                    .tolerance = target.precision == Precision::float64 ? 1e-9 : test.float32_tolerance};
    try {
        row.error = test.error(target);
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

void selftest(const DeviceInfo& device, const std::function<void(const SelftestRow&)>& report,
              const TestSelection& trial) {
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

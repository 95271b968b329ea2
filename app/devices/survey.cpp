#include "app/devices/survey.hpp"

#include <fmt/format.h>

#include <utility>

#include "app/devices/benchmark.hpp"
#include "app/devices/report.hpp"
#include "app/project/project.hpp"
#include "compute/base/stopwatch.hpp"
#include "compute/base/text.hpp"
#include "compute/device/ceilings.hpp"
#include "compute/device/stream.hpp"
#include "compute/discovery.hpp"

namespace orrery {
namespace {

Setting compute_flag(const char* name, const std::string& typed) {
    return bind(project_keys().member("compute").member(name), Value{typed}, {.key = std::string("--") + name}, {});
}

class DeviceSurveyor {
public:
    DeviceSurveyor(const SurveyRequest& flags, const std::atomic<bool>* stop, const SurveyLines& lines)
        : flags_(flags), stop_(stop), lines_(lines) {
        if (flags.save && !flags.benchmark) throw InputError("--save has nothing to save", "Use it with --benchmark.");
        if (flags.selftest) selftest_ = trial_for(*flags.selftest, selftest_problems());
        if (flags.benchmark) benchmark_ = trial_for(*flags.benchmark, benchmark_problems());
        if (flags.report && !selftest_) selftest_ = trial_for({}, {});
    }

    Survey run() {
        const std::vector<DeviceInfo> gpus = list();
        for (const DeviceInfo& device : gpus) {
            if (flags_.ceilings) take_ceilings(device);
            if (selftest_) test(device);
        }
        if (flags_.report) {
            object_["report"] = full_report(rows_) + ceilings_;
            object_["problems"] = {{"selftest", selftest_problems()}, {"benchmark", benchmark_problems()}};
        }
        if (selftest_) print_line("\n" + selftest_summary(rows_));
        if (benchmark_) measure(gpus);
        return {object_, std::ranges::all_of(rows_, &SelftestRow::passed) && !some_failed_};
    }

private:
    [[nodiscard]] TestSelection trial_for(std::vector<std::string> names, const std::vector<std::string>& known) const {
        std::erase(names, "");
        for (std::string& name : names) {
            name = lower_case(name);
            if (std::ranges::none_of(known, [&](const std::string& problem) { return problem.starts_with(name); }))
                throw InputError(fmt::format("no problem's name begins with `{}`", abridged(name)),
                                 suggestion(name, known) + "The problems are: " + joined(known) + ".");
        }
        TestSelection trial{.problems = std::move(names), .stop = stop_};
        if (flags_.precision)
            trial.precision = compute_flag("precision", *flags_.precision).text() == "float32" ? Precision::float32
                                                                                               : Precision::float64;
        return trial;
    }

    void print_line(const std::string& line) const { lines_(line, false); }

    /// Returns the GPUs to test.
    std::vector<DeviceInfo> list() {
        const std::string backend = flags_.backend ? compute_flag("backend", *flags_.backend).text() : "gpu";
        const std::size_t index = flags_.device ? compute_flag("device", *flags_.device).count() : SIZE_MAX;
        std::vector<DeviceInfo> gpus;
        for (const DeviceInfo& d : list_devices()) {
            object_["devices"].push_back({{"backend", d.backend},
                                          {"index", d.index},
                                          {"name", d.name},
                                          {"usable", d.usable},
                                          {"reason", d.reason},
                                          {"software", d.software},
                                          {"float64", d.float64},
                                          {"memory_bytes", d.memory_bytes},
                                          {"driver", d.driver}});
            print_line(line_for(d));
            const bool is_named = (backend == d.backend || backend == "gpu" || backend == "auto") &&
                                  (index == SIZE_MAX || std::cmp_equal(index, d.index));
            if (d.usable && d.backend != "cpu" && is_named) gpus.push_back(d);
        }
        if (gpus.empty() && (flags_.backend || flags_.device))
            throw BackendError("no usable GPU matches --backend and --device");
        return gpus;
    }

    void take_ceilings(const DeviceInfo& device) {
        const Stopwatch clock;
        open_device(device).lend_stream();
        const double opening_seconds = clock.seconds();
        const Ceilings found = measure_ceilings(open_device(device));
        object_["ceilings"].push_back({{"backend", device.backend},
                                       {"index", device.index},
                                       {"copy_bytes_per_second", found.copy_bytes_per_second},
                                       {"float64_flops", found.float64_flops},
                                       {"float32_flops", found.float32_flops},
                                       {"launch_seconds", found.launch_seconds},
                                       {"wait_seconds", found.wait_seconds},
                                       {"upload_bytes_per_second", found.upload_bytes_per_second},
                                       {"download_bytes_per_second", found.download_bytes_per_second},
                                       {"opening_seconds", opening_seconds}});
        const std::string text = fmt::format(
            "\n{}\n  copies {}/s; {:.4g} Gflop/s in float64 and {:.4g} in float32\n"
            "  a launch takes {:.3g} µs, and {:.3g} µs with a wait; opening took {}\n  the host sends {}/s and fetches "
            "{}/s",
            device.label(), format_bytes(found.copy_bytes_per_second), found.float64_flops / 1e9,
            found.float32_flops / 1e9, 1e6 * found.launch_seconds, 1e6 * found.wait_seconds,
            format_duration(opening_seconds), format_bytes(found.upload_bytes_per_second),
            format_bytes(found.download_bytes_per_second));
        print_line(text);
        ceilings_ += text + "\n";
    }

    void test(const DeviceInfo& device) {
        print_line("\n" + selftest_heading(device));
        const auto take = [&](const SelftestRow& row) {
            rows_.push_back(row);
            object_["selftest"].push_back({{"backend", row.backend},
                                           {"index", row.index},
                                           {"problem", row.problem},
                                           {"precision", name_of(row.precision)},
                                           {"error", row.error},
                                           {"tolerance", row.tolerance},
                                           {"passed", row.passed()}});
            lines_(line_for(row), !row.failure.empty());
        };
        selftest(device, take, *selftest_);
    }

    void measure(const std::vector<DeviceInfo>& gpus) {
        std::size_t saved = 0;
        for (const DeviceInfo& device : gpus) {
            print_line(fmt::format("\n{} against the CPU\n{:<28} {:<9} {:>13} {:>10} {:>10} {:>8}", device.label(),
                                   "problem", "precision", "size", "CPU", "device", "speedup"));
            BenchmarkOptions options{.trial = *benchmark_, .tries_workgroups = flags_.save};
            options.last_seconds = flags_.longest.value_or(options.last_seconds);
            const auto found = benchmark(device, options, [&](const BenchmarkSeries& series) { take(device, series); });
            if (!flags_.save || found.empty()) continue;
            save_measurements(found);
            saved += found.size();
        }
        if (gpus.empty()) print_line("\nThere is no usable GPU to measure.");
        if (saved > 0)
            print_line(fmt::format("\nSaved {} measurements in {}. `auto` now uses them.", saved,
                                   measurements_path().string()));
    }

    void take(const DeviceInfo& device, const BenchmarkSeries& series) {
        const Measurement& found = series.found;
        const auto row = [&](const std::string& problem, const Json& rest) {
            Json start{{"backend", device.backend},
                       {"index", device.index},
                       {"problem", problem},
                       {"precision", name_of(found.precision)}};
            start.update(rest);
            return start;
        };
        if (series.is_finished) {
            some_failed_ = some_failed_ || !series.failure.empty();
            object_["crossover"].push_back(
                row(found.problem, {{"size", found.crossover == SIZE_MAX ? Json() : Json(found.crossover)},
                                    {"verdict", summary_of(series)}}));
            print_line("  " + summary_of(series));
            return;
        }
        const BenchmarkPoint& point = series.points.back();
        const auto add = [&](const std::string& problem, double seconds) {
            object_["benchmark"].push_back(row(problem, {{"size", point.size},
                                                         {"cpu_seconds", point.cpu_seconds},
                                                         {"device_seconds", seconds},
                                                         {"speedup", point.cpu_seconds / seconds}}));
            print_line(fmt::format("{:<28} {:<9} {:>13} {:>10} {:>10} {:>8.3g}", problem, name_of(found.precision),
                                   point.size, format_duration(point.cpu_seconds), format_duration(seconds),
                                   point.cpu_seconds / seconds));
        };
        add(found.problem, point.device_seconds);
        if (point.vendor_seconds) add(found.problem + " (" + series.vendor_library + ")", *point.vendor_seconds);
    }

    const SurveyRequest& flags_;
    const std::atomic<bool>* stop_;
    const SurveyLines& lines_;
    bool some_failed_ = false;
    std::optional<TestSelection> selftest_, benchmark_;
    std::vector<SelftestRow> rows_;
    std::string ceilings_;
    Json object_{{"devices", Json::array()}, {"selftest", Json::array()}, {"benchmark", Json::array()}};
};

}  // namespace

Survey survey_devices(const SurveyRequest& request, const std::atomic<bool>* stop, const SurveyLines& print_line) {
    return DeviceSurveyor(request, stop, print_line).run();
}

}  // namespace orrery

#include "app/devices/benchmark.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "app/project/examples.hpp"
#include "app/run/run.hpp"
#include "compute/base/text.hpp"
#include "compute/discovery.hpp"
#include "models/settings/units.hpp"

namespace orrery {
namespace {

/// Generates a benchmark's input. The file name is a word and a formula for each extent, as in `noise/n/3`. Values are
/// uniform from 0 to 1.
Array noise_named(const std::string& name, const Scope& parameters) {
    const auto parts = split(name, '/');
    Shape shape;
    for (const std::string& extent : std::span(parts).subspan(1))
        shape.push_back(static_cast<std::size_t>(std::llround(parse_quantity(extent, parameters).value)));
    std::seed_seq seed(name.begin(), name.end());
    std::mt19937_64 random(seed);
    std::vector<double> values(count_of(shape));
    for (double& value : values) value = std::uniform_real_distribution()(random);
    return {shape, values};
}

std::string name_of(const Project& project) {
    return measured_name(project.model->name, project.problem->demand(Precision::float64).kind);
}

std::vector<Project> benchmark_projects() {
    std::vector<Project> projects;
    for (const Model& model : all_models()) {
        for (const auto& [name, text] : projects_in(model.folder + "benchmark/"))
            projects.emplace_back(std::string(text), name, std::vector<Override>(), noise_named);
    }
    return projects;
}

class SeriesRunner {
public:
    SeriesRunner(const Project& smallest, const DeviceInfo& device, Precision precision,
                 const BenchmarkOptions& options)
        : smallest_(smallest), current_(smallest), device_(device), options_(options) {
        series_.found = {device.label(), name_of(smallest), precision};
        series_.size_unit = smallest.model->size_unit;
    }

    BenchmarkSeries run(const std::function<void(const BenchmarkSeries&)>& report) {
        try {
            const double least = *smallest_.parameters.at("n").value.re.constant();
            for (int doublings = 0; add_point(std::ldexp(least, doublings)); ++doublings) {
                report(series_);
                const BenchmarkPoint& last = series_.points.back();
                if (std::max(last.cpu_seconds, last.device_seconds) >= options_.last_seconds) break;
            }
            conclude();
        } catch (const std::runtime_error& error) {
            series_.failure = error.what();
        }
        series_.is_finished = true;
        return series_;
    }

private:
    /// A margin, so that timing noise does not change a default.
    static constexpr double clearly_faster = 0.95;

    /// Returns false if this size does not fit in host or device memory.
    bool add_point(double n) {
        const Project project = smallest_.varied({{"parameters.n", {n}}});
        const Demand demand = project.problem->demand(series_.found.precision);
        if (4 * demand.cpu_bytes > static_cast<double>(describe_cpu().memory_bytes) ||
            2 * demand.least_device_bytes > static_cast<double>(open_device(device_).free_memory()))
            return false;
        current_ = project;
        BenchmarkPoint point{static_cast<std::size_t>(demand.size), seconds_on(describe_cpu()), seconds_on(device_)};
        if (open_device(device_).has_library(demand.vendor_library)) {
            series_.vendor_library = demand.vendor_library;
            point.vendor_seconds = seconds_on(device_, true);
        }
        series_.points.push_back(point);
        return true;
    }

    void conclude() {
        if (series_.points.empty()) throw RunError("there is too little memory for its smallest size");
        const BenchmarkPoint last = series_.points.back();
        Measurement& found = series_.found;
        found.crossover = crossover_of(series_.points);
        found.vendor_is_faster = last.vendor_seconds && *last.vendor_seconds < clearly_faster * last.device_seconds;
        double best = found.vendor_is_faster ? *last.vendor_seconds : last.device_seconds;
        for (const std::size_t workgroup : {64U, 128U, 256U, 512U}) {
            if (!options_.tries_workgroups || workgroup > open_device(device_).limits().workgroup) break;
            const double seconds = seconds_on(device_, found.vendor_is_faster, workgroup);
            if (seconds >= clearly_faster * best) continue;
            best = seconds;
            found.workgroup = workgroup;
        }
    }

    /// The best of a few runs, which excludes compilation and brief contention.
    [[nodiscard]] double seconds_on(const DeviceInfo& device, bool by_vendor = false, std::size_t workgroup = 0) const {
        Project project = current_;
        ComputeOptions& compute = project.compute;
        compute.backend = device.backend;
        compute.device = device.index;
        compute.precision = series_.found.precision;
        compute.vendor_libraries = by_vendor;
        compute.workgroup = workgroup;
        compute.follows_measurements = false;
        if (options_.threads > 0) compute.threads = options_.threads;
        const RunOptions options{.stop = options_.trial.stop};
        double best = HUGE_VAL;
        for (int run = 0; run < (best < options_.last_seconds / 10 ? 4 : 2); ++run)
            best = std::min(best, require_complete(run_project(project, options, {})).compute_seconds);
        return best;
    }

    const Project& smallest_;
    Project current_;
    const DeviceInfo& device_;
    const BenchmarkOptions& options_;
    BenchmarkSeries series_;
};

}  // namespace

std::vector<std::string> benchmark_problems() {
    std::vector<std::string> names;
    for (const Project& project : benchmark_projects()) names.push_back(name_of(project));
    return names;
}

std::size_t crossover_of(const std::vector<BenchmarkPoint>& points) {
    std::size_t first = points.size();
    while (first > 0 && points[first - 1].speedup() > 1) --first;
    if (first == points.size()) return SIZE_MAX;
    if (first == 0) return points[0].size;
    const BenchmarkPoint &lost = points[first - 1], &won = points[first];
    const double share = std::log(lost.speedup()) / std::log(lost.speedup() / won.speedup());
    const auto from = static_cast<double>(lost.size);
    return static_cast<std::size_t>(std::llround(from * std::pow(static_cast<double>(won.size) / from, share)));
}

std::string summary_of(const BenchmarkSeries& series) {
    if (!series.failure.empty()) return "failed: " + series.failure;
    const Measurement& found = series.found;
    std::string text =
        found.crossover == SIZE_MAX
            ? fmt::format("no faster than the CPU, up to {} {}", series.points.back().size, series.size_unit)
            : fmt::format("faster than the CPU from {} {}", found.crossover, series.size_unit);
    if (found.vendor_is_faster) text += "; best with " + series.vendor_library;
    return found.workgroup == 0 ? text : fmt::format("{}; best with workgroups of {}", text, found.workgroup);
}

std::vector<Measurement> benchmark(const DeviceInfo& device, const BenchmarkOptions& options,
                                   const std::function<void(const BenchmarkSeries&)>& report) {
    std::vector<Measurement> found;
    for (const Project& project : benchmark_projects()) {
        for (const Precision precision : options.trial.precisions_of(device)) {
            if (!options.trial.wants(name_of(project))) break;
            const BenchmarkSeries series = SeriesRunner(project, device, precision, options).run(report);
            if (options.trial.is_stopped()) return found;
            report(series);
            if (series.failure.empty()) found.push_back(series.found);
        }
    }
    return found;
}

}  // namespace orrery

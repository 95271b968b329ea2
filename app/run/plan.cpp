#include "app/run/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/analysis/analysis.hpp"
#include "app/run/early_opening.hpp"
#include "app/study/study.hpp"
#include "compute/base/stopwatch.hpp"
#include "compute/base/text.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/system/machine.hpp"

namespace orrery {

void require_memory(double bytes, const Demand& demand) {
    const auto limit = static_cast<double>(memory_limit_bytes());
    if (bytes <= limit) return;
    throw InputError(
        fmt::format("the run needs {} of memory, and can have {} here", format_bytes(bytes), format_bytes(limit)),
        demand.less_memory, demand.memory_key);
}

InputError error_of(const Violation& violation, const Project& project) {
    return {violation.cause,
            fmt::format("{}{}To go on regardless, add \"{}\" to `compute.accept`.", violation.advice,
                        violation.advice.empty() ? "" : " ", name_of(violation.check)),
            project.locate(violation.key), violation.fix};
}

Plan::Plan(const Project& project) : demand(project.problem->demand(project.compute.precision)) {
    const ComputeOptions& options = project.compute;
    const bool may_use_gpu = options.backend != "cpu";
    if (!may_use_gpu || demand.host_bytes_beside_device > static_cast<double>(memory_limit_bytes()))
        require_memory(demand.cpu_bytes, demand);
    make_request(project);
    EarlyOpening opening;
    opening.begin(request);
    cpu::with_threads(options.threads, [&] { remarks = project.problem->examine(options.precision); });
    for (const Violation& violation : remarks.violations) {
        if (!project.study && !options.accept.contains(violation.check)) throw error_of(violation, project);
    }

    remarks.notes.insert(remarks.notes.begin(), project.notes.begin(), project.notes.end());

    const Stopwatch clock;
    choice = choose_device(request);
    if (may_choose_gpu(request)) opening_seconds = clock.seconds();
    if (!source().empty()) project.problem->examine_on(open_device(choice.device), target_on(choice.device, options));
    if (demand.is_for_the_host && may_use_gpu) choice.reason = "nothing in it is work for a device";
    if (on_cpu()) require_memory(demand.cpu_bytes, demand);
    if (options.precision == Precision::float64 && choice.device.float64_slowdown >= slow_float64) {
        remarks.notes.push_back(
            fmt::format("this card's arithmetic is {} times as fast in float32 (--precision float32)",
                        choice.device.float64_slowdown));
    }
    remarks.warnings.insert(remarks.warnings.end(), choice.warnings.begin(), choice.warnings.end());

    datasets = project.study ? project.study->datasets(project) : all_datasets(project, *project.problem);
    result_bytes = bytes_of(datasets);
    if (!project.study) return;
    demand.description = project.study->description() + ", each run " + demand.description;
    demand.less_disk = "Name fewer datasets in `study.collect`, or use fewer points.";
    demand.disk_key = {project.path, project.tree.find("study")->line, "study"};
    remarks = {project.notes, choice.warnings};  // The other remarks may apply to none of its runs.
}

double bytes_of(const std::vector<Dataset>& datasets) {
    double total = 0;
    for (const Dataset& dataset : datasets) {
        auto bytes = static_cast<double>(bytes_of(dataset.element));
        for (const std::size_t extent : dataset.row_starts ? Shape{dataset.stored_size()} : dataset.shape)
            bytes *= static_cast<double>(extent);
        total += bytes;
    }
    return total;
}

void Plan::make_request(const Project& project) {
    const ComputeOptions& options = project.compute;
    const bool is_named = options.backend != "auto" && options.backend != "gpu";
    if (is_named && std::ranges::count(demand.backends, options.backend) == 0)
        throw InputError(fmt::format("the project has nothing that the backend `{}` can run", options.backend),
                         demand.for_other_backends, {project.path, 0, "setup"});
    request = {.backend = demand.is_for_the_host ? "cpu" : options.backend,
               .index = options.device,
               .precision = options.precision,
               .size = static_cast<std::size_t>(demand.size),
               .gpu_min_size = options.gpu_min_size.value_or(demand.gpu_min_size.value_or(project.model->gpu_min_size)),
               .is_default_size = !options.gpu_min_size,
               .threads = options.threads,
               .size_unit = project.model->size_unit,
               .least_memory = static_cast<std::size_t>(demand.least_device_bytes),
               .backends = demand.backends,
               .why_not_others = demand.for_other_backends};
    if (std::ranges::count(demand.backends, "cpu") == 0) request.gpu_min_size = 0;
    if (request.gpu_min_size == 0) request.is_default_size = false;
    if (request.backend == "cpu" || !options.follows_measurements) return;
    for (Measurement& found : saved_measurements()) {
        if (found.problem != measured_name(project.model->name, demand.kind) || found.precision != options.precision)
            continue;
        if (!options.gpu_min_size) request.measured_sizes[found.device] = found.crossover;
        measurements_.push_back(std::move(found));
    }
}

std::string Plan::source() const {
    const auto found = demand.sources.find(choice.device.backend);
    return found == demand.sources.end() ? "" : found->second;
}

Target Plan::target_on(const DeviceInfo& device, const ComputeOptions& options) const {
    const auto found = std::ranges::find(measurements_, device.label(), &Measurement::device);
    const Measurement measured = found == measurements_.end() ? Measurement() : *found;
    return {.precision = options.precision,
            .seed = options.seed,
            .workgroup = options.workgroup > 0 ? options.workgroup : measured.workgroup,
            .uses_vendor_library = device.backend != "cpu" &&
                                   options.vendor_libraries.value_or(measured.vendor_is_faster) &&
                                   open_device(device).has_library(demand.vendor_library)};
}

double Plan::memory_bytes() const {
    return on_cpu() ? demand.cpu_bytes : std::min(demand.cpu_bytes, static_cast<double>(choice.device.memory_bytes));
}

std::string Plan::where_and_why() const {
    if (!on_cpu()) return choice.device.label();
    return choice.reason.empty() ? "cpu" : "cpu: " + choice.reason;
}

}  // namespace orrery

#include "app/run/plan.hpp"

#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/system/machine.hpp"

namespace orrery {

void require_memory(double bytes, const Demand& demand) {
    const auto limit = static_cast<double>(memory_limit_bytes());
    if (bytes <= limit) return;
    throw InputError(
        fmt::format("the run needs {} of memory, and this machine has {}", format_bytes(bytes), format_bytes(limit)),
        demand.less_memory, demand.memory_key);
}

Plan::Plan(const Project& project) : demand(project.problem->demand(project.compute.precision)) {
    const ComputeOptions& options = project.compute;
    const bool may_use_gpu = options.backend != "cpu";
    if (!may_use_gpu || demand.host_bytes_beside_device > static_cast<double>(memory_limit_bytes()))
        require_memory(demand.cpu_bytes, demand);
    cpu::with_threads(options.threads, [&] { remarks = project.problem->examine(options.precision); });

    remarks.notes.insert(remarks.notes.begin(), project.notes.begin(), project.notes.end());

    request = {.backend = demand.is_for_the_host ? "cpu" : options.backend,
               .index = options.device,
               .precision = options.precision,
               .size = static_cast<std::size_t>(demand.size),
               .gpu_min_size = options.gpu_min_size.value_or(demand.gpu_min_size.value_or(project.model->gpu_min_size)),
               .size_unit = project.model->size_unit,
               .least_memory = static_cast<std::size_t>(demand.least_device_bytes)};
    choice = choose_device(request);
    if (demand.is_for_the_host && may_use_gpu) choice.reason = "nothing in it is work for a device";
    if (on_cpu()) require_memory(demand.cpu_bytes, demand);
    remarks.warnings.insert(remarks.warnings.end(), choice.warnings.begin(), choice.warnings.end());

    datasets = project.problem->datasets(options.precision);
    for (const Dataset& dataset : datasets) {
        auto bytes = static_cast<double>(bytes_of(dataset.element));
        for (const std::size_t extent : dataset.shape) bytes *= static_cast<double>(extent);
        result_bytes += bytes;
    }
}

double Plan::memory_bytes() const {
    return on_cpu() ? demand.cpu_bytes : std::min(demand.cpu_bytes, static_cast<double>(choice.device.memory_bytes));
}

std::string Plan::where_and_why() const {
    if (!on_cpu()) return choice.device.label();
    return choice.reason.empty() ? "cpu" : "cpu: " + choice.reason;
}

}  // namespace orrery

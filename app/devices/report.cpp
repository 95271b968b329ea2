#include "app/devices/report.hpp"

#include <fmt/format.h>

#include "app/run/measurements.hpp"
#include "app/version.hpp"
#include "compute/base/text.hpp"
#include "compute/discovery.hpp"
#include "compute/system/machine.hpp"
#include "compute/system/shared_library.hpp"

namespace orrery {

std::string device_details(const DeviceInfo& device) {
    if (!device.usable) return (device.present ? "not usable: " : "") + device.reason;
    return fmt::format("{}, {}, {}{}", format_bytes(static_cast<double>(device.memory_bytes)),
                       device.float64 ? "float64" : "float32 only", device.driver,
                       device.software ? "; a software device, which `auto` skips" : "");
}

std::string line_for(const DeviceInfo& device) {
    return (device.present ? device.label() : device.backend) + ": " + device_details(device);
}

std::string selftest_heading(const DeviceInfo& device) {
    return fmt::format("{} against the CPU\n{:<42} {:<9} {:>8} {:>9}", device.label(), "problem", "precision", "error",
                       "tolerance");
}

std::string line_for(const SelftestRow& row) {
    return fmt::format("{:<42} {:<9} {:>8.1e} {:>9.0e}  {}{}", row.problem, name_of(row.precision), row.error,
                       row.tolerance, row.passed() ? "ok" : "FAILED", row.failure.empty() ? "" : ": " + row.failure);
}

std::string selftest_summary(const std::vector<SelftestRow>& rows) {
    if (rows.empty()) return "No GPU was tested.";
    return fmt::format("{} of {} agree with the CPU.", std::ranges::count_if(rows, &SelftestRow::passed), rows.size());
}

std::string machine_report() {
    const auto devices = list_devices();
    std::string text = fmt::format("Orrery {}, built with GCC {}\nsystem: {}\n\nvariables\n", program_version(),
                                   __VERSION__, system_name());
    for (const char* name :
         {"ORRERY_BACKEND", "ORRERY_DEVICE", "ORRERY_THREADS", "ORRERY_CUDA_LIB_DIR", "ORRERY_CUDA_VENDOR",
          "ORRERY_VULKAN_LIBRARY", "ORRERY_ALLOW_SOFTWARE_GPU", "ORRERY_SIMD", "ORRERY_JIT", "ORRERY_CACHE_DIR",
          "ORRERY_DEVICE_POOL", "ORRERY_TIME_KERNELS", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_HOME",
          "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"}) {
        text += fmt::format("  {}{}\n", name, is_in_environment(name) ? "=" + environment(name) : " is not set");
    }
    text += "\nlibraries tried\n";
    for (const std::string& line : libraries_tried()) text += "  " + line + "\n";
    text += fmt::format("\n{} saved measurements in {}\n\ndevices\n", saved_measurements().size(),
                        measurements_path().string());
    for (const DeviceInfo& device : devices) text += "  " + line_for(device) + "\n";
    return text;
}

std::string full_report(const std::vector<SelftestRow>& rows) {
    std::string text = machine_report();
    for (const DeviceInfo& device : list_devices()) {
        std::string lines;
        for (const SelftestRow& row : rows) {
            if (row.backend == device.backend && row.index == device.index) lines += line_for(row) + "\n";
        }
        if (!lines.empty()) text += "\n" + selftest_heading(device) + "\n" + lines;
    }
    return text + "\n" + selftest_summary(rows) + "\n";
}

}  // namespace orrery

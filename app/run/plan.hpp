#pragma once

#include "app/project/project.hpp"
#include "app/run/measurements.hpp"
#include "compute/choice.hpp"

namespace orrery {

/// A project that has passed every check, with the device that will run it. For a study, the demand and the device are
/// those of one of its runs.
struct Plan {
    /// Throws InputError, or BackendError if the project is valid but the device is unavailable.
    explicit Plan(const Project& project);

    Demand demand;
    Remarks remarks;
    DeviceRequest request;
    DeviceChoice choice;
    std::vector<Dataset> datasets;
    double result_bytes = 0;
    double opening_seconds = 0;  ///< How long it waited for a GPU's driver and device.

    [[nodiscard]] bool on_cpu() const { return choice.device.backend == "cpu"; }

    /// The memory needed on the chosen device.
    [[nodiscard]] double memory_bytes() const;

    /// As in "cpu: small problem (…)".
    [[nodiscard]] std::string where_and_why() const;

    /// The project's own source code that the chosen device would run; empty if there is none.
    [[nodiscard]] std::string source() const;

    /// A target without its stream. Settings that the project omits come from the saved benchmarks of that device.
    [[nodiscard]] Target target_on(const DeviceInfo& device, const ComputeOptions& options) const;

private:
    void make_request(const Project& project);

    std::vector<Measurement> measurements_;  ///< Of this kind of problem, in this precision.
};

/// The error for a violation, with its place in the project and how to accept it.
InputError error_of(const Violation& violation, const Project& project);

/// The size of their values, as far as their shapes are known.
double bytes_of(const std::vector<Dataset>& datasets);

/// Throws InputError, with the model's hint, if the host has less memory than this.
void require_memory(double bytes, const Demand& demand);

}  // namespace orrery

#pragma once

#include "app/project/project.hpp"
#include "compute/choice.hpp"

namespace orrery {

/// A project that has passed every check, with the device that will run it.
struct Plan {
    /// Throws InputError, or BackendError if only the device is lacking.
    explicit Plan(const Project& project);

    Demand demand;
    Remarks remarks;
    DeviceRequest request;
    DeviceChoice choice;
    std::vector<Dataset> datasets;
    double result_bytes = 0;

    [[nodiscard]] bool on_cpu() const { return choice.device.backend == "cpu"; }

    /// On the device that was chosen.
    [[nodiscard]] double memory_bytes() const;

    /// As in "cpu: small problem (…)".
    [[nodiscard]] std::string where_and_why() const;
};

/// Throws InputError, with the model's mend, if the host has less memory than this.
void require_memory(double bytes, const Demand& demand);

}  // namespace orrery

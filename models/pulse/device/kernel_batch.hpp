#pragma once

#include <algorithm>

#include "compute/device/device.hpp"

namespace orrery::pulse {

/// Collects the kernels that a job needs, so that they are compiled in parallel, and equal ones once.
class KernelBatch {
public:
    /// `kernel` is set by `compile`, and must not move until then.
    void add(KernelSource source, std::shared_ptr<const Kernel>& kernel) {
        const auto equal = std::ranges::find_if(sources_, [&](const KernelSource& other) {
            return other.workgroup == source.workgroup && other.text == source.text;
        });
        wanted_.emplace_back(equal - sources_.begin(), &kernel);
        if (equal == sources_.end()) sources_.push_back(std::move(source));
    }

    void compile(Device& device) const {
        const auto kernels = device.kernels(sources_);
        for (const auto& [index, kernel] : wanted_) *kernel = kernels[index];
    }

private:
    std::vector<KernelSource> sources_;
    std::vector<std::pair<std::size_t, std::shared_ptr<const Kernel>*>> wanted_;
};

}  // namespace orrery::pulse

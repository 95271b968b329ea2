#pragma once

#include <filesystem>
#include <limits>

namespace orrery {

struct CgroupLimits {
    std::size_t memory_bytes = std::numeric_limits<std::size_t>::max();
    double processors = std::numeric_limits<double>::infinity();
};

/// The tightest limits of this process's cgroups (v1 and v2) and their ancestors. `root` contains `proc/` and `sys/`.
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

}  // namespace orrery

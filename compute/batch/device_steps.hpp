#pragma once

#include <string>

#include "compute/batch/routine.hpp"

namespace orrery::batch {

/// The ports that a device's programs have besides the routine's own.
constexpr std::size_t terms_port = most_ports, scratch_port = most_ports + 1;

/// A routine for `kernels/interpret.kernel`. It may only set cells.
struct DeviceSteps {
    static constexpr std::size_t words_a_step = 6;

    explicit DeviceSteps(const Routine& routine);

    /// The codes and the operations, which that kernel expects before it.
    static std::string definitions();

    std::vector<std::uint32_t> words;
    std::vector<double> constants;
    std::size_t scratch_columns = 0;
};

}  // namespace orrery::batch

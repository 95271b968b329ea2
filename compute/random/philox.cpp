#include "compute/random/philox.hpp"

#include "compute/device/kernel.hpp"

namespace orrery::philox {

KernelSource& include_draws(KernelSource& source) {
    return source.define("PHILOX_ROUNDS", rounds)
        .include("compute/random/normal_draw.kernel")
        .include("compute/random/philox.kernel");
}

}  // namespace orrery::philox

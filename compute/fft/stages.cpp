#include "compute/fft/stages.hpp"

#include <bit>

namespace orrery {

std::vector<std::size_t> radices_of(std::size_t length, bool up_to_16) {
    std::vector<std::size_t> radices;
    for (const std::size_t prime : {13, 11, 7, 5, 3}) {
        for (; length % prime == 0; length /= prime) radices.push_back(prime);
    }
    int twos = std::countr_zero(length);
    if (up_to_16 && twos >= 7) {
        for (int stages = (twos + 3) / 4; stages > 0; --stages) {
            radices.push_back(std::size_t{1} << static_cast<unsigned>(twos / stages));
            twos -= twos / stages;
        }
        return radices;
    }
    // Radix 8 comes last, where a stage needs no twiddles. The outer stages of a long line use radix 4, since eight
    // rows that are whole pages apart fill their set of the L1 cache.
    for (const bool is_long = twos > 12; (twos % 3 != 0 && twos >= 2) || (is_long && twos > 9); twos -= 2)
        radices.push_back(4);
    if (twos == 1) radices.push_back(2);
    radices.insert(radices.end(), static_cast<std::size_t>(twos / 3), 8);
    return radices;
}

void set_stages(FftPlan& plan, std::span<const std::size_t> radices) {
    plan.stages.clear();
    plan.table.clear();
    for (std::size_t stride = plan.padded; const std::size_t radix : radices) {
        stride /= radix;
        plan.stages.push_back({radix, stride, plan.table.size()});
        for (std::size_t j = 0; j < stride && stride > 1; ++j) {
            for (std::size_t k = 1; k < radix; ++k) plan.table.push_back(root_of_unity(j * k, stride * radix));
        }
    }
    for (std::size_t place = 0; place < plan.length && !plan.uses_bluestein(); ++place) {
        std::size_t mode = 0;
        for (std::size_t weight = 1; const FftPlan::Stage& stage : plan.stages) {
            mode += place / stage.stride % stage.radix * weight;
            weight *= stage.radix;
        }
        plan.mode_at[place] = mode;
    }
}

}  // namespace orrery

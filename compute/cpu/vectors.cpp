#include "compute/cpu/vectors.hpp"

namespace orrery::cpu {

RealVectors::RealVectors(std::size_t places, Precision precision) : precision_(precision) {
    // Arrays that are walked together start in different cache sets.
    constexpr std::size_t page = 4096, shift = 320;
    thread_local std::size_t made = 0;
    memory_ = AlignedMemory(places * real_bytes(precision) + page);
    start_ = memory_.data() + (made++ * shift - reinterpret_cast<std::uintptr_t>(memory_.data())) % page;
}

}  // namespace orrery::cpu

#pragma once

#include <array>

#include "compute/cpu/simd.hpp"

/// Declares, in the present namespace, what a file of a `simd/` folder defines once for each instruction set.
// clang-format off
#define ORRERY_IN_EACH_INSTRUCTION_SET(...) \
    namespace baseline { __VA_ARGS__; }     \
    namespace avx2 { __VA_ARGS__; }         \
    namespace avx512 { __VA_ARGS__; }
// clang-format on

/// Of such a function, the one that this processor is to run.
#define ORRERY_CHOSEN(name) \
    std::array{baseline::name, avx2::name, avx512::name}[static_cast<std::size_t>(::orrery::cpu::instruction_set())]

#pragma once

#include "compute/cpu/simd/sincos.hpp"
#include "compute/fft/butterfly.hpp"

namespace orrery::pulse::ORRERY_ISA {

using namespace cpu::ORRERY_ISA;
using cpu::Line;

template <class T>
using Pair = fft::Pair<Vec<T>>;

template <class T>
[[gnu::always_inline]] inline Pair<T> value_at(Line line, std::size_t j) {
    return {vectors_at<T>(line.re)[j], vectors_at<T>(line.im)[j]};
}

template <class T>
[[gnu::always_inline]] inline void set_value(Line line, std::size_t j, Pair<T> value) {
    vectors_at<T>(line.re)[j] = value.re;
    vectors_at<T>(line.im)[j] = value.im;
}

}  // namespace orrery::pulse::ORRERY_ISA

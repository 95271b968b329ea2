#pragma once

#include <immintrin.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "compute/cpu/simd.hpp"

// All that differs between instruction sets. ORRERY_ISA, from the build, names the namespace.
#if defined(__AVX512F__)
#define ORRERY_INTRINSIC(name) _mm512_##name
#define ORRERY_SLEEF(name, type, accuracy) Sleef_##name##type##_##accuracy##avx512f
#define ORRERY_SLEEF_BOTH(name, accuracy) ORRERY_SLEEF(name, f16, accuracy), ORRERY_SLEEF(name, d8, accuracy)
#define ORRERY_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define ORRERY_INTRINSIC(name) _mm256_##name
#define ORRERY_SLEEF(name, type, accuracy) Sleef_##name##type##_##accuracy##avx2
#define ORRERY_SLEEF_BOTH(name, accuracy) ORRERY_SLEEF(name, f8, accuracy), ORRERY_SLEEF(name, d4, accuracy)
#define ORRERY_VECTOR_BYTES 32
#else
#define ORRERY_INTRINSIC(name) _mm_##name
#define ORRERY_SLEEF(name, type, accuracy) Sleef_##name##type##_##accuracy##sse2
#define ORRERY_SLEEF_BOTH(name, accuracy) ORRERY_SLEEF(name, f4, accuracy), ORRERY_SLEEF(name, d2, accuracy)
#define ORRERY_VECTOR_BYTES 16
#endif

namespace orrery::cpu::ORRERY_ISA {

constexpr std::size_t vector_bytes = ORRERY_VECTOR_BYTES;

template <class T, std::size_t bytes>
struct VectorType {
    using type [[gnu::vector_size(bytes)]] = T;
};

template <class T, std::size_t bytes = vector_bytes>
using Vec = typename VectorType<T, bytes>::type;

template <class T>
constexpr std::size_t lanes = vector_bytes / sizeof(T);

/// The unsigned integers of the same width as T.
template <class T>
using Bits = Vec<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class To, class From>
[[gnu::always_inline]] inline To as(From from) {
    return __builtin_bit_cast(To, from);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> all_lanes(T value) {
    return value - Vec<T>{};
}

template <class T>
[[gnu::always_inline]] inline Vec<T>* vectors_at(std::byte* bytes) {
    return reinterpret_cast<Vec<T>*>(bytes);
}

template <class T>
[[gnu::always_inline]] inline const Vec<T>* vectors_at(const std::byte* bytes) {
    return reinterpret_cast<const Vec<T>*>(bytes);
}

template <std::size_t half>
[[gnu::always_inline]] inline Vec<double> widened_half(Vec<float> values) {
    return [&]<std::size_t... lane>(std::index_sequence<lane...>) {
#if ORRERY_VECTOR_BYTES == 16
        return _mm_cvtps_pd(__builtin_shufflevector(values, values, (2 * half + lane)..., 0, 0));
#else
        return ORRERY_INTRINSIC(cvtps_pd)(__builtin_shufflevector(values, values, (half * lanes<double> + lane)...));
#endif
    }(std::make_index_sequence<lanes<double>>());
}

// Each file of this folder fills in its part of the table.
template <class T>
void add_block_kernels(SimdKernels& table);
template <class T>
void add_line_kernels(SimdKernels& table);
template <class T>
void add_row_kernels(SimdKernels& table);
template <class T>
void add_random_kernels(SimdKernels& table);

}  // namespace orrery::cpu::ORRERY_ISA

// The interpreter's loops: one for each opcode of the IR.

#include "compute/cpu/executor/block_call.hpp"
#include "compute/cpu/simd/atan2.hpp"

namespace orrery::cpu::ORRERY_ISA {
namespace {

/// The vectors of one operand.
template <class T>
class BlockOperand {
public:
    BlockOperand(const MemoryOperand& place, const BasePointer* bases)
        : start_(bases[place.base].start + place.offset), stride_(bases[place.base].stride) {}

    Vec<T>& operator[](std::size_t j) const { return *vectors_at<T>(start_ + j * stride_); }

private:
    std::byte* start_;
    std::size_t stride_;
};

template <class T, auto function, std::size_t... k>
[[gnu::flatten]] void block_loop(const BlockCall& call, const BasePointer* bases, std::size_t vectors) {
    const BlockOperand<T> out(call.out[0], bases);
    [&](const auto... in) {
#pragma GCC unroll 2
        for (std::size_t j = 0; j < vectors; ++j) out[j] = function(in[j]...);
    }(BlockOperand<T>(call.in[k], bases)...);
}

template <class T, std::size_t arity, auto function>
BlockKernel loop_of() {
    return []<std::size_t... k>(std::index_sequence<k...>) {
        return block_loop<T, function, k...>;
    }(std::make_index_sequence<arity>());
}

template <class T, std::size_t arity, auto single, auto twice>
BlockKernel sleef_loop() {
    return loop_of<T, arity, [](auto... x) -> Vec<T> { return by_precision<single, twice>(x...); }>();
}

template <class T>
void lookup_loop(const BlockCall& call, const BasePointer* bases, std::size_t vectors) {
    const BlockOperand<T> index(call.in[0], bases), out(call.out[0], bases);
    for (std::size_t j = 0; j < vectors; ++j) {
        for (std::size_t lane = 0; lane < lanes<T>; ++lane)
            out[j][lane] = static_cast<T>(call.data[static_cast<std::size_t>(index[j][lane])]);
    }
}

/// The cosine to the first output and the sine to the second, by the cheapest method that serves the whole block.
template <class T>
[[gnu::flatten]] void sincos_loop(const BlockCall& call, const BasePointer* bases, std::size_t vectors) {
    using V = Vec<T>;
    const BlockOperand<T> x(call.in[0], bases), cosine(call.out[0], bases), sine(call.out[1], bases);
    V peaks{};
#pragma GCC unroll 4
    for (std::size_t j = 0; j < vectors; ++j) {
        const V size = magnitude<T>(x[j]);
        peaks = size > peaks ? size : peaks;
    }
    T peak = 0;
    for (std::size_t lane = 0; lane < lanes<T>; ++lane) peak = peaks[lane] > peak ? peaks[lane] : peak;

    if (peak < T(0.785)) {
#pragma GCC unroll 2
        for (std::size_t j = 0; j < vectors; ++j) sincos_near_zero<T>(x[j], cosine[j], sine[j]);
    } else if (peak < reduction_limit<T>) {
        for (std::size_t j = 0; j < vectors; ++j) sincos_reduced<T>(x[j], cosine[j], sine[j]);
    } else {
        for (std::size_t j = 0; j < vectors; ++j) {
            const auto in_range = magnitude<T>(x[j]) < reduction_limit<T>;
            const auto far = by_precision<ORRERY_SLEEF_BOTH(sincos, u10)>(x[j]);
            V c, s;
            sincos_reduced<T>(x[j], c, s);
            cosine[j] = in_range ? c : far.y;
            sine[j] = in_range ? s : far.x;
        }
    }
}

template <class T>
BlockKernel block_kernel(Op op) {
    using V = Vec<T>;
    // NOLINTBEGIN(misc-redundant-expression): a != a finds NaN.
    // clang-format off
    switch (op) {
    case Op::lookup: return lookup_loop<T>;
    case Op::copy: case Op::store: return loop_of<T, 1, [](V a) { return a; }>();
    case Op::add: return loop_of<T, 2, [](V a, V b) { return a + b; }>();
    case Op::subtract: return loop_of<T, 2, [](V a, V b) { return a - b; }>();
    case Op::multiply: return loop_of<T, 2, [](V a, V b) { return a * b; }>();
    case Op::divide: return loop_of<T, 2, [](V a, V b) { return a / b; }>();
    case Op::negate: return loop_of<T, 1, [](V a) { return -a; }>();
    case Op::abs: return loop_of<T, 1, [](V a) { return magnitude<T>(a); }>();
    case Op::multiply_add: return loop_of<T, 3, [](V a, V b, V c) { return a * b + c; }>();
    case Op::multiply_subtract: return loop_of<T, 3, [](V a, V b, V c) { return a * b - c; }>();
    case Op::negate_multiply_add: return loop_of<T, 3, [](V a, V b, V c) { return c - a * b; }>();
    case Op::if_less: return loop_of<T, 4, [](V a, V b, V c, V d) { return a < b ? c : d; }>();
    case Op::if_less_equal: return loop_of<T, 4, [](V a, V b, V c, V d) { return a <= b ? c : d; }>();
    case Op::if_equal: return loop_of<T, 4, [](V a, V b, V c, V d) { return a == b ? c : d; }>();
    case Op::if_unordered: return loop_of<T, 4, [](V a, V b, V c, V d) { return (a != a) | (b != b) ? c : d; }>();
    case Op::floor: return sleef_loop<T, 1, ORRERY_SLEEF_BOTH(floor, )>();
    case Op::sqrt: return sleef_loop<T, 1, ORRERY_SLEEF_BOTH(sqrt, )>();
    case Op::exp: return sleef_loop<T, 1, ORRERY_SLEEF_BOTH(exp, u10)>();
    case Op::log: return sleef_loop<T, 1, ORRERY_SLEEF_BOTH(log, u10)>();
    case Op::sinh: return sleef_loop<T, 1, ORRERY_SLEEF_BOTH(sinh, u10)>();
    case Op::tanh: return sleef_loop<T, 1, ORRERY_SLEEF_BOTH(tanh, u10)>();
    case Op::erf: return sleef_loop<T, 1, ORRERY_SLEEF_BOTH(erf, u10)>();
    case Op::power: return sleef_loop<T, 2, ORRERY_SLEEF_BOTH(pow, u10)>();
    case Op::hypot: return sleef_loop<T, 2, ORRERY_SLEEF_BOTH(hypot, u35)>();
    case Op::atan2: return loop_of<T, 2, [](V y, V x) { return angle_of<T>(y, x); }>();
    case Op::sin: case Op::cos: return sincos_loop<T>;
    // Leaves are memory operands, and composite operations are not in the IR.
    case Op::constant: case Op::position: case Op::mode: case Op::uniform: case Op::per_trajectory: case Op::input:
    case Op::noise: case Op::table:
    case Op::min: case Op::max: case Op::less: case Op::less_equal: case Op::equal: case Op::select: case Op::abs2:
    case Op::product_re: case Op::product_im: break;
    }
    // clang-format on
    // NOLINTEND(misc-redundant-expression)
    return nullptr;
}

}  // namespace

template <class T>
void add_block_kernels(SimdKernels& table) {
    table.block_kernel = block_kernel<T>;
}

template void add_block_kernels<float>(SimdKernels&);
template void add_block_kernels<double>(SimdKernels&);

}  // namespace orrery::cpu::ORRERY_ISA

#include "compute/cpu/simd/atan2.hpp"

namespace orrery::cpu::ORRERY_ISA {
namespace {

template <class T, bool fixed>
class Operand {
public:
    explicit Operand(const std::byte* start) : start_(vectors_at<T>(start)), first_(*start_) {}
    Vec<T> operator[](std::size_t j) const { return fixed ? first_ : start_[j]; }

private:
    const Vec<T>* start_;
    Vec<T> first_;
};

template <class T, auto function, unsigned fixed, std::size_t... k>
[[gnu::flatten]] void elementwise(const Instruction& instruction, std::byte* const* operands, std::size_t vectors) {
    Vec<T>* out = vectors_at<T>(operands[instruction.out[0]]);
    [&](const auto... in) {
#pragma GCC unroll 4
        for (std::size_t j = 0; j < vectors; ++j) out[j] = function(in[j]...);
    }(Operand<T, ((fixed >> k) & 1U) != 0>(operands[instruction.in[k]])...);
}

/// The kernel for `function` with the operands in `fixed` held in registers, if that mask is one of `masks`.
template <class T, auto function, std::size_t arity, unsigned... masks>
BlockKernel form(unsigned fixed) {
    return [&]<std::size_t... k>(std::index_sequence<k...>) {
        BlockKernel kernel = fixed == 0 ? elementwise<T, function, 0, k...> : nullptr;
        ((kernel = fixed == masks ? elementwise<T, function, masks, k...> : kernel), ...);
        return kernel;
    }(std::make_index_sequence<arity>());
}

template <class T, bool first_fixed, bool second_fixed>
[[gnu::flatten]] void product(const Instruction& instruction, std::byte* const* operands, std::size_t vectors) {
    const Operand<T, first_fixed> a(operands[instruction.in[0]]), b(operands[instruction.in[1]]);
    const Operand<T, second_fixed> c(operands[instruction.in[2]]), d(operands[instruction.in[3]]);
    Vec<T>*re = vectors_at<T>(operands[instruction.out[0]]), *im = vectors_at<T>(operands[instruction.out[1]]);
#pragma GCC unroll 4
    for (std::size_t j = 0; j < vectors; ++j) {
        const Vec<T> p = a[j], q = b[j], r = c[j], s = d[j];
        re[j] = p * r - q * s;
        im[j] = p * s + q * r;
    }
}

template <class T>
void look_up(const Instruction& instruction, std::byte* const* operands, std::size_t vectors) {
    const auto* index = reinterpret_cast<const T*>(operands[instruction.in[0]]);
    auto* out = reinterpret_cast<T*>(operands[instruction.out[0]]);
    for (std::size_t j = 0; j < vectors * lanes<T>; ++j) {
        out[j] = static_cast<T>(instruction.data[static_cast<std::size_t>(index[j])]);
    }
}

template <class T, std::size_t arity, auto single, auto twice>
BlockKernel library(unsigned fixed) {
    return form<T, [](auto... x) -> Vec<T> { return by_precision<single, twice>(x...); }, arity>(fixed);
}

template <class T>
BlockKernel fused_kernel(Fusion fusion, unsigned fixed) {
    using V = Vec<T>;
    switch (fusion) {
    case Fusion::multiply_add: return form<T, [](V a, V b, V c) { return a * b + c; }, 3, 1, 2, 4, 5, 6>(fixed);
    case Fusion::multiply_subtract: return form<T, [](V a, V b, V c) { return a * b - c; }, 3, 1, 2, 4>(fixed);
    case Fusion::subtract_product: return form<T, [](V a, V b, V c) { return c - a * b; }, 3, 1, 2, 4>(fixed);
    case Fusion::sincos: return fixed == 0 ? sincos_block<T> : nullptr;
    default:
        if (fixed == 0b0011) return product<T, true, false>;
        if (fixed == 0b1100) return product<T, false, true>;
        return fixed == 0 ? product<T, false, false> : nullptr;
    }
}

template <class T>
BlockKernel block_kernel(Op op, Fusion fusion, unsigned fixed) {
    using V = Vec<T>;
    if (fusion != Fusion::none) return fused_kernel<T>(fusion, fixed);
    // NOLINTBEGIN(misc-redundant-expression): b != b finds NaN.
    // clang-format off
    switch (op) {
    case Op::lookup: return fixed == 0 ? look_up<T> : nullptr;
    case Op::copy: return form<T, [](V a) { return a; }, 1, 1>(fixed);
    case Op::add: return form<T, [](V a, V b) { return a + b; }, 2, 1, 2>(fixed);
    case Op::subtract: return form<T, [](V a, V b) { return a - b; }, 2, 1, 2>(fixed);
    case Op::multiply: return form<T, [](V a, V b) { return a * b; }, 2, 1, 2>(fixed);
    case Op::divide: return form<T, [](V a, V b) { return a / b; }, 2, 2>(fixed);
    case Op::negate: return form<T, [](V a) { return -a; }, 1>(fixed);
    case Op::abs: return form<T, [](V a) { return magnitude<T>(a); }, 1>(fixed);
    case Op::min: return form<T, [](V a, V b) { return (b < a) | (b != b) ? b : a; }, 2>(fixed);
    case Op::max: return form<T, [](V a, V b) { return (a < b) | (b != b) ? b : a; }, 2>(fixed);
    case Op::less: return form<T, [](V a, V b) { return a < b ? all_lanes(T(1)) : V{}; }, 2>(fixed);
    case Op::less_equal: return form<T, [](V a, V b) { return a <= b ? all_lanes(T(1)) : V{}; }, 2>(fixed);
    case Op::equal: return form<T, [](V a, V b) { return a == b ? all_lanes(T(1)) : V{}; }, 2>(fixed);
    case Op::select: return form<T, [](V a, V b, V c) { return a != 0 ? b : c; }, 3>(fixed);
    case Op::abs2: return form<T, [](V a, V b) { return a * a + b * b; }, 2>(fixed);
    case Op::floor: return library<T, 1, ORRERY_SLEEF_BOTH(floor, )>(fixed);
    case Op::sqrt: return library<T, 1, ORRERY_SLEEF_BOTH(sqrt, )>(fixed);
    case Op::exp: return library<T, 1, ORRERY_SLEEF_BOTH(exp, u10)>(fixed);
    case Op::log: return library<T, 1, ORRERY_SLEEF_BOTH(log, u10)>(fixed);
    case Op::sinh: return library<T, 1, ORRERY_SLEEF_BOTH(sinh, u10)>(fixed);
    case Op::tanh: return library<T, 1, ORRERY_SLEEF_BOTH(tanh, u10)>(fixed);
    case Op::erf: return library<T, 1, ORRERY_SLEEF_BOTH(erf, u10)>(fixed);
    case Op::power: return library<T, 2, ORRERY_SLEEF_BOTH(pow, u10)>(fixed);
    case Op::hypot: return library<T, 2, ORRERY_SLEEF_BOTH(hypot, u35)>(fixed);
    case Op::atan2: return form<T, [](V y, V x) { return angle_of<T>(y, x); }, 2>(fixed);
    default: return nullptr;
    }
    // clang-format on
    // NOLINTEND(misc-redundant-expression)
}

}  // namespace

template <class T>
void add_block_kernels(SimdKernels& table) {
    table.block_kernel = block_kernel<T>;
}

template void add_block_kernels<float>(SimdKernels&);
template void add_block_kernels<double>(SimdKernels&);

}  // namespace orrery::cpu::ORRERY_ISA

#include "compute/device/kernel_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <stdexcept>
#include <unordered_map>

#include "compute/fft/butterfly.hpp"
#include "compute/grid/leaves.hpp"

namespace orrery {
namespace {

std::string literal(double value) {
    if (std::isnan(value)) return "NOT_A_NUMBER";
    if (std::isinf(value)) return value > 0 ? "INFINITE" : "(-INFINITE)";
    std::string digits = fmt::format("({:.17e}_r)", value);
    // NVRTC refuses a float32 literal that is out of range.
    using Single = std::numeric_limits<float>;
    if (value == 0 || (std::abs(value) >= Single::min() && std::abs(value) <= Single::max())) return digits;
    return fmt::format("FLOAT64_OR({}, {})", digits, literal(std::abs(value) < 1 ? 0 : value * HUGE_VAL));
}

std::string_view pattern_of(Op op) {
    switch (op) {
    case Op::copy: return "{0}";
    case Op::add: return "{0} + {1}";
    case Op::subtract: return "{0} - {1}";
    case Op::multiply: return "{0} * {1}";
    case Op::divide: return "real_divide({0}, {1})";
    case Op::negate: return "-{0}";
    case Op::abs: return "abs({0})";
    case Op::min: return "({1} < {0} || isnan({1})) ? {1} : {0}";
    case Op::max: return "({0} < {1} || isnan({1})) ? {1} : {0}";
    case Op::floor: return "floor({0})";
    case Op::sqrt: return "real_sqrt({0})";
    case Op::less: return "{0} < {1} ? 1.0_r : 0.0_r";
    case Op::less_equal: return "{0} <= {1} ? 1.0_r : 0.0_r";
    case Op::equal: return "{0} == {1} ? 1.0_r : 0.0_r";
    case Op::select: return "{0} != 0.0_r ? {1} : {2}";
    case Op::abs2: return "{0} * {0} + {1} * {1}";
    case Op::product_re: return "{0} * {2} - {1} * {3}";
    case Op::product_im: return "{0} * {3} + {1} * {2}";
    case Op::exp: return "real_exp({0})";
    case Op::log: return "real_log({0})";
    case Op::sinh: return "real_sinh({0})";
    case Op::tanh: return "real_tanh({0})";
    case Op::erf: return "real_erf({0})";
    case Op::atan2: return "real_atan2({0}, {1})";
    case Op::power: return "real_pow({0}, {1})";
    case Op::hypot: return "real_hypot({0}, {1})";
    default: throw std::logic_error("an operation that only the host can do has reached a kernel");
    }
}

/// Outputs of one butterfly from the leaves `input(0)`, with the twiddles `input(1)`.
template <std::size_t radix>
std::vector<Real> traced_butterfly(bool twiddled, bool inverse) {
    const Vector values = input(0, radix), twiddles = input(1, radix);
    std::array<fft::Pair<Real>, radix> v;
    const auto twiddle = [&] {
        for (std::size_t k = 1; twiddled && k < radix; ++k) v[k] = fft::times(v[k], twiddles[k].re, twiddles[k].im);
    };
    for (std::size_t k = 0; k < radix; ++k) v[k] = {values[k].re, values[k].im};
    if (inverse) {
        for (auto& value : v) std::swap(value.re, value.im);
        twiddle();
    }
    fft::butterfly<double>(v);
    if (!inverse) twiddle();
    std::vector<Real> parts;
    for (const auto& [re, im] : v) parts.insert(parts.end(), {inverse ? im : re, inverse ? re : im});
    return parts;
}

/// Replaces the variables `a0`, `a1`, … by their butterfly, which is the `j`th of its block.
std::string print_butterfly(const FftPlan::Stage& stage, bool inverse) {
    const std::size_t radix = stage.radix, stride = stage.stride;
    std::string text;
    for (std::size_t k = 1; k < radix && stride > 1; ++k)
        text += fmt::format("Complex w{} = plan.at[{}u + j];\n", k, stage.twiddles + (k - 1) * stride);
    const auto outputs =
        fft::with_radix(radix, [&]<std::size_t r>() { return traced_butterfly<r>(stride > 1, inverse); });
    const Statements body = print_graph(outputs, [](const Real& node) {
        return fmt::format("{}{}.{}", "aw"[field_of(node)], plane_of(node) / 2, "xy"[plane_of(node) % 2]);
    });
    text += body.text;
    for (std::size_t k = 0; k < radix; ++k)
        text += fmt::format("a{} = complex({}, {});\n", k, body.results[2 * k], body.results[2 * k + 1]);
    return text;
}

/// `line` for each point of a butterfly, with its number as {0} and its distance from the first as {1}.
std::string for_points(const FftPlan::Stage& stage, std::string_view line) {
    std::string text;
    for (std::size_t k = 0; k < stage.radix; ++k) text += fmt::format(fmt::runtime(line), k, k * stage.stride);
    return text;
}

std::string print_stage(const FftPlan::Stage& stage, bool inverse) {
    return fmt::format(
        "for (uint b = LOCAL_INDEX; b < tile.rows * (PADDED / {0}u); b += WORKGROUP) {{\n"
        "uint row = b / (PADDED / {0}u), within = b % (PADDED / {0}u), j = within % {1}u;\n"
        "uint first = (within - j) * {0}u + j;\n{2}{3}{4}}}\nTILE_BARRIER();\n",
        stage.radix, stage.stride, for_points(stage, "Complex a{0} = TILE_AFTER(row, first, {1}u);\n"),
        print_butterfly(stage, inverse), for_points(stage, "TILE_AFTER(row, first, {1}u) = a{0};\n"));
}

}  // namespace

std::vector<double> loose_constants(std::span<const Real> outputs) {
    std::vector<double> constants;
    for (const Real& node : in_order(outputs)) {
        if (node.constant() && is_loose(node->value)) constants.push_back(node->value);
    }
    return constants;
}

Statements print_graph(std::span<const Real> outputs, const std::function<std::string(const Real&)>& leaf_text,
                       const std::function<std::string(std::size_t)>& constant_text) {
    Statements printed;
    std::size_t constants = 0;
    std::unordered_map<std::uint64_t, std::string> name_of, turn_of;
    for (const Real& node : in_order(outputs)) {
        std::array<std::string, 4> a;
        for (std::size_t k = 0; k < node->arguments.size(); ++k) a[k] = name_of.at(node->arguments[k]->id);
        std::string name = fmt::format("v{}", name_of.size());
        if (node.constant() && constant_text && is_loose(node->value)) {
            printed.text += fmt::format("real {} = {};\n", name, constant_text(constants++));
        } else if (node.constant()) {
            name = literal(node->value);
        } else if (node->op == Op::sin || node->op == Op::cos) {
            const auto [turn, is_new] = turn_of.emplace(node->arguments[0]->id, name);
            if (is_new) printed.text += fmt::format("Complex {} = cis({});\n", name, a[0]);
            name = turn->second + (node->op == Op::cos ? ".x" : ".y");
        } else {
            const std::string value = node->arguments.empty()
                                          ? leaf_text(node)
                                          : fmt::format(fmt::runtime(pattern_of(node->op)), a[0], a[1], a[2], a[3]);
            printed.text += fmt::format("real {} = {};\n", name, value);
        }
        name_of.emplace(node->id, std::move(name));
    }
    for (const Real& output : outputs) printed.results.push_back(name_of.at(output->id));
    return printed;
}

std::string print_stages(std::span<const FftPlan::Stage> stages) {
    std::string forward, inverse;
    for (const FftPlan::Stage& stage : stages) {
        forward += print_stage(stage, false);
        inverse.insert(0, print_stage(stage, true));
    }
    return fmt::format(
        "FUNCTION void forward_stages(Tile tile, Complexes plan) {{\n{}}}\n"
        "FUNCTION void inverse_stages(Tile tile, Complexes plan) {{\n{}}}\n",
        forward, inverse);
}

std::string print_butterfly(const FftPlan::Stage& stage, bool inverse, std::string_view point) {
    if (stage.radix == 1) return "";
    return fmt::format("{{\n{}{}{}}}\n", for_points(stage, fmt::format("Complex a{{0}} = {};\n", point)),
                       print_butterfly(stage, inverse), for_points(stage, fmt::format("{} = a{{0}};\n", point)));
}

}  // namespace orrery

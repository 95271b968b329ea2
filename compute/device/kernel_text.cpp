#include "compute/device/kernel_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <stdexcept>

#include "compute/fft/butterfly.hpp"
#include "compute/formula/operations.hpp"
#include "compute/grid/leaves.hpp"

namespace orrery {

std::string literal(double value) {
    if (std::isnan(value)) return "NOT_A_NUMBER";
    if (std::isinf(value)) return value > 0 ? "INFINITE" : "(-INFINITE)";
    std::string digits = fmt::format("({:.17e}_r)", value);
    // NVRTC refuses a float32 literal that is out of range.
    using Single = std::numeric_limits<float>;
    if (value == 0 || (std::abs(value) >= Single::min() && std::abs(value) <= Single::max())) return digits;
    return fmt::format("FLOAT64_OR({}, {})", digits, literal(std::abs(value) < 1 ? 0 : value * HUGE_VAL));
}

namespace {

bool is_read_from_memory(const LinearIr& ir, const IrInstruction& instruction) {
    return instruction.op == Op::constant && is_runtime_constant(ir.node_of(instruction)->value);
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
        radix == 16 ? traced_butterfly<16>(stride > 1, inverse)
                    : fft::with_radix(radix, [&]<std::size_t r>() { return traced_butterfly<r>(stride > 1, inverse); });
    const Statements body = print_ir(LinearIr(outputs), [](const Real& node) {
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
        "uint row = ROW_OF(b, PADDED / {0}u), within = WITHIN_ROW(b, PADDED / {0}u), j = within % {1}u;\n"
        "uint first = (within - j) * {0}u + j;\n{2}{3}{4}}}\nTILE_BARRIER();\n",
        stage.radix, stage.stride, for_points(stage, "Complex a{0} = TILE_AFTER(row, first, {1}u);\n"),
        print_butterfly(stage, inverse), for_points(stage, "TILE_AFTER(row, first, {1}u) = a{0};\n"));
}

}  // namespace

std::vector<double> runtime_constants(const LinearIr& ir) {
    std::vector<double> constants;
    for (const IrInstruction& instruction : ir) {
        if (is_read_from_memory(ir, instruction)) constants.push_back(ir.node_of(instruction)->value);
    }
    return constants;
}

Statements print_ir(const LinearIr& ir, const std::function<std::string(const Real&)>& leaf_text,
                    const std::function<std::string(std::size_t)>& constant_text) {
    Statements printed{.results = std::vector<std::string>(ir.output_count())};
    std::vector<std::string> names(ir.size());
    std::size_t constants = 0;
    for (ValueId id = 0; id < ir.size(); ++id) {
        const IrInstruction& instruction = ir[id];
        const auto [a, b, c, d] = instruction.in;
        const auto define = [&](const std::string& value) {
            names[id] = fmt::format("v{}", id);
            printed.text += fmt::format("real {} = {};\n", names[id], value);
        };
        if (constant_text && is_read_from_memory(ir, instruction)) {
            define(constant_text(constants++));
        } else if (instruction.op == Op::constant) {
            names[id] = literal(ir.node_of(instruction)->value);
        } else if (instruction.is_leaf()) {
            define(leaf_text(ir.node_of(instruction)));
        } else if (instruction.op == Op::store) {
            printed.results[instruction.index] = names[a];
        } else if (ir.starts_sincos(id)) {
            printed.text += fmt::format("Complex v{} = cis({});\n", id, names[a]);
            for (const ValueId part : {id, id + 1})
                names[part] = fmt::format("v{}.{}", id, ir[part].op == Op::cos ? 'x' : 'y');
            ++id;
        } else {
            const std::string_view pattern = table_row(instruction.op).device_text;
            if (pattern.empty()) throw std::logic_error("an operation that only the host can do has reached a kernel");
            define(fmt::format(fmt::runtime(pattern), names[a], names[b], names[c], names[d]));
        }
    }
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

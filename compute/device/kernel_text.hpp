#pragma once

#include <functional>
#include <span>
#include <string>

#include "compute/fft/plan.hpp"
#include "compute/ir/linear_ir.hpp"

/// The IR as statements of the kernel dialect. No name that a user chose ever reaches this text.
namespace orrery {

/// An expression for the number, in either precision.
std::string literal(double value);

struct Statements {
    std::string text;
    std::vector<std::string> results;  ///< An expression for each output.
};

/// `leaf_text` gives an expression for each leaf but the constants. `constant_text(k)` gives one for entry k of
/// `runtime_constants`; without it all constants are literals.
Statements print_ir(const LinearIr& ir, const std::function<std::string(const Real&)>& leaf_text,
                    const std::function<std::string(std::size_t)>& constant_text = {});

/// The constants that a kernel reads from memory.
std::vector<double> runtime_constants(const LinearIr& ir);

/// `forward_stages` and `inverse_stages`, which do these stages on the tile of `line_tile.kernel`.
std::string print_stages(std::span<const FftPlan::Stage> stages);

/// The `j`th butterfly of a block, in place. `point` names its points, with {0} for their numbers.
std::string print_butterfly(const FftPlan::Stage& stage, bool inverse, std::string_view point);

}  // namespace orrery

#pragma once

#include <functional>
#include <span>
#include <string>

#include "compute/fft/plan.hpp"
#include "compute/formula/graph.hpp"

/// Graphs as statements of the kernel dialect. No name that a user chose ever reaches this text.
namespace orrery {

struct Statements {
    std::string text;
    std::vector<std::string> results;  ///< An expression for each output.
};

/// `leaf_text` gives an expression for each leaf but the constants.
Statements print_graph(std::span<const Real> outputs, const std::function<std::string(const Real&)>& leaf_text,
                       const std::function<std::string(std::size_t)>& constant_text = {});

/// Those that `constant_text` is asked for, by their numbers. Without it they are printed as literals.
std::vector<double> loose_constants(std::span<const Real> outputs);

/// `forward_stages` and `inverse_stages`, which do these stages on the tile of `line_tile.kernel`.
std::string print_stages(std::span<const FftPlan::Stage> stages);

/// The `j`th butterfly of a block, in place. `point` names its points, with {0} for their numbers.
std::string print_butterfly(const FftPlan::Stage& stage, bool inverse, std::string_view point);

}  // namespace orrery

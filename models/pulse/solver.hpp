#pragma once

#include <memory>

#include "models/online.hpp"
#include "models/pulse/grid/planner.hpp"

namespace orrery::pulse {

/// It refers to its arguments.
/// What going step by step needs of the solver.
class ChainSolver : public Solver {
public:
    /// Of shot 0, with the input's.
    [[nodiscard]] virtual std::size_t rows_done() const = 0;

    /// For `take_over`, by a solver of the same chain. It must not have finished.
    virtual std::any hand_over() = 0;
};

std::unique_ptr<ChainSolver> make_solver(const Setup& setup, const GridPlan& plan, const Target& target, Sink& sink);

std::unique_ptr<OnlineSolver> make_online_solver(const Setup& setup, const OnlineContext& context);

}  // namespace orrery::pulse

#include <fmt/format.h>

#include "models/pulse/results/recorder.hpp"
#include "models/pulse/solver.hpp"

namespace orrery::pulse {
namespace {

/// The solver of a whole run, taken a row at a time. The results are the rows so far.
class OnlinePulse : public OnlineSolver {
public:
    OnlinePulse(const Setup& setup, const OnlineContext& context)
        : setup_(setup), target_(context.target), sink_(context.sink) {
        if (setup.shots > 1)
            throw InputError("several trials cannot go step by step", "Remove the key.", {.key = "setup.trials"});
        if (context.previous != nullptr) {
            take_over(static_cast<OnlinePulse&>(*context.previous));
        } else {
            advance_to(1, context.budget);
        }
    }

    void step(const StepArguments& arguments, Budget& budget) override {
        const StepArgument* given = arguments.find("rows");
        const std::size_t rows = given != nullptr ? given->count() : 1, left = setup_.rows() - solver_->rows_done();
        if (rows > left)
            throw InputError(fmt::format("{} rows are left until the end of the chain", left),
                             "Ask for no more than that.", {.key = "rows"});
        advance_to(solver_->rows_done() + rows, budget);
    }

    void publish(std::string_view /*dataset*/) override {}

private:
    /// Without a handover it starts from the input.
    void make_solver_for(std::vector<double> revision, std::any handover) {
        solver_.reset();
        plan_ = std::make_unique<GridPlan>(setup_, std::move(revision));
        solver_ = make_solver(setup_, *plan_, target_, sink_);
        sink_.lay_out(declare_datasets(setup_, plan_->grid(), target_.precision), [&](const ReadValues& earlier) {
            handover.has_value() ? solver_->take_over(std::move(handover), earlier) : solver_->start();
        });
    }

    void advance_to(std::size_t rows, Budget& budget) {
        for (auto again = solver_ ? std::nullopt : std::optional<StartAgain>(std::in_place);;) {
            try {
                if (again) make_solver_for(std::move(again->revision), std::move(again->handover));
                while (solver_->rows_done() < rows) {
                    budget.poll();
                    solver_->advance(budget);
                    if (solver_->is_finished()) solver_->finish(true);
                }
                return;
            } catch (StartAgain& revised) {
                if (has_changed_ && !revised.handover.has_value())
                    throw RunError(
                        "the planned grid is too small, and the run cannot start again after a key has been set. "
                        "Give `grid.points` and `grid.window`");
                again = std::move(revised);
            }
        }
    }

    void take_over(OnlinePulse& previous) {
        const GridPlan plan(setup_, previous.plan_->revision());
        const TimeGrid &grid = plan.grid(), &before = previous.plan_->grid();
        if (previous.solver_->is_finished())
            throw InputError("the pulse has left the chain", "Start again with the new value.");
        if (grid.points != before.points || grid.window != before.window || grid.centre != before.centre)
            refuse_change_of("the time grid (give `grid.points`, `grid.window` and `grid.wavelength` to fix it)");
        const auto has_same_rows = [](const Element& a, const Element& b) {
            return a.rows == b.rows && a.z(1) == b.z(1);
        };
        const auto is_alike = [](const Dataset& a, const Dataset& b) { return a.name == b.name && a.shape == b.shape; };
        if (!std::ranges::equal(setup_.chain, previous.setup_.chain, has_same_rows) ||
            !std::ranges::equal(declare_datasets(setup_, grid, target_.precision),
                                declare_datasets(previous.setup_, grid, target_.precision), is_alike))
            refuse_change_of("the lengths of the elements, or what is stored of them");
        const Transverse &plane = setup_.transverse, &plane_before = previous.setup_.transverse;
        if (Plane(plane).weight != Plane(plane_before).weight) refuse_change_of("the transverse grid");
        has_changed_ = true;
        make_solver_for(plan.revision(), previous.solver_->hand_over());
    }

    const Setup& setup_;
    const Target& target_;
    OnlineSink& sink_;
    std::unique_ptr<GridPlan> plan_;
    std::unique_ptr<ChainSolver> solver_;
    bool has_changed_ = false;
};

}  // namespace

std::unique_ptr<OnlineSolver> make_online_solver(const Setup& setup, const OnlineContext& context) {
    return std::make_unique<OnlinePulse>(setup, context);
}

}  // namespace orrery::pulse

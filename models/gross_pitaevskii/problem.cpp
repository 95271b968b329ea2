#include "models/gross_pitaevskii/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>

#include "models/gross_pitaevskii/checks/examine.hpp"
#include "models/gross_pitaevskii/checks/grid_monitor.hpp"
#include "models/gross_pitaevskii/checks/refinements.hpp"
#include "models/gross_pitaevskii/results/outputs.hpp"
#include "models/gross_pitaevskii/solver.hpp"
#include "models/gross_pitaevskii/stepping/ensemble.hpp"

namespace orrery::gp {
namespace {

class GpProblem : public Problem {
public:
    GpProblem(const Setting& keys, const Parameters& parameters, const Revision& revision)
        : keys_(keys), parameters_(parameters), revision_(revision), setup_(keys, parameters, revision.points) {}

    [[nodiscard]] Demand demand(Precision precision) const override {
        const Footprint bytes = footprint_of(setup_, precision);
        const auto trajectories = static_cast<double>(setup_.trajectories);
        const double states = bytes.field * trajectories * (setup_.has_ground_stage() ? 4 : 2);
        std::string description = fmt::format("{} points", fmt::join(setup_.box.points, " × "));
        if (setup_.components > 1) description += fmt::format(", {} components", setup_.components);
        if (setup_.trajectories > 1) description += fmt::format(", {} trajectories", setup_.trajectories);
        std::size_t steps = 0;
        bool is_controlled = false;
        for (const Stage& stage : setup_.stages) {
            if (stage.kind == Kind::ground) continue;
            steps += stage.saves * stage.min_steps_per_row;
            is_controlled = is_controlled || stage.controls_step;
        }
        if (setup_.has_ground_stage()) description += ", a ground state";
        if (steps > 0) description += fmt::format(", {} steps{}", steps, is_controlled ? " or more" : "");
        return {.description = description,
                .size = bytes.field / static_cast<double>(2 * real_bytes(precision)) * trajectories,
                .vendor_library = "cuFFT",
                .cpu_bytes = bytes.shared + bytes.each * trajectories + states,  // A checkpoint copies the states.
                .least_device_bytes = bytes.shared + bytes.each,
                .host_bytes_beside_device = bytes.shared + 2 * states,
                .memory_key = setup_.points_place,
                .disk_key = setup_.store_place,
                .less_memory = "Lower `points` or `trajectories`, leave correlations out of `store`, or use float32.",
                .less_disk = "Raise `frame_every`, lower `saves`, name less in `store`, or use float32."};
    }

    [[nodiscard]] Remarks examine(Precision precision) const override {
        Remarks remarks = gp::examine(setup_, precision);
        std::ranges::copy(setup_.notes, std::back_inserter(remarks.notes));
        if (setup_.is_planned)
            remarks.notes.push_back(fmt::format("planned points = [{}]", fmt::join(setup_.box.points, ", ")));
        std::ranges::copy(analysis().violations, std::back_inserter(remarks.violations));
        return remarks;
    }

    [[nodiscard]] std::vector<Dataset> datasets(Precision precision) const override {
        return datasets_of(setup_, precision);
    }

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return gp::make_solver(setup_, analysis(), revision_.collapses, target, sink);
    }

    [[nodiscard]] std::unique_ptr<OnlineSolver> make_online_solver(const OnlineContext& context) const override {
        return gp::make_online_solver(keys_, parameters_, setup_.box.points, context);
    }

    [[nodiscard]] std::vector<double> revision() const override {
        return setup_.is_planned ? revision_.numbers() : std::vector<double>();
    }

    [[nodiscard]] std::unique_ptr<Problem> revised(const std::vector<double>& revision) const override {
        if (revision.size() != this->revision().size()) reject_checkpoint();
        if (!setup_.is_planned) return nullptr;
        return std::make_unique<GpProblem>(keys_, parameters_, Revision::from(revision));
    }

    [[nodiscard]] Value::Table planned() const override {
        if (!setup_.is_planned) return {};
        Value::List points;
        for (const std::size_t count : setup_.box.points) points.push_back({static_cast<std::int64_t>(count)});
        return {{"setup.points", {points}}};
    }

    [[nodiscard]] std::vector<Refinement> refinements() const override { return refinements_of(setup_); }

private:
    [[nodiscard]] const GridAnalysis& analysis() const {
        std::call_once(analysis_made_, [&] { analysis_.emplace(setup_); });
        return *analysis_;
    }

    Setting keys_;
    Parameters parameters_;
    Revision revision_;
    Setup setup_;
    mutable std::once_flag analysis_made_;
    mutable std::optional<GridAnalysis> analysis_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& setup, const Parameters& parameters) {
    const auto points = fixed_points(setup);
    return std::make_unique<GpProblem>(setup, parameters,
                                       Revision{points.empty() ? plan_points(setup, parameters) : points});
}

}  // namespace orrery::gp

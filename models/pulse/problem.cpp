#include <fmt/format.h>

#include "compute/cpu/threads.hpp"
#include "models/pulse/engine/batch.hpp"
#include "models/pulse/grid/input_check.hpp"
#include "models/pulse/refinements.hpp"
#include "models/pulse/results/recorder.hpp"
#include "models/pulse/solver.hpp"
#include "models/pulse/stepping/step_monitor.hpp"
#include "models/pulse/validity/pre_run_checks.hpp"

namespace orrery::pulse {
namespace {

class PulseProblem : public Problem {
public:
    PulseProblem(std::shared_ptr<const Setup> setup, const std::vector<double>& revision)
        : setup_(std::move(setup)), plan_(*setup_, revision) {}

    [[nodiscard]] Demand demand(Precision precision) const override {
        const Transverse& plane = setup_->transverse;
        const double points = as_real(plane.columns) * as_real(plane.rows), shots = as_real(setup_->shots);
        const double samples = as_real(plan_.grid().points) * as_real(setup_->components) * points,
                     complex = 2 * as_real(real_bytes(precision));
        const double matrix = plane.geometry == Geometry::radial ? 8 * points * points : 0;
        const double host = (plane.exists() ? 56 : 200) * samples + 100 * points + 5 * matrix +
                            std::min(64 * samples * (shots - 1), batch_bytes) + 32 * as_real(setup_->rows());
        // A band has arrays of its own, and so has each of the further terms for its row.
        const bool has_more = setup_->has(&Medium::band) || setup_->has(&Medium::gas) ||
                              setup_->has(&Medium::ionisation) || setup_->has(&Medium::gain);
        const double worker = (plane.exists() ? (has_more ? 10 : 7) : (has_more ? 26 : 11)) * complex * samples;
        std::string description =
            fmt::format("{} times{}", plan_.grid().points, setup_->components == 2 ? ", 2 polarisations" : "");
        if (plane.exists())
            description += plane.rows == 1 ? fmt::format(", {} radii", plane.columns)
                                           : fmt::format(", {} × {} points", plane.columns, plane.rows);
        if (shots > 1) description += fmt::format(", {} shots", shots);
        return {.description = description + fmt::format(", {} rows", setup_->rows()),
                .size = samples * shots,
                .gpu_min_size = plane.exists() ? std::optional<std::size_t>(131072) : std::nullopt,
                .kind = !plane.exists() ? "fibre" : (matrix > 0 ? "radial" : "cartesian"),
                .vendor_library = matrix > 0 ? "cuBLAS" : "",
                .cpu_bytes = host + worker * std::min(shots, as_real(cpu::thread_count())),
                .least_device_bytes = device_bytes_a_sample(precision) * samples + matrix,
                .host_bytes_beside_device = host,
                .memory_key = setup_->grid_place,
                .disk_key = setup_->grid_place,
                .less_memory = plane.exists() ? "Lower `grid.points` or `transverse.points`, or use float32."
                                              : "Lower `grid.points`.",
                .less_disk = plane.saves_all ? "Lower `saves`, or turn `save_all` off."
                                             : "Lower `saves`, `trials` or `grid.points`."};
    }

    [[nodiscard]] Remarks examine(Precision precision) const override {
        const Plane plane(setup_->transverse);
        const Input input(*setup_, plan_.grid(), plane);
        Remarks remarks = input.remarks;
        const Figures figures(*setup_, input);
        for (const auto& notes : {setup_->notes, plan_.notes(), figures.notes})
            remarks.notes.insert(remarks.notes.end(), notes.begin(), notes.end());
        examine_grid(input, remarks);
        check_before_run(*setup_, input, precision, remarks);
        for (const Element& element : setup_->chain) {
            if (element.takes_steps) examine_steps(element, precision, remarks);
        }
        return remarks;
    }

    [[nodiscard]] std::vector<Dataset> datasets(Precision precision) const override {
        return declare_datasets(*setup_, plan_.grid(), precision);
    }

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return pulse::make_solver(*setup_, plan_, target, sink);
    }

    [[nodiscard]] std::unique_ptr<OnlineSolver> make_online_solver(const OnlineContext& context) const override {
        return pulse::make_online_solver(*setup_, context);
    }

    [[nodiscard]] std::vector<double> revision() const override { return plan_.revision(); }
    [[nodiscard]] std::unique_ptr<Problem> revised(const std::vector<double>& revision) const override {
        return plan_.is_open() ? std::make_unique<PulseProblem>(setup_, revision) : nullptr;
    }

    [[nodiscard]] Value::Table planned() const override {
        const TimeGrid& grid = plan_.grid();
        return {{"setup.grid.points", {static_cast<std::int64_t>(grid.points)}},
                {"setup.grid.window", {grid.window}},
                {"setup.grid.wavelength", {wavelength_of(setup_->centre)}}};
    }

    [[nodiscard]] std::vector<Refinement> refinements() const override { return refinements_of(*setup_, plan_.grid()); }

private:
    /// What the planner can fix is left to the run.
    void examine_grid(const Input& input, Remarks& remarks) const {
        if (const auto violation = misplaced_lines(*setup_, plan_.grid())) remarks.violations.push_back(*violation);
        if (plan_.is_open() && (!setup_->window || !plan_.revision().empty())) return;
        for (const GridOverflow& overflow : InputCheck(*setup_, input).overflows(edge_stop_fraction)) {
            if (!plan_.may_widen(overflow.axis)) remarks.violations.push_back(plan_.violation(overflow));
        }
    }

    void examine_steps(const Element& element, Precision precision, Remarks& remarks) const {
        const Medium& medium = *element.medium;
        if (precision == Precision::float32 && medium.stepper.is_adaptive &&
            medium.stepper.tolerance < min_float32_tolerance)
            remarks.notes.push_back(fmt::format("{}: the tolerance was raised to {}, the least for float32",
                                                element.label, min_float32_tolerance));
    }

    std::shared_ptr<const Setup> setup_;
    GridPlan plan_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters) {
    return std::make_unique<PulseProblem>(std::make_shared<const Setup>(keys, parameters), std::vector<double>());
}

}  // namespace orrery::pulse

#include "models/gross_pitaevskii/problem.hpp"

#include <fmt/format.h>

#include "models/gross_pitaevskii/driver.hpp"
#include "models/gross_pitaevskii/ensemble.hpp"
#include "models/gross_pitaevskii/examine.hpp"
#include "models/gross_pitaevskii/outputs.hpp"

namespace orrery::gp {
namespace {

class GpProblem : public Problem {
public:
    GpProblem(const Setting& keys, const Parameters& parameters) : setup_(keys, parameters) {}

    [[nodiscard]] Demand demand(Precision precision) const override {
        const Footprint bytes = footprint_of(setup_, precision);
        const auto trajectories = static_cast<double>(setup_.trajectories);
        const double states = bytes.field * trajectories * (setup_.has_ground_stage() ? 3 : 1);
        std::string description = fmt::format("{} points", fmt::join(setup_.box.points, " × "));
        if (setup_.components > 1) description += fmt::format(", {} components", setup_.components);
        if (setup_.trajectories > 1) description += fmt::format(", {} trajectories", setup_.trajectories);
        std::size_t steps = 0;
        for (const Stage& stage : setup_.stages) steps += stage.saves * stage.steps_a_row;
        if (setup_.has_ground_stage()) description += ", a ground state";
        if (steps > 0) description += fmt::format(", {} steps", steps);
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

    [[nodiscard]] Remarks examine(Precision precision) const override { return gp::examine(setup_, precision); }
    [[nodiscard]] std::vector<Dataset> datasets(Precision precision) const override {
        return datasets_of(setup_, precision);
    }

    bool solve(const Target& target, Sink& sink, const Checkpoint* resume) const override {
        return drive(setup_, target, sink, resume);
    }

private:
    Setup setup_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& setup, const Parameters& parameters) {
    return std::make_unique<GpProblem>(setup, parameters);
}

}  // namespace orrery::gp

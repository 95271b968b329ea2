#include <fmt/format.h>

#include "models/filter/columns.hpp"
#include "models/setup_problem.hpp"

namespace orrery::filter {
namespace {

std::optional<std::size_t> gpu_min_size(const Setup& setup) {
    constexpr std::size_t max_states = 12;  // A larger belief does not fit a thread's registers.
    if (setup.particles > 0) return 250'000;
    return setup.states() > max_states ? std::optional(SIZE_MAX) : std::nullopt;
}

Demand demand_of(const Setup& setup, Precision precision) {
    const TrajectoryData& data = setup.data;
    const auto count = static_cast<double>(data.count), steps = static_cast<double>(data.steps),
               n = static_cast<double>(setup.states()), particles = static_cast<double>(setup.particles),
               real = static_cast<double>(real_bytes(precision));
    const double belief = n * (n + 3) / 2, smoothing = setup.smooths ? 2 * belief + n * n + n : 0,
                 cloud = particles * (real * (2 * n + 4) + 24),
                 kept = 8 * steps * (4 * n + 20 + std::min(count, 64.0) * smoothing) + 16 * particles * (n + 2);
    const double side = n + static_cast<double>(setup.system.sensor.size()),
                 graphs = 1e8 + (setup.particles > 0 ? 0 : 1500 * side * side * side);
    const Setting& steps_key = setup.simulates ? setup.keys["simulate"] : setup.keys["measurements"];
    return {
        .description = fmt::format("{} trajector{} of {} steps, {} states{}", data.count, data.count == 1 ? "y" : "ies",
                                   data.steps, n, particles > 0 ? fmt::format(", {} particles", setup.particles) : ""),
        .size = count * (particles > 0 ? particles : n * n),
        .gpu_min_size = gpu_min_size(setup),
        .kind = particles > 0 ? "particles" : "gaussian",
        .cpu_bytes = graphs + kept + cloud,
        .least_device_bytes =
            32 * real * std::min(steps, 256.0) * (2 * belief + smoothing + 8 * n) + cloud + particles * real * belief,
        .host_bytes_beside_device = graphs + kept,
        .memory_key = cloud > kept ? setup.keys["particles"].place : steps_key.place,
        .disk_key = setup.keys["store"].place,
        .less_memory = "Use fewer particles or steps.",
        .less_disk = "Use store = \"summary\", or fewer trajectories."};
}

class FilterProblem : public SetupProblem<Setup, demand_of, filter::examine, datasets_of, filter::make_solver> {
public:
    FilterProblem(const Setting& keys, const Parameters& parameters, Revision revision = {})
        : SetupProblem(keys, parameters, revision), parameters_(parameters) {}

    [[nodiscard]] std::vector<double> revision() const override { return setup().revision.numbers(); }
    [[nodiscard]] std::unique_ptr<Problem> revised(const std::vector<double>& revision) const override {
        return std::make_unique<FilterProblem>(setup().keys, parameters_, Revision::from_numbers(revision));
    }

    [[nodiscard]] Value::Table planned() const override {
        if (setup().particles == 0 || setup().keys["particles"].given) return {};
        return {{"setup.particles", {static_cast<std::int64_t>(setup().particles)}}};
    }

    /// The time step is not refined: f maps one measurement time to the next, and the built-in models are exact.
    [[nodiscard]] std::vector<Refinement> refinements() const override {
        if (setup().particles == 0) return {};
        return {{"twice the particles", {count_edit("setup.particles", 2 * setup().particles)}}};
    }

private:
    Parameters parameters_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters) {
    return std::make_unique<FilterProblem>(keys, parameters);
}

}  // namespace orrery::filter

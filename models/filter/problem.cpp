#include <fmt/format.h>

#include "models/filter/columns.hpp"

namespace orrery::filter {
namespace {

class FilterProblem : public Problem {
public:
    FilterProblem(const Setting& keys, const Parameters& parameters, Revision revision = {})
        : parameters_(parameters), setup_(keys, parameters, revision) {}

    [[nodiscard]] Demand demand(Precision precision) const override {
        const TrajectoryData& data = setup_.data;
        const auto count = static_cast<double>(data.count), steps = static_cast<double>(data.steps),
                   n = static_cast<double>(setup_.states()), particles = static_cast<double>(setup_.particles),
                   real = static_cast<double>(real_bytes(precision));
        const double belief = n * (n + 3) / 2, smoothing = setup_.smooths ? 2 * belief + n * n + n : 0,
                     cloud = particles * (real * (2 * n + 4) + 24),
                     kept = 8 * steps * (4 * n + 20 + std::min(count, 64.0) * smoothing) + 16 * particles * (n + 2);
        const double side = n + static_cast<double>(setup_.system.sensor.size()),
                     graphs = 1e8 + (setup_.particles > 0 ? 0 : 1500 * side * side * side);
        const Setting& steps_key = setup_.simulates ? setup_.keys["simulate"] : setup_.keys["measurements"];
        return {.description =
                    fmt::format("{} trajector{} of {} steps, {} states{}", data.count, data.count == 1 ? "y" : "ies",
                                data.steps, n, particles > 0 ? fmt::format(", {} particles", setup_.particles) : ""),
                .size = count * (particles > 0 ? particles : n * n),
                .gpu_min_size = gpu_min_size(),
                .kind = particles > 0 ? "particles" : "gaussian",
                .cpu_bytes = graphs + kept + cloud,
                .least_device_bytes = 32 * real * std::min(steps, 256.0) * (2 * belief + smoothing + 8 * n) + cloud +
                                      particles * real * belief,
                .host_bytes_beside_device = graphs + kept,
                .memory_key = cloud > kept ? setup_.keys["particles"].place : steps_key.place,
                .disk_key = setup_.keys["store"].place,
                .less_memory = "Use fewer particles or steps.",
                .less_disk = "Use store = \"summary\", or fewer trajectories."};
    }

    [[nodiscard]] std::optional<std::size_t> gpu_min_size() const {
        constexpr std::size_t max_states = 12;  // A larger belief does not fit a thread's registers.
        if (setup_.particles > 0) return 250'000;
        return setup_.states() > max_states ? std::optional(SIZE_MAX) : std::nullopt;
    }

    [[nodiscard]] Remarks examine(Precision precision) const override { return filter::examine(setup_, precision); }

    [[nodiscard]] std::vector<Dataset> datasets(Precision precision) const override {
        return datasets_of(setup_, precision);
    }

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return filter::make_solver(setup_, target, sink);
    }

    [[nodiscard]] std::vector<double> revision() const override { return setup_.revision.numbers(); }
    [[nodiscard]] std::unique_ptr<Problem> revised(const std::vector<double>& revision) const override {
        return std::make_unique<FilterProblem>(setup_.keys, parameters_, Revision::from_numbers(revision));
    }

    [[nodiscard]] Value::Table planned() const override {
        if (setup_.particles == 0 || setup_.keys["particles"].given) return {};
        return {{"setup.particles", {static_cast<std::int64_t>(setup_.particles)}}};
    }

    /// The time step is not refined: f maps one measurement time to the next, and the built-in models are exact.
    [[nodiscard]] std::vector<Refinement> refinements() const override {
        if (setup_.particles == 0) return {};
        return {{"twice the particles", {count_edit("setup.particles", 2 * setup_.particles)}}};
    }

private:
    Parameters parameters_;
    Setup setup_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters) {
    return std::make_unique<FilterProblem>(keys, parameters);
}

}  // namespace orrery::filter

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
    const auto count = static_cast<double>(data.count), steps = setup.is_online ? 1 : static_cast<double>(data.steps),
               n = static_cast<double>(setup.states()), particles = static_cast<double>(setup.particles),
               real = static_cast<double>(real_bytes(precision));
    const double belief = n * (n + 3) / 2, smoothing = setup.smooths ? 2 * belief + n * n + n : 0,
                 cloud = particles * (real * (2 * n + 4) + 24),
                 kept = 8 * steps * (4 * n + 20 + std::min(count, 64.0) * smoothing) + 16 * particles * (n + 2);
    const double side = n + static_cast<double>(setup.system.sensor.size()),
                 graphs = 1e8 + (setup.particles > 0 || !setup.has_graphs ? 0 : 1500 * side * side * side);
    const Setting& steps_key = setup.simulates ? setup.keys["simulate"] : setup.keys["measurements"];
    Demand demand{
        .description = fmt::format(
            "{} trajector{} of {}, {} states{}", data.count, data.count == 1 ? "y" : "ies",
            data.is_ragged ? fmt::format("{} rows in all", data.row_count()) : fmt::format("{} steps", data.steps), n,
            particles > 0 ? fmt::format(", {} particles", setup.particles) : ""),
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
    if (setup.has_graphs) return demand;
    // The smoother keeps the matrices of every step, unless they settle.
    const double matrices = 8 * side * side, unsettled = setup.has_missing_values() || data.times ? steps : 100;
    demand.least_device_bytes = 16 * matrices;
    demand.cpu_bytes = demand.host_bytes_beside_device =
        3e8 + 30 * matrices + (setup.smooths ? 3 * matrices * std::min(steps, unsettled) + 48 * steps * side : 0);
    return demand;
}

/// Chooses one of the two solvers. A resumed run keeps the one that wrote its checkpoint, on whichever device.
class ChosenSolver : public Solver {
public:
    using Make = std::function<std::unique_ptr<Solver>(bool is_linear)>;

    ChosenSolver(bool is_linear, Make make) : is_linear_(is_linear), make_(std::move(make)) {}

    void start() override { (solver_ = make_(is_linear_))->start(); }

    void visit(Archive& state) override {
        state(is_linear_);
        if (state.is_loading()) solver_ = make_(is_linear_);
        state(*solver_);
    }

    [[nodiscard]] bool is_finished() const override { return solver_->is_finished(); }
    void advance(Budget& budget) override { solver_->advance(budget); }
    [[nodiscard]] Progress progress() const override { return solver_->progress(); }
    void flush() override { solver_->flush(); }
    void finish(bool is_complete) override { solver_->finish(is_complete); }

private:
    bool is_linear_;
    Make make_;
    std::unique_ptr<Solver> solver_;
};

class FilterProblem : public SetupProblem<Setup, demand_of, filter::examine, datasets_of, make_batch_solver> {
public:
    FilterProblem(const Setting& keys, const Parameters& parameters, Revision revision = {})
        : SetupProblem(keys, parameters, revision), parameters_(parameters) {}

    [[nodiscard]] std::unique_ptr<Solver> make_solver(const Target& target, Sink& sink) const override {
        return std::make_unique<ChosenSolver>(prefers_linear_solver(setup(), target), [&](bool is_linear) {
            return is_linear ? make_linear_solver(setup(), target, sink)
                             : make_batch_solver(with_graphs(), target, sink);
        });
    }

    [[nodiscard]] std::unique_ptr<OnlineSolver> make_online_solver(const OnlineContext& context) const override {
        return filter::make_online_solver(setup(), parameters_, context);
    }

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
    [[nodiscard]] const Setup& with_graphs() const {
        if (setup().has_graphs) return setup();
        std::call_once(graphs_made_, [&] { with_graphs_.emplace(setup().keys, parameters_, setup().revision, true); });
        return *with_graphs_;
    }

    Parameters parameters_;
    mutable std::once_flag graphs_made_;
    mutable std::optional<Setup> with_graphs_;
};

}  // namespace

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters) {
    return std::make_unique<FilterProblem>(keys, parameters);
}

}  // namespace orrery::filter

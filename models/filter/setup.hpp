#pragma once

#include <mutex>

#include "models/estimation/gaussian.hpp"
#include "models/filter/linear/linear_system.hpp"
#include "models/filter/trajectory_data.hpp"
#include "models/model.hpp"

namespace orrery::filter {

enum class Store : std::uint8_t { summary, std, full };
enum class Resampling : std::uint8_t { systematic, stratified, multinomial, residual };

/// The distribution of the state at step 0.
struct Prior {
    StepData mean;  ///< Absent if the filter starts from the first measurement.
    estimation::RealMatrix root;
    batch::Reals starting_deviations;

    /// The largest standard deviation.
    [[nodiscard]] double width() const;
    [[nodiscard]] bool is_singular() const;
};

/// The settings that a run has changed by restarting.
struct Revision {
    std::size_t particles = 0;  ///< 0 keeps the project's number.
    bool uses_square_root = false;

    static Revision from_numbers(const std::vector<double>& numbers);
    [[nodiscard]] std::vector<double> numbers() const;
};

struct Setup {
    /// Throws InputError. A large linear system gets no graphs, unless they are needed.
    Setup(Setting given, const Parameters& parameters, Revision given_revision, bool needs_graphs = false);

    [[nodiscard]] std::size_t states() const { return system.motion.size(); }
    [[nodiscard]] bool has_truth() const { return simulates || data.truth; }

    /// True if any component of any measurement is missing, or may be.
    [[nodiscard]] bool has_missing_values() const;

    /// The same, or some trajectories end early.
    [[nodiscard]] bool has_gaps() const { return data.is_ragged || has_missing_values(); }

    /// How many steps a block of these trajectories takes.
    [[nodiscard]] std::size_t steps_to_run(Range trajectories) const;

    /// True if R is singular at any measured step. Throws InputError if Q or R is not a valid covariance.
    [[nodiscard]] bool has_exact_measurements() const;

    /// True if the angles are read as radians but look like degrees.
    [[nodiscard]] bool suspects_degrees() const;

    Setting keys;
    Revision revision;
    Scope names;
    bool is_online;

    /// Without graphs, `system` has only the names of the components, and `large_system` has the matrices.
    bool has_graphs;
    estimation::System system;
    std::optional<LinearSystem> large_system;
    estimation::Method method;
    TrajectoryData data;
    Prior prior;
    Store store;
    bool is_in_rows;  ///< `layout = "rows"`
    bool smooths, simulates;
    double gate_probability, detection_probability;

    std::size_t particles = 0;  ///< 0 for a Gaussian method.
    Resampling resampling;
    double ess_threshold;

private:
    mutable std::once_flag searched_for_missing_values_;
    mutable bool has_missing_values_ = false;
    mutable std::mutex mutex_;
    mutable std::optional<bool> has_exact_measurements_;
};

/// True if Q is identically 0.
bool has_no_noise(const estimation::NoisyFunction& motion);

/// The states that the plan view shows: x, y and z, or else the first two, or none.
std::vector<std::size_t> plane_among(const std::vector<Heading>& states);

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters);

/// These check the data's window. The second validates Q and R at every step that uses them, and returns true if R is
/// singular at any.
void check_data(const Setup& setup);
bool check_noise(const Setup& setup);

Remarks examine(const Setup& setup, Precision precision);

/// Compiles a step's graphs, and takes many trajectories at once.
std::unique_ptr<Solver> make_batch_solver(const Setup& setup, const Target& target, Sink& sink);

/// Works with matrices, and takes one trajectory after another.
std::unique_ptr<Solver> make_linear_solver(const Setup& setup, const Target& target, Sink& sink);
bool prefers_linear_solver(const Setup& setup, const Target& target);

std::unique_ptr<OnlineSolver> make_online_solver(const Setup& setup, const Parameters& parameters,
                                                 const OnlineContext& context);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

}  // namespace orrery::filter

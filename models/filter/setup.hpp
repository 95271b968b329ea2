#pragma once

#include <mutex>

#include "models/estimation/gaussian.hpp"
#include "models/filter/recordings.hpp"
#include "models/model.hpp"

namespace orrery::filter {

enum class Store : std::uint8_t { summary, std, full };
enum class Resampling : std::uint8_t { systematic, stratified, multinomial, residual };

/// What is known of the state at step 0.
struct Prior {
    Series mean;  ///< Absent if the filter starts from the first measurement.
    estimation::Table root;
    batch::Reals starting_deviations;
};

struct Setup {
    /// Throws InputError.
    Setup(Setting given, const Parameters& parameters);

    [[nodiscard]] std::size_t states() const { return system.motion.size(); }
    [[nodiscard]] bool has_truth() const { return simulates || data.truth; }

    /// Whether a component of some step is not measured.
    [[nodiscard]] bool has_gaps() const;

    Setting keys;
    Scope names;
    estimation::System system;
    estimation::Method method;
    Recordings data;
    Prior prior;
    Store store;
    bool smooths, simulates;
    double gate_probability, detection_probability;

    std::size_t particles = 0;  ///< 0 for a Gaussian method.
    Resampling resampling;
    double ess_threshold;

private:
    mutable std::once_flag searched_for_gaps_;
    mutable bool has_gaps_ = false;
};

/// The states that a plan shows: x, y and z, or else the first two, or none.
std::vector<std::size_t> plane_among(const std::vector<Heading>& states);

Model declare_model();
std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters);
Remarks examine(const Setup& setup, Precision precision);
bool drive(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

}  // namespace orrery::filter

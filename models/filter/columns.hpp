#pragma once

#include "models/filter/setup.hpp"

namespace orrery::filter {

using batch::Field, batch::Reals;

/// The buffers of a block of trajectories. Those after `carried` have columns for each step of a segment.
enum Ports : std::uint8_t {
    cloud,    ///< Particles.
    notes,    ///< Values exchanged between a trajectory and its particles, or stored for the smoother.
    carried,  ///< State carried from step to step.
    measured,
    truth,
    signals,
    record,  ///< Per-step results.
    totals,  ///< Sums over trajectories.
};

/// The independent streams of random numbers.
enum RandomStream : std::uint8_t { simulating = 1, moving_particles, choosing_particles };

/// A result with a value for each step of each trajectory.
struct StepDataset {
    Dataset dataset;
    Field field;
    bool is_smoothed = false;
};

/// The columns of the filtered or the smoothed estimate. A field is empty if the run does not need it.
struct EstimateColumns {
    Field state, std, covariance;       ///< In `record`.
    Field square_errors, error_counts;  ///< In `totals`.
};

/// The column layout of all buffers.
struct Columns {
    Columns(const Setup& setup, Precision precision);

    estimation::Form form;

    /// True if rounding may matter, in which case each step checks for it.
    bool checks_rounding;

    /// In `carried`. The statistics restart with each segment.
    Field belief, true_state, statistics;
    enum Statistic : std::uint8_t {
        likelihood,
        rejected,
        failed_steps,     ///< The first whose belief is not finite, and all after it.
        rounded_steps,    ///< Steps that lost too much precision.
        least_effective,  ///< A maximum, not a sum: the largest reciprocal of the effective particle count.
        statistic_count,
    };

    /// In `carried`, initially 0: the smoother's belief in ξ, the largest innovation deviation of each component so
    /// far, and the measures of particle diversity.
    Field draws, widest, diversity;

    /// In `notes`, for each step of the backward pass.
    Field filtered_note, link_note;

    EstimateColumns filtered, smoothed;

    /// In `record`.
    Field innovation, nis, nees, ess, resampled, truth, measurements, correlation, measured_position;

    /// In `totals`: the sum, the count, and for NIS the degrees of freedom.
    Field nis_totals, nees_totals;

    /// In `ending`, which is written after the last step.
    Field final_state, final_covariance;

    batch::Layout carried, smoothing, record, totals, ending;
    std::vector<StepDataset> step_datasets;
};

/// The name of the dataset that is the axis of the steps.
std::string step_axis(const Setup& setup);

/// The particles per step in the dataset `cloud`; 0 if there is no such dataset.
std::size_t cloud_size(const Setup& setup);

std::vector<Dataset> datasets_of(const Setup& setup, Precision precision);

}  // namespace orrery::filter

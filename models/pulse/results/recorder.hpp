#pragma once

#include "compute/cpu/row_transform.hpp"
#include "models/pulse/results/figures.hpp"
#include "models/pulse/results/peak.hpp"
#include "models/pulse/results/snapshot.hpp"

namespace orrery::pulse {

std::vector<Dataset> declare_datasets(const Setup& setup, const TimeGrid& grid, Precision precision);

/// Writes the results.
class Recorder {
public:
    Recorder(const Setup& setup, const Space& space, Precision precision, Sink& sink);

    /// Writes everything that is known before the run.
    void write_axes(const Figures& figures);

    void write_row(std::size_t row, const Snapshot& snapshot, const Peak& pulse_peak, double b_integral);
    void write_exit_spectrum(const Snapshot& snapshot);
    void write_steps(std::size_t index, const StepperState& stepper);

    /// An entry of `beam_field`.
    [[nodiscard]] Array beam_field(Engine& engine) const;
    void write_beam_field(std::size_t entry, Engine& engine);

    /// Shots must come in order. The last one also writes the coherence.
    void write_trial(std::size_t shot, Numbers modes);

    /// Resamples and rewrites results from an earlier grid: the first `rows` rows, and the steps of `elements`
    /// elements.
    void carry_over(const ReadValues& earlier, const TimeGrid& grid, std::size_t rows, std::size_t elements);

    void visit(Archive& state) { state(sums_, squares_); }

private:
    void append_field(const std::string& name, std::size_t entry, const Numbers& values);
    void write_field_elements();
    void write_beam_row(std::size_t row, const Snapshot& snapshot, bool is_smooth);
    void write_coherence();
    const std::vector<double>& spectrum_of(const Numbers& field);
    const cpu::Fourier& fourier();

    /// Reorders from FFT order to ascending frequency. The result lasts until the next call.
    const std::vector<double>& in_bins(const std::vector<double>& by_mode, double factor);

    const Setup& setup_;
    const Space& space_;
    Precision precision_;
    Sink& sink_;
    Numbers sums_;  ///< Σ field and Σ |field|² over the shots.
    std::vector<double> squares_;
    std::vector<double> binned_;
    std::optional<cpu::Fourier> fourier_;
};

}  // namespace orrery::pulse

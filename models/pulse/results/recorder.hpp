#pragma once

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

    /// Converts an engine's field over (x, T) to an entry of `beam_field`.
    [[nodiscard]] Array beam_field(const Numbers& samples) const;
    void write_beam_field(std::size_t entry, const Numbers& samples);

    /// Shots must come in order. The last one also writes the coherence.
    void write_trial(std::size_t shot, Numbers modes, const cpu::Fourier& fourier);

    /// Resamples and rewrites results from an earlier grid: the first `rows` rows, and the steps of `elements`
    /// elements.
    void carry_over(const ReadValues& earlier, const TimeGrid& grid, std::size_t rows, std::size_t elements);

    void visit(Archive& state) { state(sums_, squares_); }

private:
    void append_field(const std::string& name, std::size_t entry, const Numbers& values);
    void write_field_elements();
    void write_beam_row(std::size_t row, const Snapshot& snapshot, bool is_smooth);
    void write_coherence();
    [[nodiscard]] std::vector<double> spectrum_of(const Numbers& field, const cpu::Fourier& fourier) const;

    /// Reorders from FFT order to ascending frequency.
    [[nodiscard]] std::vector<double> in_bins(const std::vector<double>& by_mode, double factor) const;

    const Setup& setup_;
    const Space& space_;
    Precision precision_;
    Sink& sink_;
    Numbers sums_;  ///< Σ field and Σ |field|² over the shots.
    std::vector<double> squares_;
};

}  // namespace orrery::pulse

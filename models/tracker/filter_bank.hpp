#pragma once

#include <array>

#include "compute/batch/program.hpp"
#include "models/tracker/gating.hpp"
#include "models/tracker/setup.hpp"

namespace orrery::tracker {

/// The Kalman filters of all tracks. Their beliefs stay on the device that computes them.
class FilterBank {
public:
    FilterBank(const Setup& setup, Target target);

    /// Makes all buffers anew, for at least so many tracks, of which the first have these beliefs.
    void reset(std::size_t tracks, const std::vector<double>& belief_rows);

    [[nodiscard]] std::size_t capacity() const { return beliefs.capacity(); }
    [[nodiscard]] std::vector<double> belief_rows(std::size_t count) const;
    [[nodiscard]] std::vector<double> positions(const std::vector<Index>& tracks) const;

    /// Call when the setup has another scene.
    void read_scene();

    /// What `known` must hold in these scans: a row for each.
    [[nodiscard]] std::span<const double> known_rows(batch::Field scans) const {
        return std::span(signal_rows_).subspan(scans.first * signals_.width(), scans.count * signals_.width());
    }
    void set_scan(std::size_t scan) const;

    /// From `beliefs` to `gates`.
    void predict_gates(std::size_t count) const { run(*expect_, beliefs, count); }

    /// Predicts `next`, updates it with `measured`, and sets `estimates`. A row of `measured` has a detection or NaN,
    /// and then 1 if the track starts from that detection.
    void update(std::size_t count) const { run(*update_, next, count); }

    /// The column of `estimates` that is 1 if a belief is not finite.
    [[nodiscard]] std::size_t failure_column() const { return reported.back().end(); }

    double gate_limit;
    std::array<batch::Field, 3> reported;  ///< In `estimates`: the state, its deviations, and a correlation.
    batch::ColumnBuffer beliefs, next, known, gates, measured, estimates;

private:
    void run(const batch::Program& program, const batch::ColumnBuffer& from, std::size_t count) const;

    const Setup& setup_;
    Target target_;
    estimation::Signals signals_;
    std::optional<estimation::StepFunctions> signal_values_;
    std::vector<double> signal_rows_;
    batch::Compiled expect_, update_;
};

}  // namespace orrery::tracker

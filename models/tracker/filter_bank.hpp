#pragma once

#include "compute/batch/program.hpp"
#include "models/tracker/gating.hpp"
#include "models/tracker/setup.hpp"

namespace orrery::tracker {

/// The Kalman filters of all tracks. Their beliefs stay on the device that computes them.
class FilterBank {
public:
    FilterBank(const Setup& setup, const Target& target);

    void visit(Archive& archive);

    /// Predicts to `scan`, and finds the detections in each track's gate. `detections` has rows in SI units, with
    /// wrapped angles.
    void find_pairs(std::size_t scan, const std::vector<double>& detections, std::vector<Pair>& pairs);

    /// Track k becomes the former track `sources[k]`, updated with detection `taken[k]` if it has one. Tracks beyond
    /// `sources` start from their detections. Downloads the estimates of `wanted`, and returns the tracks that are no
    /// longer finite.
    std::vector<Index> advance(const std::vector<Index>& sources, const std::vector<Index>& taken,
                               const std::vector<double>& detections, const std::vector<Index>& wanted);

    /// Downloads the estimates of these tracks into `picked()`, in the three fields below.
    void pick(const std::vector<Index>& tracks);
    [[nodiscard]] const batch::ColumnBuffer& picked() const { return picked_; }

    /// False until `advance` has updated a track, also after resuming. `pick` needs the estimates.
    [[nodiscard]] bool has_estimates() const { return estimates_.capacity() > 0; }

    double gate_limit;
    batch::Field state, deviations, correlation;

private:
    /// The contents are lost if the buffer has to grow.
    void reserve(batch::ColumnBuffer& sheet, std::size_t items, std::size_t columns) const;
    void predict_gates(std::size_t scan);
    void gather_estimates(const std::vector<Index>& tracks);

    /// How many leading gates are downloaded to the host.
    [[nodiscard]] std::size_t gates_on_host() const;
    [[nodiscard]] std::array<double, 3> typical_widths() const;
    void run(const batch::Program& program) const;

    const Setup& setup_;
    const Target& target_;
    std::size_t count_ = 0, belief_columns_;
    std::size_t scan_of_gates_ = SIZE_MAX;
    estimation::Signals signals_;
    std::vector<double> signal_rows_;
    batch::Compiled expect_, update_;
    batch::ColumnBuffer beliefs_, spare_, known_, gates_, measured_, estimates_, picked_, failures_;
    SpatialIndex index_;
    std::vector<double> rows_;
};

}  // namespace orrery::tracker

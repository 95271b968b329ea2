#pragma once

#include "compute/batch/program.hpp"
#include "models/tracker/gating.hpp"
#include "models/tracker/setup.hpp"

namespace orrery::tracker {

/// The beliefs of all tracks, which stay where the target computes.
class Filters {
public:
    Filters(const Setup& setup, const Target& target, const Checkpoint* resume);

    void save(Checkpoint& checkpoint) const;

    /// Predicts to that scan, and finds the detections in each track's gate. They are rows in SI, with wrapped angles.
    void find_pairs(std::size_t scan, const std::vector<double>& detections, std::vector<Pair>& pairs);

    /// Track k is now the former track `sources[k]`, updated with the detection `taken[k]` if it has one. Those
    /// past the sources start from their detections. Picks `wanted`, and returns the tracks that are no longer finite.
    std::vector<Index> advance(const std::vector<Index>& sources, const std::vector<Index>& taken,
                               const std::vector<double>& detections, const std::vector<Index>& wanted);

    /// Brings the estimates of some tracks to the host, as the three fields below of the sheet `picked`.
    void pick(const std::vector<Index>& tracks);
    [[nodiscard]] const batch::ColumnBuffer& picked() const { return picked_; }

    double gate_limit;
    batch::Field state, deviations, correlation;

private:
    /// Its contents are lost if it has to grow.
    void make_room(batch::ColumnBuffer& sheet, std::size_t items, std::size_t columns) const;
    void predict_gates(std::size_t scan);
    void gather_estimates(const std::vector<Index>& tracks);

    /// How many gates, from the first on, the host sees.
    [[nodiscard]] std::size_t gates_seen() const;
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
    Grid grid_;
    std::vector<double> rows_;
};

}  // namespace orrery::tracker

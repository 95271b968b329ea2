#pragma once

#include "models/gross_pitaevskii/results/frame.hpp"
#include "models/gross_pitaevskii/results/integrals.hpp"
#include "models/gross_pitaevskii/results/reduced_state.hpp"
#include "models/gross_pitaevskii/results/vortices.hpp"

namespace orrery::gp {

/// How many entries have been written.
struct RowCounts {
    std::uint64_t rows = 0, frames = 0, vortices = 0;
};

struct Row {
    std::int64_t stage;
    Instant instant;
    double stage_time;
    bool is_frame;
};

/// Discards the rows, frames and vortices beyond these counts.
void discard_rows(const Setup& setup, const RowCounts& written, Sink& sink);

/// Whether the live pictures are those of `ReducedState`. An ensemble that runs in batches has its ψ on the host.
bool has_reduced_pictures(const Target& target, Ensemble& ensemble);

/// Writes rows and frames with one stage's terms.
class Recorder {
public:
    Recorder(const Setup& setup, const Stage& stage, const Target& target, Ensemble& ensemble, Sink& sink);

    /// Returns false, and commits nothing, if the field is not finite.
    [[nodiscard]] bool record(const Row& row, RowCounts& written);

    /// Only if `has_reduced_pictures`.
    void show_reduced(const Instant& instant);

private:
    void write_integrals(const std::vector<Integrals>& all_integrals, std::size_t row);
    void write_observables(const std::vector<Integrals>& all_integrals, std::size_t row);
    void write_vortices(const std::vector<Vortex>& vortices, RowCounts& written);

    const Setup& setup_;
    const Target& target_;
    Ensemble& ensemble_;
    Sink& sink_;
    IntegralReducer reducer_;
    FrameWriter frame_;
    std::optional<ReducedState> reduced_;
};

}  // namespace orrery::gp

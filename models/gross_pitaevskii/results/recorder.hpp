#pragma once

#include "models/gross_pitaevskii/results/frame.hpp"
#include "models/gross_pitaevskii/results/meter.hpp"
#include "models/gross_pitaevskii/results/vortices.hpp"

namespace orrery::gp {

/// What the rows so far leave for the next. A checkpoint keeps it byte for byte.
struct Ledger {
    std::uint64_t rows = 0, frames = 0, vortices = 0;
};

struct Row {
    std::int64_t stage;
    Instant instant;
    double stage_time;
    bool is_frame;
};

/// Takes back the rows and frames after those that the ledger counts.
void take_back_rows(const Setup& setup, const Ledger& ledger, Sink& sink);

/// Writes rows and frames with one stage's terms.
class Recorder {
public:
    Recorder(const Setup& setup, const Stage& stage, const Target& target, Ensemble& ensemble, Sink& sink);

    /// Returns false, and commits nothing, if the field is not finite.
    [[nodiscard]] bool record(const Row& row, Ledger& ledger);

private:
    void write_integrals(const std::vector<Reading>& readings, std::size_t row);
    void write_observables(const std::vector<Reading>& readings, std::size_t row);
    void write_vortices(const std::vector<Vortex>& vortices, Ledger& ledger);

    const Setup& setup_;
    const Target& target_;
    Ensemble& ensemble_;
    Sink& sink_;
    Meter meter_;
    FrameWriter frame_;
};

}  // namespace orrery::gp

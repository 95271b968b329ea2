#pragma once

#include "compute/base/polymorphic.hpp"
#include "models/gross_pitaevskii/checks/field_stats.hpp"
#include "models/gross_pitaevskii/checks/time_scan.hpp"

namespace orrery::gp {

/// The split-step scheme of a timed stage, for one step size.
class Scheme : public Polymorphic {
public:
    /// Called first, unless `visit` loads a checkpoint.
    virtual void begin() = 0;

    /// These enclose the steps and trials of each visit to a batch.
    virtual void begin_batch(const Batch& /*batch*/) {}
    virtual void end_batch(const Batch& /*batch*/) {}

    /// Takes step number j.
    virtual void step(std::size_t j, const Batch& batch) = 0;

    /// Step doubling, from ψ before step j and without noise: `fine` becomes ψ after an even `count` of steps, and
    /// `coarse` after half as many of twice the length. For a divided step they become ψ after it, with its pieces
    /// halved and as they are.
    virtual void try_both(std::size_t j, std::size_t count, const Batch& batch, const Field& fine,
                          const Field& coarse) = 0;

    /// The first step from j on that is subdivided, to resolve a kick or a jump in time.
    [[nodiscard]] virtual std::size_t next_divided(std::size_t /*j*/) const { return SIZE_MAX; }

    virtual void visit(Archive& state) = 0;
};

/// Which norm is restored periodically, to remove its drift in float32.
enum class ConservedNorm : std::uint8_t { none, total, each };

struct Stepping {
    std::uint64_t steps_per_row = 1;
    std::uint64_t pieces = 2;  ///< The substeps between consecutive times from `TimeScan::divisions`.
    ConservedNorm kept = ConservedNorm::none;

    bool operator==(const Stepping&) const = default;
};

std::unique_ptr<Scheme> make_real_time_scheme(const Setup& setup, const Stage& stage, const Stepping& stepping,
                                              const TimeScan& scan, Ensemble& ensemble);
std::unique_ptr<Scheme> make_imaginary_time_scheme(const Setup& setup, const Stage& stage, const Stepping& stepping,
                                                   Ensemble& ensemble);

}  // namespace orrery::gp

#pragma once

#include "models/gross_pitaevskii/checks/field_stats.hpp"
#include "models/gross_pitaevskii/checks/grid_analysis.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"

namespace orrery::gp {

/// The `Problem::revision`: a planned grid's points, and how many consecutive refinements were caused by a collapse.
struct Revision {
    std::vector<std::size_t> points;
    std::size_t collapses = 0;

    [[nodiscard]] std::vector<double> numbers() const;
    static Revision from(const std::vector<double>& numbers);
};

/// Checks during a run that the field stays away from the Nyquist wave number and from the edges of the box.
class GridMonitor {
public:
    GridMonitor(const Setup& setup, const GridAnalysis& analysis, std::size_t collapses, Sink& sink)
        : setup_(setup), analysis_(analysis), collapses_(collapses), sink_(sink) {}

    /// Whether the field is meant to wrap around a face of the box, or started away from it and must stay so.
    enum class Face : std::uint8_t { undecided, periodic, edge };

    /// The state that is kept from one check to the next, and in checkpoints.
    struct History {
        /// Noise floors: the norm of the white noise that is expected in the outer bands, and at the faces. The first
        /// includes the spectral tails of jumps.
        double outer_floor = 0, face_floor = 0;
        double tail = 0;       ///< The same for the tails of jumps alone, whose slower parts reach the faces later.
        double crossings = 0;  ///< How often the fastest mode has crossed the box.
        double elapsed = 0, local_growth = 0;
        PerComponent largest_norm{};
        std::array<std::array<Face, 3>, 8> faces{};
        ByAxis is_truncated{};
        bool has_new_tail = false, has_walls = false, has_mixed = false, is_bound_to_collapse = false;
    };
    History history;

    /// Call these two before `enter`. `norm` is a sum over the points.
    void replace_state(const StateAnalysis& analysis, bool discards_state);
    void add_noise(double norm);

    /// Checks a stage's `apply` against the state, (C, grid), to which it is about to be applied.
    void examine_apply(const Stage& stage, const Array& psi);

    /// Once for every stage: at the start of a timed stage, and at the end of a ground stage.
    void enter(const Stage& stage, const FieldStats& stats, std::size_t trajectories);

    struct Fault {
        Violation violation;
        bool is_collapse = false;
        std::optional<Revision> revision;  ///< Of a planned grid that may still grow.
        double excess = 0;                 ///< The measured value divided by its limit.
    };

    /// The worst comes first. Calls must be in order of time.
    std::vector<Fault> faults_in(const Stage& stage, const FieldStats& stats, std::size_t trajectories);

    /// Whether `raise` would stop this run, or restart it on a finer grid.
    [[nodiscard]] bool is_fatal(const Fault& fault) const;
    void raise(const Fault& fault) const;

    /// Call before a stage's first check, and again after resuming.
    void prepare_stage(const Stage& stage);

private:
    void evolve_noise_floors(const Stage& stage, const FieldStats& stats);
    void classify_faces(const Stage& stage, const FieldStats& stats, std::size_t trajectories, bool at_entry);
    [[nodiscard]] double face_allowance(double norm, std::size_t axis, std::size_t trajectories) const;
    [[nodiscard]] double reference_norm(const FieldStats& stats, std::size_t c) const;
    [[nodiscard]] std::optional<Fault> unresolved(const Stage& stage, const FieldStats& stats,
                                                  std::size_t trajectories) const;
    [[nodiscard]] std::optional<Fault> at_edge(const Stage& stage, const FieldStats& stats,
                                               std::size_t trajectories) const;
    [[nodiscard]] bool collapses(const Stage& stage, const FieldStats& stats) const;

    const Setup& setup_;
    const GridAnalysis& analysis_;
    std::size_t collapses_;
    Sink& sink_;

    /// The current stage's largest amplitude growth rates: under D in the outer bands, under D anywhere, and under V.
    double outer_growth_ = 0, kinetic_growth_ = 0, potential_growth_ = 0;
    double crossing_rate_ = 0;
    bool absorbs_ = false;
};

}  // namespace orrery::gp

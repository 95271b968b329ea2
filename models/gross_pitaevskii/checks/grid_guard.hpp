#pragma once

#include "models/gross_pitaevskii/checks/grid_fit.hpp"
#include "models/gross_pitaevskii/checks/look.hpp"
#include "models/gross_pitaevskii/stepping/normaliser.hpp"

namespace orrery::gp {

/// A planned grid, and how often in a row a collapse has made it finer: a `Problem::revision`.
struct Revision {
    std::vector<std::size_t> points;
    std::size_t collapses = 0;

    [[nodiscard]] std::vector<double> numbers() const;
    static Revision from(const std::vector<double>& numbers);
};

/// Keeps the field away from the largest wave number and from the edges of the box.
class GridGuard {
public:
    GridGuard(const Setup& setup, const GridFit& fit, std::size_t collapses, Sink& sink)
        : setup_(setup), fit_(fit), collapses_(collapses), sink_(sink) {}

    enum class Face : std::uint8_t { undecided, periodic, edge };

    /// What the looks so far leave for the next. A checkpoint keeps it byte for byte.
    struct Memory {
        /// The norm of white noise that has as much in the outer bands, and at the faces, as noise explains.
        /// The first also counts the tails of jumps.
        double outer_floor = 0, face_floor = 0;
        double tail = 0;       ///< The same for the tails of jumps alone, whose slower parts reach the faces later.
        double crossings = 0;  ///< Of the box, by the fastest mode since then.
        double elapsed = 0, local_growth = 0;
        PerComponent largest_norm{};
        std::array<std::array<Face, 3>, 8> faces{};
        ByAxis is_cut{};
        bool has_new_tail = false, has_walls = false, has_mixed = false, is_bound_to_collapse = false;
    };
    Memory memory;

    /// These two come before `enter`. `norm` is a sum over the points.
    void replace_state(const StateFit& fit, bool keeps_nothing);
    void add_noise(double norm);

    /// Checks a stage's `apply` against the state, (C, grid), to which it is about to be applied.
    void examine_apply(const Stage& stage, const Array& psi);

    /// For every stage, with the state at its start if it is timed, and at its end if it is a ground stage.
    void enter(const Stage& stage, const Look& look, std::size_t trajectories);

    struct Fault {
        Violation violation;
        bool is_collapse = false;
        std::optional<Revision> revision;  ///< Of a planned grid that may still grow.
        double excess = 0;                 ///< Over its limit, as a ratio.
    };

    /// The worst comes first. Looks must be given in order.
    std::vector<Fault> faults_in(const Stage& stage, const Look& look, std::size_t trajectories);

    /// Whether `raise` would end this run, or begin it again.
    [[nodiscard]] bool is_fatal(const Fault& fault) const;
    void raise(const Fault& fault) const;

    /// Before a stage's looks, also when it is resumed.
    void study(const Stage& stage);

private:
    void carry_floors(const Stage& stage, const Look& look);
    void decide_faces(const Stage& stage, const Look& look, std::size_t trajectories, bool at_entry);
    [[nodiscard]] double face_allowance(double norm, std::size_t axis, std::size_t trajectories) const;
    [[nodiscard]] double reference_norm(const Look& look, std::size_t c) const;
    [[nodiscard]] std::optional<Fault> unresolved(const Stage& stage, const Look& look, std::size_t trajectories) const;
    [[nodiscard]] std::optional<Fault> at_edge(const Stage& stage, const Look& look, std::size_t trajectories) const;
    [[nodiscard]] bool collapses(const Stage& stage, const Look& look) const;

    const Setup& setup_;
    const GridFit& fit_;
    std::size_t collapses_;
    Sink& sink_;

    /// Of the present stage: the fastest growth of an amplitude under D, in the outer bands and anywhere, and under V.
    double outer_growth_ = 0, kinetic_growth_ = 0, potential_growth_ = 0;
    double crossing_rate_ = 0;
    bool absorbs_ = false;
};

}  // namespace orrery::gp

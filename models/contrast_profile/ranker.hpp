#pragma once

#include "compute/base/polymorphic.hpp"
#include "compute/team.hpp"
#include "models/contrast_profile/setup.hpp"
#include "models/series/windows.hpp"

namespace orrery::contrast_profile {

/// The nearest neighbours by rank, laid out as [positive window][rank].
struct Ranks {
    static constexpr std::uint32_t missing = UINT32_MAX;

    Ranks() = default;
    explicit Ranks(std::size_t entries) : distance(entries, HUGE_VAL), index(entries, missing) {}

    std::vector<double> distance;
    std::vector<std::uint32_t> index;
};

/// The tables P and Q. Indices in Q run through the negative series, and continue through the segments of each round.
struct RankTables {
    Ranks positive, negative;

    void visit(Archive& state) { state(positive.distance, positive.index, negative.distance, negative.index); }
};

/// NaN if either rank is missing. `ceiling` is the distance c at zero correlation.
inline double contrast(double p, double q, double ceiling) {
    return std::isfinite(p + q) ? std::max(0.0, std::min(q, ceiling) - std::min(p, ceiling)) / ceiling : NAN;
}

using Rows = Team::Part;

/// Owns and updates P, Q and the candidates.
class Ranker : public Polymorphic {
public:
    /// Row ranges must start at multiples of this.
    [[nodiscard]] virtual std::size_t tile_rows() const = 0;

    /// How many tiles can be processed in parallel.
    [[nodiscard]] virtual std::size_t tiles_at_once() const = 0;

    /// Sets the windows that `rank_negative` searches, which must stay alive. The first has index `first_index` in Q.
    virtual void search(const series::Windows& windows, std::size_t first_index) = 0;

    virtual void rank_positive(Rows rows) = 0;

    /// Merges new neighbours into Q. Of equal distances the older comes first.
    virtual void rank_negative(Rows rows) = 0;

    /// Removes the windows near these occurrences from the candidates.
    virtual void exclude(const std::vector<std::uint32_t>& occurrences) = 0;

    /// Returns NaN for windows that are not candidates.
    virtual std::vector<double> score(Rows rows, std::size_t frequency) = 0;

    /// The largest number of ranks with a defined contrast among the windows scored so far.
    virtual std::size_t max_contrasts() = 0;

    virtual RankTables tables(Rows rows) = 0;
};

/// All arguments except `start` must outlive the ranker. For a GPU, an empty `start` means that all ranks are missing.
std::unique_ptr<Ranker> make_cpu_ranker(const Setup& setup, const Target& target, const series::Windows& positive,
                                        RankTables start);
std::unique_ptr<Ranker> make_device_ranker(const Setup& setup, const Target& target, const series::Windows& positive,
                                           const RankTables& start);

/// Compiles the kernels of a whole run in parallel.
void compile_device_ranker(const Target& target);

}  // namespace orrery::contrast_profile

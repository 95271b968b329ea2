#pragma once

#include "models/contrast_profile/setup.hpp"
#include "models/series/windows.hpp"

namespace orrery::contrast_profile {

/// Ranked neighbours, as [positive window][rank].
struct Ranks {
    static constexpr std::uint32_t missing = UINT32_MAX;

    explicit Ranks(std::size_t entries = 0) : distance(entries, HUGE_VAL), index(entries, missing) {}

    std::vector<double> distance;
    std::vector<std::uint32_t> index;
};

/// P and Q. An index of Q counts through the negative series, and then on through the pieces of each round.
struct Tables {
    Ranks positive, negative;
};

/// NaN if either rank is missing. `ceiling` is c.
inline double contrast(double p, double q, double ceiling) {
    return std::isfinite(p + q) ? std::max(0.0, std::min(q, ceiling) - std::min(p, ceiling)) / ceiling : NAN;
}

struct Rows {
    std::size_t first, end;

    [[nodiscard]] std::size_t count() const { return end - first; }
};

/// Holds P, Q, the scores and the candidates, and does all work on them.
class Ranker {
public:
    Ranker() = default;
    virtual ~Ranker() = default;
    Ranker(const Ranker&) = delete;
    Ranker& operator=(const Ranker&) = delete;

    /// Rows are ranked in runs that start at multiples of this.
    [[nodiscard]] virtual std::size_t tile_rows() const = 0;

    /// How many tiles it can work on at once.
    [[nodiscard]] virtual std::size_t tiles_at_once() const = 0;

    /// What `rank_negative` searches from now on; it is referred to. Its first window has that index in Q.
    virtual void search(const series::Windows& windows, std::size_t first_index) = 0;

    virtual void rank_positive(Rows rows) = 0;

    /// Merges into Q, where older ranks come first among equals.
    virtual void rank_negative(Rows rows) = 0;

    /// The windows near these occurrences cease to be candidates.
    virtual void exclude(const std::vector<std::uint32_t>& occurrences) = 0;

    /// NaN where a window is no candidate.
    virtual std::vector<double> score(Rows rows, std::size_t frequency) = 0;

    /// Of the last scores the first greatest; nothing if there is no candidate.
    virtual std::optional<std::size_t> best() = 0;

    /// The most ranks with a contrast that a window has had when it was scored.
    virtual std::size_t most_contrasts() = 0;

    virtual Tables tables(Rows rows) = 0;
};

/// These refer to their arguments, but for the last.
std::unique_ptr<Ranker> make_cpu_ranker(const Setup& setup, const Target& target, const series::Windows& positive,
                                        Tables start);
std::unique_ptr<Ranker> make_device_ranker(const Setup& setup, const Target& target, const series::Windows& positive,
                                           Tables start);

/// On the target's device and its helpers.
std::unique_ptr<Ranker> make_shared_ranker(const Setup& setup, const Target& target, const series::Windows& positive,
                                           Tables start);

}  // namespace orrery::contrast_profile

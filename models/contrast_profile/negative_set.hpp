#pragma once

#include "models/contrast_profile/ranker.hpp"

namespace orrery::contrast_profile {

/// The negative series, plus the segments that each round has copied from the positive series.
class NegativeSet {
public:
    /// Source 0 is a start in `negative`, and source r + 1 a start in `positive` from round r. Both fields are −1 for a
    /// missing rank.
    struct Origin {
        std::int64_t source, start;
    };

    explicit NegativeSet(const Setup& setup) : setup_(setup), end_index_(setup.negative.data->size()) {}

    /// Adds the segments around these occurrences, for the next round.
    void add_round(std::vector<std::uint32_t> occurrences);

    /// The most recent addition as one series, with gaps that no window or exclusion zone can span.
    [[nodiscard]] series::Windows newest(const Target& target) const;
    [[nodiscard]] std::size_t first_index_of_newest() const { return first_index_; }

    [[nodiscard]] Origin origin_of(std::uint32_t index) const;

private:
    struct Segment {
        std::size_t first_index, round, first_sample;
    };

    const Setup& setup_;
    std::vector<Segment> segments_;
    std::vector<double> newest_samples_;
    std::size_t rounds_ = 0, first_index_ = 0, end_index_;
};

}  // namespace orrery::contrast_profile

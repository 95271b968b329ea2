#pragma once

#include "models/contrast_profile/ranker.hpp"

namespace orrery::contrast_profile {

/// The negative series, and the pieces that each round has cut from the positive one.
class NegativeSide {
public:
    /// 0 and a start in `negative`, or a round's number plus 1 and a start in `positive`; −1 twice for a missing rank.
    struct Origin {
        std::int64_t source, start;
    };

    explicit NegativeSide(const Setup& setup) : setup_(setup), end_index_(setup.negative.data->size()) {}

    /// The next round's pieces, around these occurrences.
    void add_round(std::vector<std::uint32_t> occurrences);

    /// What has been added last, as one series with gaps that no window and no zone reaches across.
    [[nodiscard]] series::Windows newest() const;
    [[nodiscard]] std::size_t first_index_of_newest() const { return first_index_; }

    [[nodiscard]] Origin origin_of(std::uint32_t index) const;

private:
    struct Piece {
        std::size_t first_index, round, first_sample;
    };

    const Setup& setup_;
    std::vector<Piece> pieces_;
    std::vector<double> newest_samples_;
    std::size_t rounds_ = 0, first_index_ = 0, end_index_;
};

}  // namespace orrery::contrast_profile

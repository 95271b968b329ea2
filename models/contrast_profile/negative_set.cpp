#include "models/contrast_profile/negative_set.hpp"

#include <algorithm>

namespace orrery::contrast_profile {

void NegativeSet::add_round(std::vector<std::uint32_t> occurrences) {
    const auto samples = setup_.positive.samples();
    const std::size_t m = setup_.window, e = setup_.exclusion, gap = e >= m ? e - m + 1 : 1;
    first_index_ = end_index_;
    newest_samples_.clear();
    std::ranges::sort(occurrences);
    std::size_t copied = 0;
    for (const std::size_t start : occurrences) {
        const std::size_t first = start - std::min(start, e), end = std::min(start + m + e, samples.size());
        if (newest_samples_.empty() || first > copied) {
            newest_samples_.insert(newest_samples_.end(), newest_samples_.empty() ? 0 : gap, NAN);
            segments_.push_back({first_index_ + newest_samples_.size(), rounds_, copied = first});
        }
        newest_samples_.insert(newest_samples_.end(), samples.data() + copied, samples.data() + end);
        copied = end;
    }
    end_index_ += newest_samples_.size();
    ++rounds_;
    if (end_index_ >= Ranks::missing)
        throw RunError("the negative set has grown beyond 2^32 samples; ask for fewer `platos`");
}

series::Windows NegativeSet::newest(const Target& target) const {
    if (rounds_ == 0) return {setup_.negative, target};
    return {newest_samples_, {newest_samples_, setup_.window, setup_.positive.flat_range}, target};
}

NegativeSet::Origin NegativeSet::origin_of(std::uint32_t index) const {
    if (index == Ranks::missing) return {-1, -1};
    const auto after = std::ranges::upper_bound(segments_, index, {}, &Segment::first_index);
    if (after == segments_.begin()) return {0, index};
    const Segment& segment = after[-1];
    return {static_cast<std::int64_t>(segment.round + 1),
            static_cast<std::int64_t>(segment.first_sample + index - segment.first_index)};
}

}  // namespace orrery::contrast_profile

#include "models/filter/particles/cpu_resampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/random/philox.hpp"

namespace orrery::filter {

std::span<const std::uint32_t> CpuResampler::choose(const ResamplingInput& input) {
    if (input.notes.at(0, input.flag) == 0) return {};
    ancestors_.resize(count_);
    lottery_ = input.rng;
    if (method_ == Resampling::systematic) {
        with_real_type(precision_, [&]<class T>(T) { choose_systematically<T>(input); });
    } else {
        shares_.resize(count_);
        input.cloud.get({input.weight, 1}, 0, count_, shares_.data(), 1);
        choose_by_search(input.notes.at(0, input.mass));
    }
    return ancestors_;
}

double CpuResampler::uniform(std::size_t slot) const {
    using philox::high_word, philox::low_word;
    const auto words =
        philox::words_for<std::uint32_t>({low_word(slot), lottery_.first_group, lottery_.step, lottery_.purpose << 8U},
                                         {low_word(seed_), high_word(seed_)}, philox::rounds);
    return (words[0] + 0.5) * 0x1p-32;
}

/// Systematic resampling without branches on the weights: each particle marks its first slot, and a running maximum
/// fills the rest.
template <class T>
void CpuResampler::choose_systematically(const ResamplingInput& input) {
    const batch::ColumnBuffer& sheet = input.cloud;
    const T* weights = reinterpret_cast<const T*>(sheet.host()) + sheet.place(0, input.weight);
    const std::size_t count = count_, tile = sheet.tile(), stride = tile * sheet.columns();
    const auto last = static_cast<double>(count), slots_per_weight = last / input.notes.at(0, input.mass);
    marks_.assign(count + 1, 0);
    std::uint32_t* marks = marks_.data();
    double reached = 1 - uniform(0);
    for (std::size_t first = 0; first < count; first += tile, weights += stride) {
        for (std::size_t k = first; k < std::min(first + tile, count); ++k) {
            marks[static_cast<std::int64_t>(std::min(reached, last))] = static_cast<std::uint32_t>(k);
            reached += slots_per_weight * weights[k - first];
        }
    }
    std::inclusive_scan(marks_.begin(), marks_.end() - 1, ancestors_.begin(),
                        [](std::uint32_t a, std::uint32_t b) { return std::max(a, b); });
}

void CpuResampler::choose_by_search(double mass) {
    const auto count = static_cast<double>(count_);
    std::size_t slot = 0;
    for (std::uint32_t k = 0; k < count_ && method_ == Resampling::residual; ++k) {
        const double expected = shares_[k] * count / mass;
        shares_[k] = expected - std::floor(expected);
        for (auto copies = static_cast<std::size_t>(expected); copies > 0 && slot < count_; --copies)
            ancestors_[slot++] = k;
    }
    std::partial_sum(shares_.begin(), shares_.end(), shares_.begin());
    for (; slot < count_; ++slot) {
        const double place =
            method_ == Resampling::stratified ? (static_cast<double>(slot) + uniform(slot)) / count : uniform(slot);
        ancestors_[slot] = static_cast<std::uint32_t>(
            std::upper_bound(shares_.begin(), shares_.end() - 1, place * shares_.back()) - shares_.begin());
    }
}

}  // namespace orrery::filter

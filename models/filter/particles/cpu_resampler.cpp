#include <Random123/philox.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/random/philox.hpp"
#include "models/filter/particles/resampler.hpp"

namespace orrery::filter {
namespace {

class CpuResampler : public Resampler {
public:
    CpuResampler(const Setup& setup, const Target& target)
        : method_(setup.resampling), count_(setup.particles), seed_(target.seed), precision_(target.precision) {}

    bool choose(const ResamplingInput& input) override {
        std::size_t flagged = 0;
        for (std::size_t b = 0; b < input.trajectories; ++b) flagged += input.notes.at(b, input.flag) != 0 ? 1 : 0;
        if (flagged == 0) return false;
        sources_.resize(input.cloud.item(input.trajectories));
        for (std::size_t b = 0; b < input.trajectories; ++b) {
            const std::size_t first = input.cloud.item(b);
            const std::span slots(&sources_[first], count_);
            lottery_ = input.rng;
            lottery_.first_group += static_cast<std::uint32_t>(b);
            if (input.notes.at(b, input.flag) == 0) {
                std::iota(slots.begin(), slots.end(), 0);
            } else if (method_ == Resampling::systematic) {
                with_real_type(precision_, [&]<class T>(T) { choose_systematically<T>(input, b, slots); });
            } else {
                shares_.resize(count_);
                input.cloud.get({input.weight, 1}, first, count_, shares_.data(), 1);
                choose_by_search(slots, input.notes.at(b, input.mass));
            }
            for (std::size_t k = 0; k < count_ && first > 0; ++k) slots[k] += static_cast<std::uint32_t>(first);
        }
        return true;
    }

    void copy(const batch::ColumnBuffer& to, const batch::ColumnBuffer& from, Field field) const override {
        to.gather(field.first, from, field, sources_);
    }

    [[nodiscard]] std::vector<std::uint32_t> sources() const override { return sources_; }

private:
    [[nodiscard]] double uniform(std::size_t slot) const {
        using philox::high_word, philox::low_word;
        const auto words = r123::Philox4x32_R<philox::rounds>()(
            {{low_word(slot), lottery_.first_group, lottery_.step, lottery_.purpose << 8U}},
            {{low_word(seed_), high_word(seed_)}});
        return (words[0] + 0.5) * 0x1p-32;
    }

    /// Systematic resampling without branches on the weights: each particle marks its first slot, and a running maximum
    /// fills the rest.
    template <class T>
    void choose_systematically(const ResamplingInput& input, std::size_t trajectory, std::span<std::uint32_t> slots) {
        const batch::ColumnBuffer& sheet = input.cloud;
        const T* weights = reinterpret_cast<const T*>(sheet.host()) + sheet.place(sheet.item(trajectory), input.weight);
        const std::size_t count = count_, tile = sheet.tile(), stride = tile * sheet.columns();
        const auto last = static_cast<double>(count), slots_per_weight = last / input.notes.at(trajectory, input.mass);
        marks_.assign(count + 1, 0);
        std::uint32_t* marks = marks_.data();
        double reached = 1 - uniform(0);
        for (std::size_t first = 0; first < count; first += tile, weights += stride) {
            for (std::size_t k = first; k < std::min(first + tile, count); ++k) {
                marks[static_cast<std::int64_t>(std::min(reached, last))] = static_cast<std::uint32_t>(k);
                reached += slots_per_weight * weights[k - first];
            }
        }
        std::inclusive_scan(marks_.begin(), marks_.end() - 1, slots.begin(),
                            [](std::uint32_t a, std::uint32_t b) { return std::max(a, b); });
    }

    void choose_by_search(std::span<std::uint32_t> slots, double mass) {
        const auto count = static_cast<double>(count_);
        std::size_t slot = 0;
        for (std::uint32_t k = 0; k < count_ && method_ == Resampling::residual; ++k) {
            const double expected = shares_[k] * count / mass;
            shares_[k] = expected - std::floor(expected);
            for (auto copies = static_cast<std::size_t>(expected); copies > 0 && slot < count_; --copies)
                slots[slot++] = k;
        }
        std::partial_sum(shares_.begin(), shares_.end(), shares_.begin());
        for (; slot < count_; ++slot) {
            const double place =
                method_ == Resampling::stratified ? (static_cast<double>(slot) + uniform(slot)) / count : uniform(slot);
            slots[slot] = static_cast<std::uint32_t>(
                std::upper_bound(shares_.begin(), shares_.end() - 1, place * shares_.back()) - shares_.begin());
        }
    }

    Resampling method_;
    std::size_t count_;
    std::uint64_t seed_;
    Precision precision_;
    batch::RngCounter lottery_;
    std::vector<double> shares_;
    std::vector<std::uint32_t> sources_, marks_;
};

}  // namespace

std::unique_ptr<Resampler> make_cpu_resampler(const Setup& setup, const Target& target) {
    return std::make_unique<CpuResampler>(setup, target);
}

}  // namespace orrery::filter

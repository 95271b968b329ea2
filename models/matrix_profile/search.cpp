#include "models/matrix_profile/search.hpp"

#include <bit>
#include <cfloat>

#include "compute/cpu/row_filter.hpp"
#include "compute/cpu/threads.hpp"
#include "models/data/magnitude.hpp"

namespace orrery::matrix_profile {
namespace {

using series::Windows;

/// The distances from one pattern to all windows. Two blocks of the recording share a transform, as its real and its
/// imaginary part.
class PatternSearch {
public:
    PatternSearch(const Windows& patterns, Windows& recording)
        : patterns_(patterns),
          recording_(recording),
          m_(patterns.length),
          points_(std::max<std::size_t>(
              std::bit_ceil(std::min(std::max<std::size_t>(4 * m_, 2048), recording.count() + m_)), 256)),
          windows_per_block_(points_ - m_ + 1),
          fourier_(points_) {}

    /// Lowers the recording's profile, and returns the pattern's nearest window with its distance.
    std::pair<double, std::int64_t> run(std::size_t pattern, Profile& profile) const {
        const cpu::RowFilter filter = filter_for(pattern);
        const std::size_t blocks = divide_up(recording_.count(), windows_per_block_);
        std::vector<std::pair<double, std::int64_t>> nearest(blocks, {HUGE_VAL, -1});
        cpu::parallel_for(divide_up<std::size_t>(blocks, 2), 8 * recording_.count(),
                          [&](std::size_t begin, std::size_t end, std::size_t) {
                              const cpu::ComplexVectors row(points_, Precision::float64);
                              const AlignedMemory scratch(filter.scratch_bytes());
                              const std::array parts{reinterpret_cast<double*>(row.re.at()),
                                                     reinterpret_cast<double*>(row.im.at())};
                              for (std::size_t block = 2 * begin; block < std::min(2 * end, blocks); block += 2) {
                                  const double largest = std::max(load(block, parts[0]), load(block + 1, parts[1]));
                                  filter.run(row.at(), scratch.data());
                                  for (std::size_t k = 0; k < 2 && block + k < blocks; ++k)
                                      nearest[block + k] = take(block + k, parts.at(k), largest, pattern, profile);
                              }
                          });
        return std::ranges::min(nearest);
    }

private:
    [[nodiscard]] cpu::RowFilter filter_for(std::size_t pattern) const {
        std::vector<std::complex<double>> factors(points_);
        const double* x = &patterns_.samples[pattern];
        const double scale = patterns_.inverse_norm[pattern] / static_cast<double>(points_);
        for (std::size_t k = 0; k < m_; ++k) factors[k] = (x[k] - x[0] - patterns_.mean[pattern]) * scale;
        fourier_.inverse(factors);
        return {factors, cpu::simd_kernels(Precision::float64).lanes, Precision::float64, false};
    }

    /// Copies a block's samples, less the one in its middle. Returns their largest magnitude.
    double load(std::size_t block, double* to) const {
        const std::size_t samples = recording_.count() + m_ - 1, first = std::min(block * windows_per_block_, samples),
                          count = std::min(points_, samples - first);
        const double *x = &recording_.samples[first], centre = x[count / 2];
        for (std::size_t k = 0; k < count; ++k) to[k] = x[k] - centre;
        std::fill(to + count, to + points_, 0);
        return largest_magnitude({to, count});
    }

    /// A distance follows from its correlation only where that leaves it nine digits. So a close match, and a window
    /// that is too quiet for the rounding of its block, are summed directly.
    std::pair<double, std::int64_t> take(std::size_t block, const double* products, double largest, std::size_t pattern,
                                         Profile& profile) const {
        const auto m = static_cast<double>(m_);
        const double transform_margin = 1e9 * 16 * DBL_EPSILON * largest, moments_margin = 1e9 * DBL_EPSILON * m / 2;
        std::pair<double, std::int64_t> nearest(HUGE_VAL, -1);
        const std::size_t first = block * windows_per_block_,
                          end = std::min(first + windows_per_block_, recording_.count());
        for (std::size_t i = first; i < end; ++i) {
            const double scale = recording_.inverse_norm[i], shortfall = 1 - products[i - first] * scale;
            if (scale == 0) continue;
            double distance = 0;
            if (shortfall > transform_margin * scale + moments_margin) {
                distance = std::sqrt(2 * m * shortfall);
            } else {
                recording_.refine(i);
                distance = recording_.distance(i, patterns_, pattern);
            }
            if (distance < nearest.first) nearest = {distance, i};
            if (distance >= profile.distance[i]) continue;
            profile.distance[i] = distance;
            profile.index[i] = static_cast<std::int64_t>(pattern);
        }
        return nearest;
    }

    const Windows& patterns_;
    Windows& recording_;
    std::size_t m_, points_, windows_per_block_;
    cpu::Fourier fourier_;
};

}  // namespace

// A pattern costs about as much as 16 samples of window length do in the direct sums of a join.
bool is_search(const Setup& setup, const Target& target) {
    if (!setup.reference || setup.is_partial() || target.is_gpu()) return false;
    const std::size_t few = std::min(setup.series.count(), setup.reference->count()),
                      many = std::max(setup.series.count(), setup.reference->count());
    return few <= 4 + setup.window / 16 && many >= 4 * few && many * setup.window >= std::size_t{1} << 20U;
}

std::pair<Profile, Profile> search(const Windows& patterns, Windows& recording,
                                   const std::function<void(double)>& poll) {
    const auto without_neighbours = [](const Windows& windows) {
        return Profile{std::vector(windows.count(), HUGE_VAL), std::vector<std::int64_t>(windows.count(), -1)};
    };
    std::pair found(without_neighbours(patterns), without_neighbours(recording));
    const PatternSearch searcher(patterns, recording);
    for (std::size_t k = 0; k < patterns.count(); ++k) {
        if (k > 0) poll(static_cast<double>(k) / static_cast<double>(patterns.count()));
        if (patterns.is_regular(k))
            std::tie(found.first.distance[k], found.first.index[k]) = searcher.run(k, found.second);
    }
    return found;
}

}  // namespace orrery::matrix_profile

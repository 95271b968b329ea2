#pragma once

#include "compute/device/stream.hpp"
#include "models/series/windows.hpp"

namespace orrery::series {

/// A distance, and the start of the window at that distance.
using Match = std::pair<double, std::size_t>;

/// A copy of `Windows` on a GPU, which takes their direct sums there. It is in float64, whatever the run's precision.
class WideWindows {
public:
    [[nodiscard]] static bool can_be_on(const Target& target) {
        return target.is_gpu() && target.stream->device().info().float64;
    }

    /// All kernels that a run of this precision uses here.
    [[nodiscard]] static std::vector<KernelSource> sources(Precision precision);

    /// Uploads the samples and the states of `windows`, and gives back each window's mean and norm.
    WideWindows(Stream& stream, const Windows& windows, std::span<double> means, std::span<double> norms);

    [[nodiscard]] bool is_on(const Target& target) const { return target.stream == &stream_; }
    [[nodiscard]] const Buffer& samples() const { return samples_; }

    /// In the layout that `windows.kernel` describes.
    [[nodiscard]] Buffer terms(Precision precision) const;

    /// The distance from each window to its neighbour in `other`. It is undefined unless both are regular.
    void distances_to(const WideWindows& other, std::span<const std::int64_t> neighbours,
                      std::span<double> found) const;

    /// The windows of `other` within `radius` of one window. Some that are not regular may be among them.
    [[nodiscard]] std::vector<Match> matches(std::size_t start, const WideWindows& other, double radius) const;

private:
    [[nodiscard]] Buffer distances(const WideWindows& other, const Buffer& neighbours, std::size_t start,
                                   double radius) const;

    Stream& stream_;
    std::size_t count_, length_;
    Buffer samples_, states_, means_, inverse_norms_;
};

}  // namespace orrery::series

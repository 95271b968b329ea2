#pragma once

#include <memory>

#include "models/series/series.hpp"
#include "models/series/simd_kernels.hpp"

namespace orrery::series {

/// An array with margins filled with `outside`, so that inner loops need no bounds checks.
template <class T>
class Padded {
public:
    static constexpr auto margin = static_cast<std::size_t>(WindowArrays::margin);

    Padded() = default;
    Padded(std::size_t count, T outside) : values_(count + 2 * margin, outside) {}

    T& operator[](std::size_t index) { return values_[margin + index]; }
    const T& operator[](std::size_t index) const { return values_[margin + index]; }
    [[nodiscard]] std::span<T> with_margins() { return values_; }

private:
    std::vector<T> values_;
};

class WideWindows;

/// The windows of a series, in float64. Each is centred on its own mean, so offset and drift cost no accuracy.
class Windows {
public:
    /// How the means and the norms are found on the CPU.
    enum class Moments : std::uint8_t {
        direct,   ///< From each window's samples alone, so that copies of a window tie exactly.
        sliding,  ///< In O(1) a window, with a relative error of at most `length` roundings. There are no `restarts`.
    };

    /// A GPU that has float64 computes the means and the norms. This must not outlive its stream.
    Windows(std::span<const double> values, const WindowSummary& summary, const Target& target,
            Moments moments = Moments::direct);
    Windows(const Series& series, const Target& target, Moments moments = Moments::direct)
        : Windows(series.samples(), series.summary, target, moments) {}

    /// Gives a regular window its direct moments.
    void refine(std::size_t i);

    [[nodiscard]] std::size_t count() const { return states.size(); }
    [[nodiscard]] bool is_regular(std::size_t i) const { return states[i] == State::regular; }

    /// The terms of the recurrence for the step to window i. They are 0 next to a gap.
    [[nodiscard]] double df(std::size_t i) const {
        return follows(i) ? (samples[i + length - 1] - samples[i - 1]) / 2 : 0;
    }
    [[nodiscard]] double dg(std::size_t i) const {
        return follows(i) ? samples[i + length - 1] - samples[i] - mean[i] - mean[i - 1] : 0;
    }

    /// The z-normalised Euclidean distance between two regular windows, summed directly.
    [[nodiscard]] double distance(std::size_t i, const Windows& other, std::size_t j) const;

    /// Early abandoning: true if the leading samples already put the distance above `radius`.
    [[nodiscard]] bool can_abandon_early(std::size_t i, const Windows& other, std::size_t j, double radius) const;

    std::size_t length;
    std::vector<State> states;

    /// Scaled by a power of two that brings the typical norm near 1. A gap repeats the sample before it.
    Padded<double> samples;
    Padded<double> mean;               ///< Relative to the window's first sample.
    std::vector<double> inverse_norm;  ///< 0 for a window that is not regular.

    /// The windows at which the recurrence restarts from a direct dot product: the first regular window after a gap,
    /// and any whose norm is below 1/8 of the largest since the last restart. Without restarts a product would keep the
    /// rounding error of the largest windows on its diagonal.
    std::vector<std::uint32_t> restarts;

    std::shared_ptr<const WideWindows> on_device;  ///< Set if the target is a GPU that has float64.

private:
    void find_sliding_moments();

    [[nodiscard]] bool follows(std::size_t i) const {
        return i > 0 && states[i] != State::gap && states[i - 1] != State::gap;
    }

    const SeriesKernels& kernels_ = series_kernels(Precision::float64);
};

/// How many rows the recurrence stays accurate after a direct product: a multiple of 128, and at most `most`.
std::size_t rows_between_restarts(std::size_t window, std::size_t most);

/// Windows in the layout of the SIMD loops. The `Windows` must outlive this.
template <class T>
class CpuWindows {
public:
    explicit CpuWindows(const Windows& windows);
    CpuWindows(const CpuWindows&) = delete;
    CpuWindows& operator=(const CpuWindows&) = delete;
    ~CpuWindows() = default;

    [[nodiscard]] const WindowArrays* arrays() const { return &arrays_; }

private:
    Padded<T> df_, dg_, inverse_norm_;
    Padded<std::int32_t> next_restart_;
    WindowArrays arrays_;
};

}  // namespace orrery::series

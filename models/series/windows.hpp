#pragma once

#include "compute/cpu/simd.hpp"
#include "models/series/series.hpp"

namespace orrery::series {

/// An array that reads as `outside` for a margin beyond its ends, so that inner loops need no tests.
template <class T>
class Padded {
public:
    static constexpr auto margin = static_cast<std::size_t>(cpu::WindowArrays::margin);

    Padded() = default;
    Padded(std::size_t count, T outside) : values_(count + 2 * margin, outside) {}

    T& operator[](std::size_t index) { return values_[margin + index]; }
    const T& operator[](std::size_t index) const { return values_[margin + index]; }
    [[nodiscard]] std::span<T> with_margins() { return values_; }

private:
    std::vector<T> values_;
};

/// The windows of a series, in float64. Each is centred on itself, so that neither offset nor drift costs accuracy.
class Windows {
public:
    Windows(std::span<const double> values, std::size_t window, double flat_range);
    explicit Windows(const Series& series) : Windows(series.samples(), series.window, series.flat_range) {}

    [[nodiscard]] std::size_t count() const { return states.size(); }
    [[nodiscard]] bool is_regular(std::size_t i) const { return states[i] == State::regular; }

    /// The recurrence's terms for the step to window i. They are 0 next to a gap.
    [[nodiscard]] double df(std::size_t i) const {
        return follows(i) ? (samples[i + length - 1] - samples[i - 1]) / 2 : 0;
    }
    [[nodiscard]] double dg(std::size_t i) const {
        return follows(i) ? samples[i + length - 1] - samples[i] - mean[i] - mean[i - 1] : 0;
    }

    /// After z-normalising, between regular windows, by the sum of squares.
    [[nodiscard]] double distance(std::size_t i, const Windows& other, std::size_t j) const;

    /// Whether their first samples already show that the distance exceeds `reach`.
    [[nodiscard]] bool is_plainly_beyond(std::size_t i, const Windows& other, std::size_t j, double reach) const;

    std::size_t length;
    std::vector<State> states;

    /// Times a power of two that brings the typical norm near 1. A gap repeats the sample before it.
    Padded<double> samples;
    Padded<double> mean;               ///< Less the window's first sample.
    std::vector<double> inverse_norm;  ///< 0 unless it is regular.

    /// A product keeps the rounding error of the loudest windows that its diagonal has passed. So it is evaluated
    /// directly at these: the first regular one after a gap, and any whose norm is under an eighth of the largest
    /// since.
    std::vector<std::uint32_t> restarts;

private:
    [[nodiscard]] bool follows(std::size_t i) const {
        return i > 0 && states[i] != State::gap && states[i - 1] != State::gap;
    }

    const cpu::SeriesKernels& kernels_ = cpu::simd_kernels(Precision::float64).series;
};

/// The rows that the recurrence may run from a direct product, for accuracy and at most `most`: a multiple of 128.
std::size_t rows_between_restarts(std::size_t window, std::size_t most);

/// Windows as the CPU's inner loops read them. It refers to them.
template <class T>
class CpuWindows {
public:
    explicit CpuWindows(const Windows& windows);
    CpuWindows(const CpuWindows&) = delete;
    CpuWindows& operator=(const CpuWindows&) = delete;
    ~CpuWindows() = default;

    [[nodiscard]] const cpu::WindowArrays* arrays() const { return &arrays_; }

private:
    Padded<T> df_, dg_, inverse_norm_;
    Padded<std::int32_t> next_restart_;
    cpu::WindowArrays arrays_;
};

}  // namespace orrery::series

#pragma once

#include <memory>

#include "compute/cpu/line_transform.hpp"
#include "compute/cpu/vectors.hpp"

namespace orrery::cpu {

/// The transform of a row whose consecutive samples fill `spread` lanes of each vector: along the vectors, then across
/// the lanes. With a spread of 1 each lane holds a row of its own. Nothing is normalised.
class RowTransform {
public:
    /// In `samples` and `modes`, of a place that is not used. It must hold zero.
    static constexpr std::size_t unused = SIZE_MAX;

    RowTransform(std::size_t points, std::size_t spread, Precision precision);
    static std::size_t widest_spread(std::size_t points, Precision precision);

    [[nodiscard]] std::size_t scratch_bytes() const { return along_.scratch_bytes(); }

    /// The vectors that the samples fill, and the places that a line needs, which its spectrum fills.
    [[nodiscard]] std::size_t length() const { return plan_->length; }
    [[nodiscard]] std::size_t places() const { return round_up(length(), granule()) * simd_->lanes; }

    /// What each place holds, before the transform and after it.
    [[nodiscard]] std::vector<std::size_t> samples() const;
    [[nodiscard]] std::vector<std::size_t> modes() const;

    void visit(Line line, Way way, const SpectrumVisitor& visitor, std::byte* scratch) const;
    void run(Line line, bool inverse, std::byte* scratch) const;

    /// Only with a spread of 1.
    void run(Line line, bool inverse, std::byte* scratch, Lookahead& ahead) const {
        along_.run(line, inverse, scratch, ahead);
    }

private:
    [[nodiscard]] std::size_t granule() const { return spread_ == 1 ? 1 : simd_->lanes; }

    const SimdKernels* simd_;
    std::size_t spread_;
    std::shared_ptr<const FftPlan> plan_;
    LineTransform along_;
    ComplexVectors twiddles_;
};

/// Transforms in float64 and in natural order, for what the host prepares and records.
class Fourier {
public:
    explicit Fourier(std::size_t points);

    /// v_m ← Σ_j v_j exp(∓2πi jm/N)
    void forward(std::span<std::complex<double>> values) const { run(values, false); }
    void inverse(std::span<std::complex<double>> values) const { run(values, true); }

private:
    void run(std::span<std::complex<double>> values, bool inverse) const;

    RowTransform row_;
    std::vector<std::size_t> samples_, modes_;
    ComplexVectors line_;
    AlignedMemory scratch_;
};

}  // namespace orrery::cpu

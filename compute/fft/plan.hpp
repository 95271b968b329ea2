#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <vector>

namespace orrery {

/// An FFT plan, the same on every backend: in place, forward by decimation in frequency and back by decimation in time.
/// The spectrum stays in digit-reversed order, which avoids all reordering; `mode_at` gives the natural order. Lengths
/// with a prime factor above 13 use Bluestein's algorithm.
struct FftPlan {
    struct Stage {
        std::size_t radix;
        std::size_t stride;    ///< Between the points of one butterfly. The last stage has 1, and no twiddles.
        std::size_t twiddles;  ///< Offset in `table` of [stride][radix - 1] factors.
    };

    explicit FftPlan(std::size_t points);

    /// Recent plans are cached, so that the runs of a study compute each only once. Thread-safe.
    static std::shared_ptr<const FftPlan> shared(std::size_t points);

    [[nodiscard]] bool uses_bluestein() const { return padded != length; }

    std::size_t length;
    std::size_t padded;                       ///< The length that the stages work on.
    std::vector<Stage> stages;                ///< In forward order.
    std::vector<std::complex<double>> table;  ///< Twiddles, then Bluestein's two tables.
    std::size_t chirp = 0;                    ///< Offset of exp(-iπ j²/length), for j < length.
    std::size_t kernel = 0;                   ///< Offset of the conjugate chirp's spectrum over `padded`.
    std::vector<std::size_t> mode_at;         ///< For each place in a transformed line, its mode from 0 to length - 1.
};

/// exp(-2πi k/n)
std::complex<double> root_of_unity(std::size_t k, std::size_t n);

/// Whether `length` has no prime factor above 13.
bool is_smooth(std::size_t length);

}  // namespace orrery

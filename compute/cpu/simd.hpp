#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/base/precision.hpp"
#include "compute/formula/op.hpp"

/// The CPU's inner loops. The files in `simd/` are compiled once for each instruction set, and one set is chosen at run
/// time. A "vector" is one SIMD register of reals; each lane belongs to another line of the grid.
namespace orrery::cpu {

struct BlockCall;
struct BasePointer;

/// One loop over a block of vectors; see `executor/block_call.hpp`.
using BlockKernel = void (*)(const BlockCall&, const BasePointer* bases, std::size_t vectors);

/// A line of complex vectors.
struct Line {
    std::byte *re, *im;
};

[[gnu::always_inline]] inline Line advanced(Line line, std::size_t bytes) {
    return {line.re + bytes, line.im + bytes};
}

/// Where each lane of each vector of a block is, for its random draws.
struct DrawSites {
    std::uint64_t seed, draw;
    std::uint32_t component;
    std::uint32_t point, point_per_vector, point_per_lane;
    std::uint32_t trajectory, trajectory_per_lane;
};

/// Cache lines that will be wanted soon. Transforms, which are bound by arithmetic, fetch them as they go.
struct Lookahead {
    /// The list must be readable this far past its end.
    static constexpr std::size_t slack = 16;

    const std::byte* const* next = nullptr;
    const std::byte* const* end = nullptr;
};

struct SimdKernels {
    const char* name;
    std::size_t vector_bytes, lanes;

    /// The interpreter's loop for an opcode.
    BlockKernel (*block_kernel)(Op);

    /// One stage of an FftPlan over `length` vectors, or its inverse. Of each `stride` neighbouring butterflies it
    /// does the first `width`.
    void (*fft_stage)(Line, std::size_t length, std::size_t radix, std::size_t stride, std::size_t width,
                      const void* twiddles, bool inverse, Lookahead&);

    /// The last stage, a product with `factors`, whose parts are reals and not vectors, and that stage's inverse.
    void (*filter_stage)(Line, std::size_t length, std::size_t radix, Line factors, Lookahead&);

    /// to_j = from_j · factors_j, with one complex factor for all lanes.
    void (*scale_line)(Line to, Line from, const void* factors, std::size_t length);

    /// Strides count bytes.
    void (*copy_vectors)(std::byte* to, std::size_t to_stride, const std::byte* from, std::size_t from_stride,
                         std::size_t count);

    /// The same for square tiles of `lanes` vectors, each transposed.
    void (*transpose_tiles)(std::byte* to, std::size_t to_stride, const std::byte* from, std::size_t from_stride,
                            std::size_t count);

    /// Lane k of `line` becomes the row `rows[k]`, whose vectors lie `stride` bytes apart, or if not `back` the
    /// reverse.
    void (*transpose_rows)(std::byte* line, std::byte* const* rows, std::size_t stride, std::size_t tiles, bool back);

    /// Transposes each tile, multiplies its first `spread` rows by twiddles and transforms across them; or the inverse.
    void (*cross_lanes)(Line, Line twiddles, std::size_t tiles, std::size_t spread, bool inverse);

    /// line_j ← line_j · factors_j, lane by lane.
    void (*multiply_line)(Line, Line factors, std::size_t length);

    /// The real quarters a, b, c, d become a + c, b + d and both parts of (a − c + i (b − d)) · twist; or the
    /// transpose. It does the first `count` vectors of each.
    void (*split_reals)(std::byte* values, Line twist, std::size_t quarter, std::size_t count, bool back);

    /// `product_rows` rows of `depth` reals, times a panel of that depth and two vectors' width. The product
    /// replaces `out`, or is added to it.
    void (*panel_product)(std::byte* out, const std::byte* in, std::size_t row_bytes, const std::byte* panel,
                          std::size_t depth, bool adds);
    static constexpr std::size_t product_rows = 12;

    /// `to` must have room for an even number of vectors.
    void (*normal_draws)(Line to, const DrawSites&, std::size_t vectors);

    /// All four reals of the counters (point + lane, trajectory, …), into four rows. Each must have room for an even
    /// number of vectors.
    void (*four_draws)(std::byte* const* rows, const DrawSites&, std::size_t vectors);

    /// Into one float64 for each lane.
    void (*add_up)(double* totals, const std::byte* values, std::size_t vectors);
    void (*raise_to_maximum)(double* maxima, const std::byte* values, std::size_t vectors);
};

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

/// The widest set that the processor has and `ORRERY_SIMD` allows.
InstructionSet instruction_set();

const SimdKernels& simd_kernels(Precision precision);

/// While it lives, this thread takes denormal numbers for zero. Gaussian tails are full of them, and they are slow.
class FlushDenormals {
public:
    FlushDenormals();
    ~FlushDenormals();
    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;

private:
    unsigned saved_;
};

}  // namespace orrery::cpu

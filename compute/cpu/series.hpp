#pragma once

#include <cstddef>
#include <cstdint>

/// The inner loops of joins between the windows of two series. `void` stands for the run's real type.
namespace orrery::cpu {

/// A series as the recurrence reads it. Each array may be read `margin` entries beyond either end.
struct WindowArrays {
    static constexpr std::ptrdiff_t margin = 512;

    const double* samples;
    const double* mean;  ///< Less the window's first sample.
    const void *df, *dg;
    const void* inverse_norm;          ///< NaN where a window takes no part.
    const std::int32_t* next_restart;  ///< The first window from this one on whose products are evaluated directly.
};

/// The cells (i, i + diagonal + d) for d below `strip_width`, from one row up to another.
struct Strip {
    const WindowArrays *rows, *columns;
    std::ptrdiff_t window, diagonal, first_row, end_row;
};

/// For each window of a run, the greatest correlation and the lowest index that has it. Indices are as wide as reals.
struct NearestArrays {
    void *correlation, *index;
    std::ptrdiff_t first;
};

/// A `covariance` holds a strip's `strip_width` products C(i, j) in its first row.
struct SeriesKernels {
    std::size_t strip_width;

    void (*start_strip)(const Strip&, void* covariance);
    void (*raise_nearest)(const Strip&, const void* covariance, const NearestArrays& rows,
                          const NearestArrays& columns);

    /// Each row's greatest C/s_j goes to `maxima`, `stride` reals apart, and the products of the end row to `next`.
    void (*strip_maxima)(const Strip&, const void* covariance, void* next, void* maxima, std::size_t stride);

    /// C/s_j in the end row; −∞ where a column takes no part.
    void (*strip_row)(const Strip&, const void* covariance, void* values);

    /// The greatest value, and its first place. `count` is a multiple of 16.
    double (*greatest)(const void* values, std::size_t count);
    std::size_t (*place_of_greatest)(const void* values, std::size_t count);

    /// Of x less its first sample: the mean, and the sum of squares about that.
    void (*window_moments)(const double* x, std::size_t length, double& mean, double& squares);

    /// Σ ((x − x₀ − mean) · scale − the same of y)²
    double (*squared_difference)(const double* x, double x_mean, double x_scale, const double* y, double y_mean,
                                 double y_scale, std::size_t length);
};

}  // namespace orrery::cpu

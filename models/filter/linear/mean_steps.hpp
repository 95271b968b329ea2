#pragma once

#include <cstddef>

namespace orrery::filter {

/// Steps of a linear filter's mean that share their matrices. These are rows of a `DenseMatrix`, with its padding,
/// except for the measurements and the NIS.
struct MeanSteps {
    std::size_t count, states, components, state_stride, component_stride;
    const double* f_transposed;  ///< Null if the state does not move.
    const double *h_transposed, *offset, *gain, *whitening;
    const double *mean_before, *measurements;
    double *means, *innovations, *whitened, *nis;
    double* scratch;  ///< A row of each length.
};

struct MeanKernels {
    void (*take_steps)(const MeanSteps& steps);

    /// to = from + row · matrix, where `row` has `depth` entries. `from` may be null.
    void (*add_row_product)(double* to, const double* from, const double* row, std::size_t depth, const double* matrix,
                            std::size_t stride);
};

/// The loops for this processor's instruction set.
const MeanKernels& mean_kernels();

}  // namespace orrery::filter

#pragma once

#include "compute/device/stream.hpp"
#include "compute/fft/plan.hpp"

namespace orrery {

/// The lines that a workgroup holds and transforms: in shared memory, or in a scratch buffer if they are too long.
struct LineTile {
    struct Request {
        std::size_t components, all_lines;
        bool is_contiguous;  ///< Along a line, in the field.
        Precision precision;
        std::size_t workgroup = 0;  ///< 0: the tuned size.
        std::size_t other_shared_bytes = 0;
        bool works_point_by_point = false;  ///< Between transforms. On an idle device each point then gets a thread.
    };

    LineTile(const FftPlan& plan, const Request& request, const Device& device);

    /// Adds `line_tile.kernel` and `line_transform.kernel`. Its `transform` does these of the plan's stages.
    void add_to(KernelSource& source, const FftPlan& plan, std::span<const FftPlan::Stage> stages) const;

    std::size_t components, lines, complexes, workgroup;
    std::size_t pitch;                              ///< The complex numbers in a row.
    std::size_t iterations_a_step, steps_a_launch;  ///< A step is a transform, or a pass over the tile.
    bool is_shared;
    std::size_t side_by_side;  ///< The lines that neighbouring threads share out among themselves.
};

/// What `transform` takes as `plan`.
Buffer upload_plan(const FftPlan& plan, Precision precision, Stream& stream);

}  // namespace orrery

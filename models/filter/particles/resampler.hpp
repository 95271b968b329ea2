#pragma once

#include "compute/base/polymorphic.hpp"
#include "compute/batch/column_buffer.hpp"
#include "models/filter/columns.hpp"

namespace orrery::filter {

/// The inputs of one resampling step.
struct ResamplingInput {
    const batch::ColumnBuffer &cloud, &notes;
    std::size_t weight, mass, flag;  ///< Column indices. A trajectory whose flag is 0 is not resampled.
    std::size_t trajectories;

    /// The uniform number for slot j is (word 0 + ½) / 2³² of the random counter of member j.
    batch::RngCounter rng;
};

class Resampler : public Polymorphic {
public:
    /// Chooses the ancestor of each particle. Returns false if it is known that no trajectory resamples.
    virtual bool choose(const ResamplingInput& input) = 0;

    virtual void copy(const batch::ColumnBuffer& to, const batch::ColumnBuffer& from, Field field) const = 0;
    [[nodiscard]] virtual std::vector<std::uint32_t> sources() const = 0;
};

std::unique_ptr<Resampler> make_cpu_resampler(const Setup& setup, const Target& target);
std::unique_ptr<Resampler> make_device_resampler(const Setup& setup, const Target& target);

}  // namespace orrery::filter

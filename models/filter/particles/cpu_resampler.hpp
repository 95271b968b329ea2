#pragma once

#include <span>

#include "compute/batch/column_buffer.hpp"
#include "models/filter/columns.hpp"

namespace orrery::filter {

/// The inputs of one resampling step.
struct ResamplingInput {
    const batch::ColumnBuffer &cloud, &notes;
    std::size_t weight, mass, flag;  ///< Column indices. If the flag is 0, the trajectory is not resampled.

    /// The uniform number for slot j is (word 0 + ½) / 2³² of the random counter of member j.
    batch::RngCounter rng;
};

/// For a cloud of one trajectory, as all are on the CPU.
class CpuResampler {
public:
    CpuResampler(const Setup& setup, const Target& target)
        : method_(setup.resampling), count_(setup.particles), seed_(target.seed), precision_(target.precision) {}

    /// The ancestor of each particle, until the next call; empty if the trajectory is not resampled.
    std::span<const std::uint32_t> choose(const ResamplingInput& input);

private:
    [[nodiscard]] double uniform(std::size_t slot) const;

    template <class T>
    void choose_systematically(const ResamplingInput& input);
    void choose_by_search(double mass);

    Resampling method_;
    std::size_t count_;
    std::uint64_t seed_;
    Precision precision_;
    batch::RngCounter lottery_;
    std::vector<double> shares_;
    std::vector<std::uint32_t> ancestors_, marks_;
};

}  // namespace orrery::filter

#pragma once

#include "compute/batch/column_buffer.hpp"
#include "models/filter/columns.hpp"

namespace orrery::filter {

/// Which particles each trajectory keeps.
struct Choice {
    const batch::ColumnBuffer &cloud, &notes;
    std::size_t weight, mass, flag;  ///< Columns. A trajectory whose flag is 0 keeps all its particles.
    std::size_t trajectories;

    /// The uniform draw of slot j is (word 0 + ½) / 2³² of the counter of member j.
    batch::RngCounter rng;
};

class Resampler {
public:
    Resampler() = default;
    virtual ~Resampler() = default;
    Resampler(const Resampler&) = delete;
    Resampler& operator=(const Resampler&) = delete;

    /// Finds for each item of the cloud the one that it becomes a copy of. Returns false if it knows that none changes.
    virtual bool choose(const Choice& choice) = 0;

    virtual void copy(const batch::ColumnBuffer& to, const batch::ColumnBuffer& from, Field field) const = 0;
    [[nodiscard]] virtual std::vector<std::uint32_t> sources() const = 0;
};

std::unique_ptr<Resampler> make_cpu_resampler(const Setup& setup, const Target& target);
std::unique_ptr<Resampler> make_device_resampler(const Setup& setup, const Target& target);

}  // namespace orrery::filter

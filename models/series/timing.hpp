#pragma once

#include "models/settings/setting.hpp"

namespace orrery::series {

/// When the samples of a series were taken: `steps` of them take `seconds`. As a ratio, round times stay round.
struct Timing {
    double start = 0, seconds = 1, steps = 1;
    bool is_date = false;  ///< `start` counts from 1970.

    [[nodiscard]] double step() const { return seconds / steps; }
    [[nodiscard]] double at(std::size_t sample) const { return start + static_cast<double>(sample) * seconds / steps; }
};

/// Evenly spaced samples, in the order of time.
struct Sampling {
    Setting::Data data;
    std::optional<Timing> timing;
    std::vector<std::string> notes, warnings;
};

/// Of the real column in `key`, by `times` and `sample_rate` among `keys`, or by what its file tells. A second series
/// is given the timing of the `first`: `times` are not its own, and it must have the same rate. Throws InputError.
Sampling sampled(const Setting& key, const Setting& keys, const Sampling* first);

}  // namespace orrery::series

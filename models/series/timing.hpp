#pragma once

#include "models/settings/setting.hpp"

namespace orrery::series {

/// A uniform time axis on which `steps` intervals last `seconds`. Keeping the ratio keeps round times exact.
struct Timing {
    double start = 0, seconds = 1, steps = 1;
    bool is_date = false;  ///< `start` is in seconds since 1970.

    [[nodiscard]] double step() const { return seconds / steps; }
    [[nodiscard]] double at(std::size_t sample) const { return start + static_cast<double>(sample) * seconds / steps; }
};

/// Evenly spaced samples, in time order.
struct Sampling {
    Setting::Data data;
    std::optional<Timing> timing;
    std::vector<std::string> notes, warnings;
};

/// Resolves the sampling of the column in `key` from the keys `times` and `sample_rate`, or from its file. A second
/// series gets the `first`: it ignores `times`, and must have the same rate. Throws InputError.
Sampling sampled(const Setting& key, const Setting& keys, const Sampling* first);

}  // namespace orrery::series

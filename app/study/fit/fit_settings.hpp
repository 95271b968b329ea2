#pragma once

#include "app/study/fit/comparison.hpp"

namespace orrery {

/// One `[[study.vary]]`.
struct FittedKey {
    /// See VariedKey for `earlier`. Throws InputError.
    FittedKey(const Project& project, const Setting& keys, std::vector<std::string>& earlier);

    std::string path, units;
    std::string start_key;  ///< The path of its `start`.
    Unknown unknown;
};

/// The settings of a fit's `[study]`.
struct FitSettings {
    std::vector<FittedKey> keys;
    Comparison comparison;

    /// The fit's own datasets, which come first in its result.
    [[nodiscard]] std::vector<Dataset> datasets() const;
};

/// `held`, followed by these values at their keys.
Value::Table changes_for(const std::vector<FittedKey>& keys, std::span<const double> values, Value::Table held = {});

Numbers starts_of(const std::vector<FittedKey>& keys);

}  // namespace orrery

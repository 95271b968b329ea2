#pragma once

#include "app/study/fit/comparison.hpp"

namespace orrery {

/// One `[[study.vary]]`.
struct FittedKey {
    /// `earlier` is as for VariedKey. Throws InputError.
    FittedKey(const Project& project, const Setting& keys, std::vector<std::string>& earlier);

    std::string path, units;
    std::string start_key;  ///< The path of its `start`.
    Unknown unknown;
};

/// What a fit's `[study]` says.
struct FitTerms {
    std::vector<FittedKey> keys;
    Comparison comparison;

    /// The fit's own, with which its result begins.
    [[nodiscard]] std::vector<Dataset> datasets() const;
};

/// These values at those keys, and `held` at the others.
Value::Table changes_for(const std::vector<FittedKey>& keys, std::span<const double> values, Value::Table held = {});

Numbers starts_of(const std::vector<FittedKey>& keys);

}  // namespace orrery

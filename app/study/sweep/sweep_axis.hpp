#pragma once

#include "app/study/varied_key.hpp"

namespace orrery {

/// One `[[study.axis]]`.
struct SweepAxis {
    /// See VariedKey for `earlier`. Throws InputError.
    SweepAxis(const Project& project, const Setting& keys, std::vector<std::string>& earlier);

    std::string path, units;
    std::vector<Value> values;
    std::vector<double> numbers;  ///< The values in SI, or their indices if they are not all numbers.
};

}  // namespace orrery

#pragma once

#include <map>
#include <string>
#include <vector>
#include "app/project/project.hpp"

namespace orrery {

/// Starts the points of a sweep from the final states of earlier ones.
class ContinuedStart {
public:
    /// `key` is `study.continue`. Throws InputError if the model's runs have no such state.
    ContinuedStart(const Project& project, const Setting& key);

    /// Those that every point must store.
    [[nodiscard]] std::vector<std::string> datasets() const;

    /// Adds to a point's `changes` what makes it start where a point with the `earlier` changes has ended, which gave
    /// these `results`. Returns the arrays that they then name.
    InMemoryArrays start_from(const Project& project, const Value::Table& earlier,
                              const std::map<std::string, Array>& results, Value::Table& changes) const;

private:
    Continuation from_;
};

}  // namespace orrery

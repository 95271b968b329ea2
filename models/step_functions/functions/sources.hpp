#pragma once

#include <mutex>

#include "models/step_functions/functions/generator.hpp"

namespace orrery::step_functions {

/// The sources in `functions` or `against`. Data are read at once. Formulas may be of any size, so they are evaluated
/// on first use.
class Sources {
public:
    /// Throws InputError.
    Sources(const Setting& list, const Parameters& parameters);

    /// Thread-safe. Throws InputError.
    [[nodiscard]] const Collection& collection() const;

    /// Each function's original id. Throws InputError.
    [[nodiscard]] std::vector<std::string> labels() const;

    std::size_t count = 0;
    double max_steps = 0;
    std::vector<std::string> warnings;

private:
    std::vector<std::function<std::string(std::int64_t id)>> label_in_source_;
    mutable std::mutex mutex_;
    mutable std::vector<std::variant<Collection, Generator>> parts_;
    mutable Collection collection_;
};

}  // namespace orrery::step_functions

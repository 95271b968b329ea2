#pragma once

#include "models/step_functions/functions/data_sources.hpp"

namespace orrery::step_functions {

/// Generates functions from a formula.
class Generator {
public:
    /// Each source needs its own random `stream`. Throws InputError.
    Generator(const Source& source, const Parameters& parameters, std::uint64_t stream);

    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] double max_steps() const { return static_cast<double>(count_) * static_cast<double>(max_points_); }

    /// Throws InputError where the formula is not finite.
    [[nodiscard]] Collection generate() const;

private:
    /// Appends the function's breakpoints, and the noise at each.
    void draw(std::size_t id, std::vector<double>& times, std::vector<double>& noise) const;

    std::size_t index_, count_, min_points_ = 0, max_points_ = 0;
    std::string name_;
    Place place_;
    Real formula_;
    double noise_, start_ = 0, end_ = 0;
    std::uint64_t seed_, stream_;
};

}  // namespace orrery::step_functions

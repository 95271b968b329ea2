#pragma once

#include "models/step_functions/functions/data_sources.hpp"

namespace orrery::step_functions {

/// A source that is a formula.
class Generator {
public:
    /// No two sources may have one `stream`. Throws InputError.
    Generator(const Source& source, const Parameters& parameters, std::uint64_t stream);

    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] double most_steps() const { return static_cast<double>(count_) * static_cast<double>(most_points_); }

    /// Throws InputError where the formula is not finite.
    [[nodiscard]] Collection generate() const;

private:
    /// Adds the function's breakpoints, and the noise at each.
    void draw(std::size_t id, std::vector<double>& times, std::vector<double>& noise) const;

    std::size_t index_, count_, least_points_ = 0, most_points_ = 0;
    std::string name_;
    Place place_;
    Real formula_;
    double noise_, start_ = 0, end_ = 0;
    std::uint64_t seed_, stream_;
};

}  // namespace orrery::step_functions

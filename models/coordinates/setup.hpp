#pragma once

#include "models/coordinates/systems.hpp"
#include "models/model.hpp"

namespace orrery::coordinates {

struct Setup {
    explicit Setup(Setting given);

    [[nodiscard]] std::span<const double> points() const { return keys["points"].reals(); }
    [[nodiscard]] std::span<const double> origins() const {
        return keys["origin"].given ? keys["origin"].reals() : std::span<const double>();
    }
    [[nodiscard]] bool origin_moves() const { return origins().size() > 3; }

    /// True if the host subtracts the origin from global points in float64, before they are rounded to float32.
    [[nodiscard]] bool takes_offsets(Precision precision) const {
        return precision == Precision::float32 && is_global(from) && !origins().empty();
    }
    [[nodiscard]] std::size_t columns_of(System system) const;

    Setting keys;
    Conventions conventions;
    System from;
    std::vector<System> to;
    std::size_t count = 0, columns = 0;
};

/// Rows of points minus their origins, in the points' own coordinate system.
std::vector<double> offsets_of(const Setup& setup, std::size_t first, std::size_t count);

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters);
std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

}  // namespace orrery::coordinates

#include "models/pulse/equation.hpp"
#include "models/pulse/physics/linear_terms.hpp"

namespace orrery::pulse {
namespace {

/// The largest |Im L| over the band, the components and both ends, in 1/m.
double fastest_phase(const Element& element, const Space& space) {
    const std::vector<LinearTerm> terms = phase_terms(element);
    std::vector<Real> coefficients;
    for (const LinearTerm& term : terms) coefficients.push_back(term.coefficient);
    const Profiles along_z(coefficients);
    double fastest = 0;
    for (std::size_t k = 0; k < space.components * space.grid.points; ++k) {
        const double omega = space.grid.omega(k % space.grid.points);
        if (!element.medium->is_live(omega)) continue;
        for (const double end : {0.0, 1.0}) {
            double rate = 0;
            for (std::size_t t = 0; t < terms.size(); ++t)
                rate += along_z(t, end) * terms[t].shape(k / space.grid.points, omega);
            fastest = std::max(fastest, std::abs(rate));
        }
    }
    return fastest;
}

/// With e = E/E₀ and |a|² = 1 for the intensity I₀ = ε₀cn_rE₀²/2, the term is i (ω/ω_r) √(n_r/n) F[c̄ P] ω_r/(ε₀cn_r
/// E₀).
void add_quadratic(const Element& element, const Space& space, Carrier& carrier) {
    const Medium& medium = *element.medium;
    carrier.quadratic.resize(space.plane.points());
    if (!medium.mixes()) return;
    const double index = medium.index(element.omega), area = Profiles(medium.area)(0, 0);
    for (std::size_t point = 0; point < space.plane.points(); ++point) {
        const double field =
            std::sqrt(2 * space.power * space.plane.density[point] / (area * epsilon0 * light_speed * index));
        carrier.quadratic[point] =
            2 * medium.crystal->d * field * element.omega / (light_speed * index) * element.length;
    }
    using enum Crystal::Interaction;
    const auto fraction = [&](Crystal::Interaction one) { return medium.crystal->interaction == one ? 0.25 : 0.0; };
    carrier.mixing = {fraction(eee), fraction(ooe), fraction(oee)};
}

/// The cube of Re(c a) holds (3/8) |a|² c a.
void add_cubic(const Medium& medium, const TimeGrid& grid, Equation& equation) {
    constexpr double cube = 8.0 / 3;
    equation.instant = {cube};
    equation.carrier->has_cube = !medium.gamma.is(0);
    const double f = medium.raman.fraction;
    if (f == 0) return;
    const auto [isotropic, anisotropic] = medium.raman.parts(grid);
    Numbers& response = equation.responses.emplace_back(grid.points);
    for (std::size_t mode = 0; mode < grid.points; ++mode)
        response[mode] = cube / as_real(grid.points) * (1 - f + 1.5 * f * (isotropic[mode] + anisotropic[mode]));
}

}  // namespace

void resolve_carrier(const Element& element, const Space& space, Equation& equation) {
    const Medium& medium = *element.medium;
    const TimeGrid& grid = space.grid;
    equation.before =
        tabulate(medium.crystal ? space.components : 1, 1, grid.points,
                 [&](std::size_t component, std::size_t, std::size_t mode) {
                     const double omega = grid.omega(mode);
                     if (!medium.is_live(omega)) return 0.0;
                     return medium.gas ? 1 : std::sqrt(medium.index(element.omega) / medium.index(omega, component));
                 });
    equation.gain =
        tabulate(equation.before.components, 1, grid.points, [&](std::size_t component, std::size_t, std::size_t mode) {
            return equation.before(component, 0, mode) * grid.omega(mode) /
                   (element.omega * as_real(grid.points) * space.plane.norm);
        });
    Carrier& carrier = equation.carrier.emplace();
    carrier.longest_step = 0.5 / (fastest_phase(element, space) * element.length);
    add_quadratic(element, space, carrier);
    add_cubic(medium, grid, equation);
}

}  // namespace orrery::pulse

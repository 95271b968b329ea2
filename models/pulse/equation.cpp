#include "models/pulse/equation.hpp"

#include "compute/cpu/elementwise.hpp"
#include "models/pulse/on_host.hpp"
#include "models/pulse/physics/linear_terms.hpp"

namespace orrery::pulse {
namespace {

constexpr double turn = 2 * pi;

/// A loss exponent large enough to remove a mode entirely.
constexpr double opaque = 1e3;

/// One table for the sum of the terms that are constant in z (if there are any, or `always`), then one for each other.
std::vector<Table> tables_of(const std::vector<LinearTerm>& terms, double factor, bool always, const Space& space,
                             std::vector<Real>& coefficients) {
    std::vector<Table> tables;
    const auto add = [&](const Real& coefficient, const auto& value) {
        coefficients.push_back(coefficient);
        tables.push_back(
            tabulate(space.components, 1, space.grid.points, [&](std::size_t component, std::size_t, std::size_t mode) {
                return factor * value(component, space.grid.omega(mode));
            }));
    };
    const auto is_constant = [](const LinearTerm& term) { return term.coefficient.constant().has_value(); };
    if (always || std::ranges::any_of(terms, is_constant)) {
        add(1, [&](std::size_t component, double omega) {
            double sum = 0;
            for (const LinearTerm& term : terms)
                sum += is_constant(term) ? term.coefficient->value * term.shape(component, omega) : 0;
            return sum;
        });
    }
    for (const LinearTerm& term : terms) {
        const double size = is_constant(term) ? 0 : Profiles(term.coefficient).largest(0);
        if (size > 0)
            add(term.coefficient / size,
                [&](std::size_t component, double omega) { return size * term.shape(component, omega); });
    }
    return tables;
}

/// k is 0 where ω ≤ 0.
TransversePart transverse_part(const Medium& medium, const Space& space, uint kind, double scale) {
    Table k =
        tabulate(space.components, 1, space.grid.points, [&](std::size_t component, std::size_t, std::size_t mode) {
            const double omega = space.grid.omega(mode);
            return std::max(omega, 0.0) * medium.index(omega, medium.crystal ? component : 0) / light_speed;
        });
    return {&space.plane, space.grid.points, kind, scale, std::move(k.values)};
}

/// A function of k and k_z alone.
Table over_directions(const Medium& medium, const Space& space, uint kind, double scale = 1) {
    return {.modes = space.grid.points, .transverse = transverse_part(medium, space, kind, scale)};
}

TransversePart diffraction_of(const Element& element, const Space& space) {
    const Plane& plane = space.plane;
    TransversePart part = transverse_part(
        *element.medium, space, plane.is_uppe ? across_uppe_phase : across_paraxial_phase, element.length / turn);
    if (!element.medium->crystal || plane.geometry != Geometry::cartesian) return part;
    for (std::size_t point = 0; point < plane.points(); ++point)
        part.kappa_along.push_back(plane.kappa_along(element.angle, point));
    for (std::size_t mode = 0; mode < space.grid.points; ++mode)
        part.shift.push_back(element.medium->crystal->walk_off(space.grid.omega(mode)) * part.scale);
    return part;
}

void add_responses(const Medium& medium, const Space& space, Equation& equation) {
    const double f = medium.raman.fraction, scale = 1 / as_real(space.grid.points);
    // Each filter is a G_a + b G_b, where G_a = (1 − f)/3 + f H_a and G_b = 2 (1 − f)/3 + f H_b.
    std::vector<std::pair<double, double>> shares{{1, 1}};
    equation.instant = {1};
    if (space.components == 2) {
        shares = {{1, 0.5}, {0, 0.5}};
        equation.instant = {2.0 / 3, 1.0 / 3, medium.is_coherent ? 1.0 / 3 : 1.0 / 6, medium.is_coherent ? 0 : 1.0 / 6};
        if (!medium.is_coherent) shares.emplace_back(0, 0.25);
    }
    if (f == 0) return;
    const auto [isotropic, anisotropic] = medium.raman.parts(space.grid);
    for (const auto& [a, b] : shares) {
        Numbers& response = equation.responses.emplace_back(space.grid.points);
        for (std::size_t mode = 0; mode < response.size(); ++mode)
            response[mode] = scale * ((1 - f) * (a + 2 * b) / 3 + f * (a * isotropic[mode] + b * anisotropic[mode]));
    }
}

void add_nonlinearity(const Element& element, const Space& space, double gamma, Equation& equation) {
    const Medium& medium = *element.medium;
    const Plane& plane = space.plane;
    const auto& area = medium.area_curve;
    const Table s = tabulate(1, 1, space.grid.points, [&](std::size_t, std::size_t, std::size_t mode) {
        const double omega = space.grid.omega(mode);
        if (omega <= 0) return 0.0;
        return area ? std::pow((*area)(wavelength_of(element.omega)) / (*area)(wavelength_of(omega)), 0.25) : 1;
    });
    if (area) equation.before = s;
    equation.gain = tabulate(1, 1, s.modes, [&](std::size_t, std::size_t, std::size_t mode) {
        return (1 + medium.shock_time * (space.grid.omega(mode) - element.omega)) * s(0, 0, mode) /
               (as_real(space.grid.points) * plane.norm);
    });
    for (std::size_t point = 0; point < plane.points(); ++point) {
        equation.strength.push_back(gamma * element.length * space.power * plane.density[point]);
        if (plane.absorber > 0)
            equation.absorber.push_back(-plane.absorption(point) * element.length / (2 * plane.norm));
    }
    if (plane.is_uppe) equation.weight = over_directions(medium, space, across_weight);
    if (medium.band) {
        resolve_carrier(element, space, equation);
    } else {
        add_responses(medium, space, equation);
    }
}

Equation medium_equation(const Element& element, const Space& space) {
    Equation equation{.element = &element};
    const double gamma = Profiles(element.medium->gamma).largest(0);
    std::vector<Real> functions{gamma > 0 ? element.medium->gamma / gamma : 0};
    equation.phases = tables_of(phase_terms(element), element.length / turn, true, space, functions);
    equation.losses = tables_of(loss_terms(element), element.length, false, space, functions);
    if (space.plane.exists()) equation.phases[0].transverse = diffraction_of(element, space);
    equation.varies = std::any_of(functions.begin() + 1, functions.end(), [](const Real& c) { return !c.constant(); });
    equation.profiles = Profiles(functions);
    equation.gamma = gamma;
    if (element.takes_steps) add_nonlinearity(element, space, gamma, equation);
    return equation;
}

double plain_phase(const Element& element, std::size_t component, double omega) {
    return element.thin.series(omega - element.omega) + (component == 0 ? 0.5 : -0.5) * element.thin.retardance;
}

Equation thin_element_equation(const Element& element, const Space& space) {
    const ThinElement& thin = element.thin;
    const std::vector<double> omegas = omegas_of(space.grid);
    const Table phase = mask_values(thin.phase, &space.plane, omegas),
                transmission = mask_values(thin.transmission, &space.plane, omegas);
    Equation equation{.domain = thin.varies_in_plane() ? Domain::point_spectra : Domain::modes,
                      .profiles = Profiles(std::vector<Real>{0, 1, 1})};
    equation.phases.push_back(tabulate(
        space.components, phase.points, phase.modes, [&](std::size_t component, std::size_t point, std::size_t mode) {
            const double turns = (phase(0, point, mode) + plain_phase(element, component, omegas[mode])) / turn;
            return turns - std::rint(turns);
        }));
    const double round_trip = thin.varies_in_plane() ? std::log(space.plane.norm) : 0;
    equation.losses.push_back(
        tabulate(space.components, transmission.points, phase.modes,
                 [&](std::size_t component, std::size_t point, std::size_t mode) {
                     return thin.polarises && component == 1
                                ? opaque
                                : std::min(round_trip - std::log(transmission(0, point, mode)) / 2, opaque);
                 }));
    return equation;
}

}  // namespace

std::vector<double> Space::sample_units() const {
    std::vector<double> units = plane.density;
    for (double& unit : units) unit = std::sqrt(power * unit);
    return units;
}

double TransversePart::operator()(std::size_t component, std::size_t point, std::size_t mode) const {
    const std::size_t index = component * modes + mode;
    return transverse_term(kind, k[index], plane->kappa2[point], scale) -
           (shift.empty() || component > 0 ? 0 : kappa_along[point] * shift[mode]);
}

std::vector<double> Equation::coefficients(double from, double to) const {
    std::vector<double> integrals;
    for (std::size_t term = 0; term < terms(); ++term)
        integrals.push_back(varies ? profiles.integral(1 + term, from, to) : to - from);
    return integrals;
}

Equation equation_of(const Element& element, const Space& space) {
    return element.medium ? medium_equation(element, space) : thin_element_equation(element, space);
}

Equation evanescent_cut(const Element& element, const Space& space) {
    return {.losses = {over_directions(*element.medium, space, across_evanescent_loss, opaque)},
            .profiles = Profiles(std::vector<Real>{0, 1})};
}

Equation band_cut(const Element& element, const Space& space) {
    return {.losses = {tabulate(1, 1, space.grid.points,
                                [&](std::size_t, std::size_t, std::size_t mode) {
                                    return element.medium->is_live(space.grid.omega(mode)) ? 0 : opaque;
                                })},
            .profiles = Profiles(std::vector<Real>{0, 1})};
}

std::vector<double> phases_through(const Element& element, std::size_t component, const std::vector<double>& omegas) {
    if (!element.medium) {
        std::vector<double> phases = mask_values(element.thin.phase, nullptr, omegas).values;
        for (std::size_t k = 0; k < omegas.size(); ++k) phases[k] += plain_phase(element, component, omegas[k]);
        return phases;
    }
    std::vector<double> phases(omegas.size());
    for (const LinearTerm& term : phase_terms(element)) {
        const double integral = element.length * Profiles(term.coefficient).integral(0, 0, 1);
        for (std::size_t k = 0; k < omegas.size(); ++k) phases[k] += integral * term.shape(component, omegas[k]);
    }
    return phases;
}

Table mask_values(const Mask& mask, const Plane* plane, const std::vector<double>& omegas) {
    Table table{1, plane != nullptr && mask.varies_in_plane ? plane->points() : 1, omegas.size()};
    constexpr std::size_t chunk = 1U << 15U;
    cpu::parallel_for(divide_up(table.values.size(), chunk), table.values.size(),
                      [&](std::size_t first, std::size_t end, std::size_t) {
                          for (first *= chunk; first < end * chunk; first += chunk) {
                              const std::size_t count = std::min(chunk, table.values.size() - first);
                              std::vector<std::vector<double>> leaves(4, std::vector<double>(count));
                              for (std::size_t k = 0; k < count; ++k) {
                                  const std::size_t point = (first + k) / table.modes;
                                  leaves[0][k] = wavelength_of(omegas[(first + k) % table.modes]);
                                  if (plane != nullptr)
                                      std::tie(leaves[1][k], leaves[2][k], leaves[3][k]) =
                                          std::tuple(plane->x[point], plane->y[point], plane->r[point]);
                              }
                              const std::vector<double> values =
                                  cpu::evaluate_elementwise(std::span(&mask.formula, 1), leaves, count)[0];
                              for (std::size_t k = 0; k < count; ++k) {
                                  if (omegas[(first + k) % table.modes] > 0)
                                      table.values[first + k] = mask.curve ? (*mask.curve)(leaves[0][k]) : values[k];
                              }
                          }
                      });
    return table;
}

std::vector<double> omegas_of(const TimeGrid& grid) {
    std::vector<double> omegas;
    for (std::size_t mode = 0; mode < grid.points; ++mode) omegas.push_back(grid.omega(mode));
    return omegas;
}

}  // namespace orrery::pulse

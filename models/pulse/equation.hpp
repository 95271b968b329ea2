#pragma once

#include <cstdint>

#include "compute/cpu/threads.hpp"
#include "models/pulse/physics/profiles.hpp"
#include "models/pulse/setup/setup.hpp"

namespace orrery::pulse {

/// The representation of a field: over (κ, Ω), over (x, Ω) or over (x, T).
enum class Domain : std::uint8_t { modes, point_spectra, samples };

/// The shape of a field, and its unit.
struct Space {
    TimeGrid grid;
    const Plane& plane;
    std::size_t components = 1;

    /// The power in W for which Σ|S|² = 1. It keeps float32 in range.
    double power = 1;

    [[nodiscard]] std::size_t samples() const { return components * plane.points() * grid.points; }
    [[nodiscard]] std::size_t index(std::size_t component, std::size_t point, std::size_t mode) const {
        return (component * plane.points() + point) * grid.points + mode;
    }

    /// For each point, the A of a sample of 1.
    [[nodiscard]] std::vector<double> sample_units() const;
};

/// The part of a table that depends on a beam's transverse modes. It would be as large as the field, so each engine
/// evaluates it where it needs it: `transverse_term` of `diffraction.kernel`, less `kappa_along` times `shift`.
struct TransversePart {
    [[nodiscard]] double operator()(std::size_t component, std::size_t point, std::size_t mode) const;

    const Plane* plane;
    std::size_t modes;
    unsigned kind;
    double scale;
    std::vector<double> k;                   ///< For each component and mode.
    std::vector<double> kappa_along, shift;  ///< The walk-off of component 0, by point and by mode; or empty.
};

/// Real values over components, points and modes. An extent of one component or one point is broadcast.
struct Table {
    std::size_t components = 1, points = 1, modes = 0;
    std::vector<double> values = std::vector<double>(components * points * modes);
    std::optional<TransversePart> transverse;  ///< Added to `values`.

    [[nodiscard]] double operator()(std::size_t component, std::size_t point, std::size_t mode) const {
        const double value =
            values[((components > 1 ? component : 0) * points + (points > 1 ? point : 0)) * modes + mode];
        return transverse ? value + (*transverse)(component, point, mode) : value;
    }
};

/// A field over the modes: the sum of `values` and of the products, either of which may be empty.
struct ModalField {
    /// A pulse with the same beam profile at all frequencies, which comes to a focus after the distance `focus`.
    struct Product {
        Numbers profile;   ///< For each point.
        Numbers spectrum;  ///< For each component and mode.
        double focus;
    };

    [[nodiscard]] Number at(const Space& space, std::size_t component, std::size_t point, std::size_t mode) const {
        Number sum = values.empty() ? 0 : values[space.index(component, point, mode)];
        for (const auto& [profile, spectrum, focus] : products) {
            Number value = profile[point] * spectrum[component * space.grid.points + mode];
            if (focus != 0 && space.grid.is_live(mode))
                value *=
                    std::polar(1.0, space.plane.kappa2[point] * light_speed * focus / (2 * space.grid.omega(mode)));
            sum += value;
        }
        return sum;
    }

    Numbers values;  ///< In the order of `Space::index`.
    std::vector<Product> products;
};

template <class Value>
Table tabulate(std::size_t components, std::size_t points, std::size_t modes, Value value) {
    Table table{components, points, modes};
    cpu::parallel_for(components * points, table.values.size(), [&](std::size_t first, std::size_t end, std::size_t) {
        for (std::size_t row = first; row < end; ++row) {
            for (std::size_t mode = 0; mode < modes; ++mode)
                table.values[row * modes + mode] = value(row / points, row % points, mode);
        }
    });
    return table;
}

/// What replaces Q where the carrier c is resolved. With the real field e = Re(c a) of each component,
///
///     g strength Q → c̄ [g strength e (`Equation::instant`[0] e², or e² through the one response) ± quadratic P]
///
/// where P_x = m₀ e_x² + m₁ e_y² + 2 m₂ e_x e_y and P_y = 2 m₁ e_x e_y + m₂ e_x², and the sign is that of the domain.
struct Carrier {
    std::vector<double> quadratic;   ///< For each point.
    std::array<double, 3> mixing{};  ///< m/4, as `carrier.kernel` takes it.
    bool has_cube = false;

    /// The largest step for `erk43`, whose error estimate cannot see a phase-mismatched wave.
    double longest_step = 1;
};

/// The equation that an engine integrates for one element, with z from 0 to 1:
///
///     ∂S/∂z = Σ c(z) (2πi phase − loss) S + weight · gain · F[i g(z) strength Q(F⁻¹[before S])] + F[absorber F⁻¹[S]]
///
/// The factors make up for transforms that are not normalised. An empty one is left out. `Nonlinearity` adds the
/// plasma, rotational Raman scattering and saturated gain, from `element`.
struct Equation {
    /// The limit on the number of phase and loss terms together.
    static constexpr std::size_t max_terms = 40;

    [[nodiscard]] std::size_t terms() const { return phases.size() + losses.size(); }

    /// ∫ c dz for each term.
    [[nodiscard]] std::vector<double> coefficients(double from, double to) const;

    [[nodiscard]] bool takes_steps() const { return !gain.values.empty(); }

    /// With `uppe` the terms of the absorber and of saturated gain have no weight, and so cross the plane on their own.
    [[nodiscard]] bool has_unweighted_terms() const {
        return !weight.values.empty() && (!absorber.empty() || element->medium->saturates());
    }

    const Element* element = nullptr;  ///< Null unless it is a medium.
    Domain domain = Domain::modes;     ///< Where the phases and losses apply.
    std::vector<Table> phases, losses;
    Profiles profiles{0};  ///< g, and then c for each phase and each loss.
    bool varies = false;   ///< Whether any c depends on z.

    double gamma = 0;                        ///< The largest |γ|; g = γ / `gamma`.
    Table before, gain;                      ///< The same for all points.
    std::vector<double> strength, absorber;  ///< For each point.
    Table weight;

    /// What each Stokes parameter is multiplied by, if there is no delayed response.
    std::array<double, 4> instant{};

    /// Otherwise the filters: of s0; then of s1 + i s2 with coherent coupling, or else of s1 and of s2 + i s3.
    std::vector<Numbers> responses;

    std::optional<Carrier> carrier;

    std::vector<bool> band_edge;  ///< The modes whose energy each step monitors. The driver sets them.
};

Equation equation_of(const Element& element, const Space& space);

/// Masks that remove the modes that are evanescent under `uppe`, and those outside the band.
Equation evanescent_cut(const Element& element, const Space& space);
Equation band_cut(const Element& element, const Space& space);

/// Converts the nonlinear term from its envelope form to its carrier-resolved form.
void resolve_carrier(const Element& element, const Space& space, Equation& equation);

/// The on-axis spectral phase of the whole element, without diffraction.
std::vector<double> phases_through(const Element& element, std::size_t component, const std::vector<double>& omegas);

/// A filter's transmission or phase over `omegas`, and over the points of `plane` if that is given and the mask varies
/// there. It is 0 where ω ≤ 0.
Table mask_values(const Mask& mask, const Plane* plane, const std::vector<double>& omegas);

/// The angular frequency of each mode.
std::vector<double> omegas_of(const TimeGrid& grid);

}  // namespace orrery::pulse

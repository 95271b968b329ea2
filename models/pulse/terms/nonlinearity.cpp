#include "models/pulse/terms/nonlinearity.hpp"

#include <algorithm>
#include <cmath>

#include "compute/cpu/row_transform.hpp"

namespace orrery::pulse {
namespace {

/// Gives each term its tables and its operations. The kernels of this folder have the formulas.
class TermBuilder {
public:
    TermBuilder(Nonlinearity& result, const Equation& equation, const Space& space)
        : n_(result), equation_(equation), space_(space) {}

    void add_raman() {
        const auto count = static_cast<uint>(equation_.responses.size());
        pointwise(Term::raman_source);
        n_.operations.push_back({Kind::filter, row_raman, count, static_cast<uint>(n_.spectra.size()),
                                 rows_from(row_raman, std::max(count - 1, 1U))});
        n_.spectra.insert(n_.spectra.end(), equation_.responses.begin(), equation_.responses.end());
    }

    /// The factor of the response is ω_r/(2ε₀²c²), and four times that for a field.
    void add_rotational_raman() {
        const Gas& gas = *medium_.gas;
        const std::size_t times = space_.grid.points;
        const double density = space_.plane.density[0], unit = set_along_z(z_rotational, gas.density / medium_.area);
        const double size = (equation_.carrier ? 4 : 1) * element_.omega * element_.length * space_.power * unit *
                            density * dt_ / (2 * squared(epsilon0 * light_speed) * as_real(times));
        set_at_point(point_rotational, 1 / density);
        const Rotation& rotation = *gas.rotation;
        const Real damping = space_.grid.window * rotation.damping(1) * (rotation.dephasing_time ? 1 : gas.density);
        const std::vector<double> undamped = rotation.undamped(dt_, times);
        Numbers twist, response;
        for (std::size_t j = 0; j < times; ++j) {
            const double t = as_real(j) / as_real(times), value = size * undamped[j];
            twist.push_back(std::polar(1.0, pi / 2 * t));
            response.push_back(damping.constant() ? value * std::exp(-damping->value * t) * twist[j]
                                                  : Number(value, t));
        }
        set_at_time(time_twist, std::move(twist));

        pointwise(Term::rotational_source);
        if (damping.constant()) {
            cpu::Fourier(times).forward(response);
            n_.operations.push_back({Kind::filter, row_rotational, 1, static_cast<uint>(n_.spectra.size())});
            n_.spectra.push_back(std::move(response));
        } else {
            function_of_z(z_damping) = damping;
            set_at_time(time_response, std::move(response));
            pointwise(Term::rotational_response);
            n_.operations.push_back({Kind::convolve, row_rotational});
        }
        pointwise(Term::rotational_raman);
    }

    /// drude = −e²/(2ε₀m_e c n_r (ν_c − iω)) and absorption = −U/2. For a field the first is twice as large, and both
    /// have the factor `before`.
    void add_plasma() {
        const Ionisation& ionisation = *medium_.ionisation;
        const RateLaw& law = ionisation.rate;
        const double neutrals = set_along_z(z_neutrals, ionisation.neutrals);
        set_at_point(point_plasma, law.scale * space_.power * set_along_z(z_concentration, 1 / medium_.area));
        n_.constants[constant_offset] = law.offset + std::log(dt_);
        n_.constants[constant_power] = law.power;
        n_.constants[constant_barrier] = law.barrier;
        n_.constants[constant_threshold] = law.least;
        const auto common = [&](std::size_t mode) {
            const double before = equation_.carrier ? equation_.before(0, 0, mode) : space_.grid.is_live(mode) ? 1 : 0;
            return -before * neutrals * element_.length / (2 * round_trip_);
        };
        const uint drude = add_spectrum([&](std::size_t mode) {
            const double own = space_.grid.omega(mode),
                         of_envelope = medium_.shock_time == 0 ? element_.omega : std::max(own, element_.omega / 10);
            return common(mode) * (equation_.carrier ? 2 : 1) * squared(electron_charge) /
                   (epsilon0 * electron_mass * light_speed * medium_.field_index(element_.omega)) /
                   Number(ionisation.collision_rate, equation_.carrier ? -own : -of_envelope);
        });
        const uint absorption =
            add_spectrum([&](std::size_t mode) { return common(mode) * ionisation.potential * law.scale / dt_; });

        pointwise(Term::ionisation_rate);
        n_.operations.push_back({Kind::integrate, row_dose});
        pointwise(Term::plasma);
        n_.outputs.push_back({row_current, drude});
        n_.outputs.push_back({row_loss, absorption});
    }

    void add_saturated_gain() {
        const Gain& gain = *medium_.gain;
        const Real saturation_energy = gain.saturation * (gain.is_fluence ? medium_.area : Real(1));
        function_of_z(z_gain) = gain.peak * element_.length;
        set_at_point(point_saturation, space_.power * dt_ * set_along_z(z_saturation, 1 / saturation_energy));
        n_.constants[constant_is_average] = gain.is_average ? 1 : 0;
        const auto root_of_line = [&](std::size_t mode) {
            return space_.grid.is_live(mode) ? std::sqrt(gain.line(space_.grid.omega(mode))) : 0;
        };
        const uint emission = add_spectrum([&](std::size_t mode) { return root_of_line(mode) / (2 * round_trip_); });

        n_.inputs.push_back({row_gain, add_spectrum(root_of_line)});
        pointwise(Term::saturating_power);
        n_.operations.push_back({gain.is_average ? Kind::sum : Kind::integrate, row_energy});
        pointwise(Term::saturated_gain);
        n_.outputs.push_back({row_gain, emission, equation_.has_unweighted_terms() ? row_unweighted : row_field});
    }

    /// The Kerr effect, and χ⁽²⁾. They replace the field in its rows, and so come last.
    void add_bound_electrons(const TimeGrid& grid) {
        function_of_z(z_kerr) = equation_.gamma > 0 ? medium_.gamma / equation_.gamma : 0;
        n_.at_point[point_kerr] = equation_.strength;
        std::ranges::copy(equation_.instant, &n_.constants[constant_kerr]);
        pointwise(equation_.carrier ? Term::field_polarisation : Term::kerr_and_raman);
        if (!equation_.carrier) return;
        n_.at_point[point_chi2] = equation_.carrier->quadratic;
        std::ranges::copy(equation_.carrier->mixing, &n_.constants[constant_chi2]);
        Numbers carrier;
        for (std::size_t sample = 0; sample < grid.points; ++sample) carrier.push_back(grid.carrier(sample));
        set_at_time(time_carrier, std::move(carrier));
    }

    [[nodiscard]] Profiles profiles() const { return Profiles(along_z_); }

private:
    using Kind = Nonlinearity::Operation::Kind;

    void pointwise(Term term) { n_.operations.push_back({.kind = Kind::pointwise, .term = term}); }

    Real& function_of_z(uint index) {
        along_z_.resize(std::max<std::size_t>(along_z_.size(), index + 1), 0);
        return along_z_[index];
    }

    /// As a share of its largest value, which it returns. That keeps float32 in range.
    double set_along_z(uint index, const Real& function) {
        const double largest = Profiles(function).most(0);
        function_of_z(index) = largest > 0 ? function / largest : 0;
        return largest;
    }

    /// To `factor` times the |A|² that a squared sample of 1 stands for.
    void set_at_point(uint index, double factor) {
        std::ranges::transform(space_.plane.density, n_.at_point[index].begin(),
                               [&](double density) { return factor * density; });
    }

    void set_at_time(uint index, Numbers values) {
        n_.at_time.resize(std::max<std::size_t>(n_.at_time.size(), index + 1), Numbers(values.size()));
        n_.at_time[index] = std::move(values);
    }

    template <class Value>
    uint add_spectrum(Value value) {
        Numbers& factors = n_.spectra.emplace_back();
        for (std::size_t mode = 0; mode < space_.grid.points; ++mode) factors.emplace_back(value(mode));
        return static_cast<uint>(n_.spectra.size() - 1);
    }

    Nonlinearity& n_;
    const Equation& equation_;
    const Space& space_;
    const Element& element_ = *equation_.element;
    const Medium& medium_ = *element_.medium;
    double dt_ = space_.grid.step();
    double round_trip_ = as_real(space_.grid.points) * space_.plane.norm;  ///< What F F⁻¹ multiplies by.
    std::vector<Real> along_z_;
};

}  // namespace

RowSet work_rows(const Medium& medium, const Space& space) {
    const auto components = static_cast<uint>(space.components);
    RowSet rows = rows_from(row_field, components);
    if (space.plane.absorber > 0 || (space.plane.is_uppe && medium.saturates()))
        rows |= rows_from(row_unweighted, components);
    if (medium.raman.fraction > 0) rows |= rows_from(row_raman, components == 1 || medium.is_coherent ? components : 3);
    if (medium.rotates()) rows |= rotational_rows | (medium.gas->density.constant() ? 0 : response_rows);
    if (medium.ionisation) rows |= dose_rows | rows_from(row_current, components) | rows_from(row_loss, components);
    if (medium.saturates()) rows |= energy_rows | rows_from(row_gain, components);
    return rows;
}

Nonlinearity::Nonlinearity(const Equation& equation, const Space& space, const TimeGrid& grid)
    : rows(work_rows(*equation.element->medium, space)) {
    const Medium& medium = *equation.element->medium;
    at_point.fill(std::vector<double>(space.plane.points()));
    if (!equation.absorber.empty()) at_point[point_absorber] = equation.absorber;

    TermBuilder terms(*this, equation, space);
    if (!equation.responses.empty()) terms.add_raman();
    if (medium.rotates()) terms.add_rotational_raman();
    if (medium.saturates()) terms.add_saturated_gain();
    if (medium.ionisation) terms.add_plasma();
    terms.add_bound_electrons(grid);
    if (medium.rotates()) operations.push_back({Operation::Kind::add_to_field, row_rotational});
    along_z = terms.profiles();
}

}  // namespace orrery::pulse

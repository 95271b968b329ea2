#pragma once

#include <algorithm>
#include <optional>

#include "models/model.hpp"
#include "models/pulse/materials/crystal.hpp"
#include "models/pulse/physics/band.hpp"
#include "models/pulse/physics/gain.hpp"
#include "models/pulse/physics/ionisation.hpp"
#include "models/pulse/physics/plane.hpp"
#include "models/pulse/physics/raman.hpp"

namespace orrery::pulse {

/// phase + delay x + gdd x²/2 + tod x³/6 + fod x⁴/24
struct SpectralPhase {
    SpectralPhase() = default;
    SpectralPhase(const Setting& keys, double phase);

    [[nodiscard]] double operator()(double x) const;

    std::array<double, 5> derivatives{};
};

/// One `[[setup.pulse]]`.
struct Source {
    enum class Form : std::uint8_t { sech, gaussian, cw, formula, field, spectrum };

    Place place;
    Form shape = Form::cw;
    double omega = 0, t0 = 0, chirp = 0;
    std::optional<double> peak_power, energy;
    SpectralPhase phase;
    Complex formula;  ///< A function of t, which is input leaf 0.
    std::optional<Curve> data;
    double background = 0;
    std::array<Number, 2> jones{1, 0};
    double energy_noise = 0;
    Complex beam = 1;  ///< A function of `plane_variables(0)`.
    double focus = 0;
};

struct StepperSettings {
    bool is_adaptive = true;
    double step = 0;  ///< The fixed step, or the largest adaptive one.
    double tolerance = 0;
    std::string key;  ///< The project key of the tolerance, or of the fixed step.
};

/// The physics of an element that has a length. Each Real is a function of `progress()` along it.
struct Medium {
    std::optional<Material> material;
    std::optional<Dispersion> dispersion;  ///< Absent if `betas` are given. For a gas, without the gas's own part.
    std::string dispersion_key;            ///< The element's key that `dispersion` comes from.
    std::vector<Real> betas;
    Real loss, birefringence, group_birefringence;
    std::optional<Curve> loss_curve, area_curve;
    Real gamma, n2;  ///< n₂ is 0 where only γ is known. On a transverse grid γ multiplies the intensity.
    Real area;       ///< 0 if none is known, and 1 on a transverse grid.
    Raman raman;
    double shock_time = 0;
    bool is_coherent = true, is_guided = false;
    StepperSettings stepper;

    std::optional<Band> band;  ///< Present if the element resolves the carrier.
    std::optional<Crystal> crystal;
    std::optional<Gas> gas;
    std::optional<Ionisation> ionisation;
    std::optional<Ionisation> negligible_ionisation;  ///< Left out of the run, and kept to check that it stays small.
    std::optional<Gain> gain;

    /// Refractive index. For a crystal, that of its reference wave unless a component is given.
    [[nodiscard]] double index(double omega) const { return material ? material->index(omega) : 1; }
    [[nodiscard]] double index(double omega, std::size_t component) const {
        return crystal ? crystal->waves[component].index(omega) : index(omega);
    }

    /// Refractive index used to convert field to intensity. It is 1 in a gas.
    [[nodiscard]] double field_index(double omega) const { return gas ? 1 : index(omega); }

    [[nodiscard]] bool is_live(double omega) const { return band ? band->holds(omega) : omega > 0; }
    [[nodiscard]] bool is_air() const { return !gas && material && material->dispersion.name == "air"; }
    [[nodiscard]] bool mixes() const { return crystal && crystal->d != 0; }
    [[nodiscard]] bool rotates() const { return gas && gas->rotation; }
    [[nodiscard]] bool saturates() const { return gain && gain->saturates(); }
    [[nodiscard]] bool is_nonlinear() const {
        return !gamma.is(0) || mixes() || ionisation || rotates() || saturates();
    }
    [[nodiscard]] bool is_lossless() const {
        return loss.is(0) && !loss_curve && !ionisation && !gain && !(gas && gas->bore && gas->bore->is_lossy);
    }
};

/// A filter's transmission or phase: a curve, or a formula of the wavelength (input leaf 0) and `plane_variables(1)`.
struct Mask {
    Real formula;
    std::optional<Curve> curve;
    Place place;
    bool varies_in_plane = false;
};

/// A filter or a lens.
struct ThinElement {
    Mask transmission{1}, phase;
    SpectralPhase series;
    double retardance = 0;
    bool polarises = false;

    [[nodiscard]] bool varies_in_plane() const { return transmission.varies_in_plane || phase.varies_in_plane; }
};

/// One `[[setup.element]]`: a medium, or else a thin element.
struct Element {
    std::string label;  ///< As in "element 0 (fibre, smf)".
    Place place;
    double start = 0, length = 0;
    std::size_t first_row = 0, rows = 1;
    double omega = 0, angle = 0;
    bool takes_steps = false;
    std::optional<Medium> medium;
    ThinElement thin;

    /// The position along the chain at the given fraction of this element's length.
    [[nodiscard]] double z(double fraction) const { return start + fraction * length; }

    /// For messages: the label and a position along the chain, as in "element 0 (fibre), z = 1.2 m".
    [[nodiscard]] std::string label_at(double position) const;
};

/// The `[setup]` of a project, checked.
struct Setup {
    Setup(const Setting& keys, const Parameters& given);

    [[nodiscard]] std::size_t rows() const { return chain.back().first_row + chain.back().rows; }
    [[nodiscard]] bool has_cw() const { return std::ranges::count(sources, Source::Form::cw, &Source::shape) > 0; }

    /// Whether some medium has this optional part.
    template <class Part>
    [[nodiscard]] bool has(std::optional<Part> Medium::* part) const {
        return std::ranges::any_of(chain,
                                   [&](const Element& element) { return element.medium && (*element.medium).*part; });
    }

    std::optional<std::size_t> points;  ///< The planner chooses these two if they are not given.
    std::optional<double> window;
    double centre = 0;
    Transverse transverse;
    std::size_t components = 1, shots = 1;
    bool has_noise = false;
    bool accepts_step_errors = false;  ///< `compute.accept` includes `step`.
    std::vector<Source> sources;
    std::vector<Element> chain;
    std::vector<std::string> notes;
    Place grid_place;
};

/// Reads the next element of `setup`, and may add to its notes.
Element read_element(const Setting& keys, const Setting& stepper, const Scope& parameters, Setup& setup);

/// Reads the medium of an element that has a length, and sets the element's fields that depend on it.
void read_medium(const Setting& keys, const Setting& stepper, const Scope& parameters, Setup& setup, Element& element);

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

}  // namespace orrery::pulse

#include "models/pulse/setup/element_keys.hpp"
#include "models/pulse/setup/setup.hpp"

namespace orrery::pulse {
namespace {

WantedColumns columns_of_pulse(const Setting& pulse, const Scope& /*parameters*/) {
    if (pulse["shape"].text() == "field") return {{{column_named("time", "s"), {}, {}}}};
    const WantedColumn wavelength = column_named("wavelength", "m");
    return {{{wavelength, {}, {.name = "phase", .unit = "rad"}}, {wavelength, {}, {.unit = "rad"}}, {wavelength, {}}}};
}

using enum Key::Type;

// clang-format off
Key pulse_key() {
    const auto of = [](std::vector<std::string> shapes) { return Key::Condition{"shape", std::move(shapes)}; };
    const Key::Condition bell = of({"sech", "gaussian"});
    std::vector<Key> keys{
        {.name = "shape", .label = "Shape", .type = choice, .help = "sech(T/T₀), exp(−T²/2T₀²), continuous wave, a formula, a sampled field or a measured spectrum.",
         .required = true, .choices = {"sech", "gaussian", "cw", "formula", "field", "spectrum"}},
        {.name = "wavelength", .label = "Wavelength", .help = "Carrier wavelength in vacuum.", .required = true, .unit = "m", .positive = true},
        {.name = "fwhm", .label = "FWHM", .help = "Full width at half maximum of the power. Give this or `t0`.", .unit = "s", .positive = true, .only_when = bell},
        {.name = "t0", .label = "T₀", .help = "The width parameter T₀ in the shape's formula.", .advanced = true, .unit = "s", .positive = true, .only_when = bell},
        {.name = "formula", .label = "Formula", .type = formula, .help = "The complex envelope, in √W.", .variables = "t", .only_when = of({"formula"})},
        {.name = "data", .label = "Data", .type = data, .help = "`field`: columns T, Re A, Im A. `spectrum`: wavelength, power per wavelength, and optionally phase.",
         .columns_from = columns_of_pulse, .only_when = of({"field", "spectrum"})},
        {.name = "background", .label = "Background", .help = "Subtracted from the measured spectrum.", .fallback = {0L}, .only_when = of({"spectrum"})},
        {.name = "peak_power", .label = "Peak power", .help = "Peak power before the spectral phase is applied. Give this or `energy`.", .unit = "W", .positive = true},
        {.name = "energy", .label = "Energy", .help = "Pulse energy within the time window.", .unit = "J", .positive = true},
        {.name = "waist", .label = "Waist", .form = Key::Form::one_or_list, .help = "On a transverse grid: the 1/e² radius of the intensity, or one each for x and y.",
         .advanced = true, .unit = "m", .positive = true},
        {.name = "beam", .label = "Beam", .type = formula, .help = "Complex beam profile, instead of `waist`. Its scale does not matter.", .advanced = true, .variables = "r x y"},
        {.name = "focus", .label = "Focus", .help = "Distance in vacuum to the plane where the beam has the given waist or profile.", .advanced = true, .fallback = {0L}, .unit = "m"},
        {.name = "polarisation", .label = "Polarisation", .type = choice, .help = "With this key on any pulse, the field has two components.",
         .when_absent = "scalar", .choices = {"x", "y", "circular"}, .members = {
            {.name = "angle", .label = "Angle", .help = "Angle of the major axis, from x towards y.", .fallback = {0L}, .unit = "rad"},
            {.name = "ellipticity", .label = "Ellipticity", .help = "The arctangent of minor over major axis: 45° is circular.", .fallback = {0L}, .unit = "rad"}}},
        {.name = "noise", .label = "Photon noise", .type = boolean, .help = "Adds one photon of random phase to every mode of the input.", .fallback = {false}},
        {.name = "energy_noise", .label = "Energy noise", .help = "Relative r.m.s. fluctuation of this pulse's energy from shot to shot.", .advanced = true, .fallback = {0L}, .least = 0},
        {.name = "chirp", .label = "Chirp", .help = "C in exp(−iCT²/2T₀²); positive puts red first.", .advanced = true, .fallback = {0L}, .only_when = bell},
        {.name = "phase", .label = "Phase", .help = "A constant phase.", .advanced = true, .fallback = {0L}, .unit = "rad"}};
    add_spectral_phase(keys, {}, true);
    return {.name = "pulse", .label = "Pulses", .type = table, .form = Key::Form::list, .help = "The input pulses. Their fields are added.", .required = true,
            .members = keys, .summary = {"shape", "wavelength"},
            .new_item = R"({ shape = "sech", wavelength = "1550 nm", fwhm = "100 fs", peak_power = "1 kW" })"};
}

Key transverse_key() {
    return {.name = "transverse", .label = "Transverse grid", .type = table, .help = "Resolves the beam profile. |A|² is then an intensity.", .optional = true, .members = {
        {.name = "geometry", .label = "Geometry", .type = choice, .help = "`radial` assumes cylindrical symmetry.", .choices = {"radial", "cartesian"}},
        {.name = "points", .label = "Points", .type = integer, .form = Key::Form::one_or_list, .help = "Number of radial points; or an even number for both x and y, or one for each.", .least = 8, .most = 1e6},
        {.name = "radius", .label = "Radius", .help = "Radius of the grid. Its boundary reflects.", .unit = "m", .positive = true, .only_when = {"geometry", {"radial"}}},
        {.name = "width", .label = "Width", .form = Key::Form::one_or_list, .help = "Width of the periodic grid, or one each for x and y.", .unit = "m", .positive = true, .only_when = {"geometry", {"cartesian"}}},
        {.name = "coupling", .label = "Coupling", .type = choice, .help = "`envelope` is paraxial, and `uppe` is not.", .when_absent = "envelope; uppe for a tight `waist`", .choices = {"envelope", "uppe"}},
        {.name = "absorber", .label = "Absorber", .help = "Power absorption coefficient at the edge of the grid.", .fallback = {0L}, .unit = "1/m", .least = 0},
        {.name = "absorber_width", .label = "Absorber width", .help = "The fraction of the radius, or of half the width, that absorbs.", .fallback = {0.2}, .most = 1, .positive = true},
        {.name = "save_all", .label = "Keep all fields", .type = boolean, .help = "Store `beam_field` for every row, not only the last.", .fallback = {false}}},
        .new_item = R"({ geometry = "radial", points = 64, radius = "2 mm" })"};
}

std::vector<Key> setup_keys() {
    return {
        pulse_key(),
        element_key(),
        {.name = "grid", .label = "Time grid", .type = table, .help = "Values that you omit are planned: Orrery chooses them.", .members = {
            {.name = "points", .label = "Points", .type = integer, .help = "An even number of at least 16, or 1 for a continuous wave.", .when_absent = "planned", .least = 1, .most = 1e9},
            {.name = "window", .label = "Window", .help = "Length of the periodic time window.", .when_absent = "planned", .unit = "s", .positive = true},
            {.name = "wavelength", .label = "Centre", .help = "Wavelength at the centre of the frequency axis.", .when_absent = "the first pulse's", .default_here = default_from({"pulse", "0", "wavelength"}, {.when_absent = "the first pulse's"}), .unit = "m", .positive = true}}},
        transverse_key(),
        stepper_key(false),
        {.name = "coherence", .label = "Coherence", .type = table, .help = "Shots with independent noise.", .optional = true, .members = {
            {.name = "trials", .label = "Trials", .type = integer, .help = "Number of shots. The first equals a run without trials.", .least = 2, .most = 1e8}}, .new_item = "{ trials = 20 }"}};
}

std::vector<ResultHelp> results() {
    return {
        {"time frequency wavelength", "(N)", "The axes. The frequency is absolute and ascending; the wavelength is NaN where the frequency is not positive."},
        {"z element", "(S)", "Each row's distance along the chain, and its element; −1 for the input."},
        {"field", "(S, P, N)", "The envelope A in √W; on a transverse grid, its on-axis value, in √W/m."},
        {"spectrum", "(S, P, N)", "|Ã|² in J/Hz."},
        {"exit_spectrum", "(N)", "The output spectrum per unit wavelength, summed over polarisations."},
        {"energy photons peak_power fwhm", "(S)", "Summed over polarisations. Peak and width are interpolated between the samples. The width is NaN if the power at an end of the window is over half the peak."},
        {"b_integral", "(S)", "Nonlinear phase at the peak, accumulated from the start of the chain."},
        {"steps", "(elements, 2)", "Accepted and rejected steps of shot 0."},
        {"dispersion dispersion_wavelength", "(elements, K), (K)", "D at each element's entrance."},
        {"figures", "(elements, 6)", "D at the reference wavelength, the nearest zero of D, and for the input: L_D, L_NL, the soliton order and the fission length."},
        {"band", "(elements, 2)", "If any element resolves the carrier: the range of wavelengths that it propagates."},
        {"crystal_theta poling_period", "(elements)", "If there is a crystal: its angle, and its period. NaN where there is none."},
        {"electron_density", "(S) or (S, plane)", "If any element ionises: the density after the pulse, in 1/m³. 0 in the rows of other elements."},
        {"coherence mean_spectrum", "(P, N)", "With trials, at the exit: |g₁₂|, and the mean over the shots."},
        {"mean_coherence", "scalar", "|g₁₂| weighted by the mean spectrum."},
        {"trial_field", "(M, P, N)", "Every shot at the exit."},
        {"r x y", "(points)", "The axes of a transverse grid. The datasets below need such a grid."},
        {"power", "(S, P, N)", "Integrated over the transverse plane."},
        {"fluence", "(S, plane)", "In J/m²."},
        {"beam_centre beam_radius", "(S, 2)", "The mean, and twice the standard deviation, of the fluence along x and y."},
        {"peak_intensity", "(S)", "Maximum over all grid points and the axis."},
        {"beam_field", "(1 or S, P, plane, N)", "The whole field in the last row, or with `save_all` in each."},
    };
}
// clang-format on

std::vector<Starter> starters(std::size_t /*rows*/) {
    return {{"Propagate it as a measured spectrum",
             {"pulse.0.data"},
             R"(pulse = [{ shape = "spectrum", wavelength = "800 nm", energy = "1 nJ" }]
element = [{ kind = "gap", length = "10 cm" }])"}};
}

}  // namespace

Model declare_model() {
    return {.name = "pulse",
            .summary = "Optical pulses and beams through fibres, plates, crystals, gases and amplifiers",
            .field = "Optical pulses",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = setup_keys()},
            .results = results(),
            .headlines = {{"fwhm", "Width (FWHM)", "last(fwhm, z)"},
                          {"energy", "Energy", "last(energy, z)"},
                          {"peak_power", "Peak power", "last(peak_power, z)"},
                          {"b_integral", "B integral", "last(b_integral, z)"},
                          {"beam_radius", "Beam radius", "last(beam_radius, z)"},
                          {"mean_coherence", "Mean coherence", "mean_coherence"}},
            .step_arguments = {{"rows", "How many of the stored rows to advance by; 1 by default"}},
            .has_state = true,
            .axes = {.periodic = {"time", "frequency", "x", "y"}, .other_scales = {{"wavelength", "frequency"}}},
            .gpu_min_size = 8192,
            .size_unit = "samples",
            .folder = "models/pulse/",
            .prepare = make_problem,
            .present = present,
            .starters = starters};
}

}  // namespace orrery::pulse

#include <fmt/format.h>

#include "models/pulse/setup.hpp"

namespace orrery::pulse {
namespace {

using enum Key::Type;
constexpr Key::Form list = Key::Form::list, one_or_list = Key::Form::one_or_list;

// clang-format off
void add_spectral_phase(std::vector<Key>& keys, const Key::Condition& condition, bool advanced) {
    for (const auto& [name, label, unit, help] : std::initializer_list<std::array<const char*, 4>>{
             {"delay", "Delay", "s", "Group delay; positive is later."}, {"gdd", "GDD", "s^2", "Group-delay dispersion; positive puts red first."},
             {"tod", "TOD", "s^3", "Third-order spectral phase."}, {"fod", "FOD", "s^4", "Fourth-order spectral phase."}})
        keys.push_back({.name = name, .label = label, .help = help, .advanced = advanced || name != std::string_view("gdd"), .fallback = {0L}, .unit = unit, .only_when = condition});
}

Key pulse_key() {
    const auto of = [](std::vector<std::string> shapes) { return Key::Condition{"shape", std::move(shapes)}; };
    const Key::Condition bell = of({"sech", "gaussian"});
    std::vector<Key> keys{
        {.name = "shape", .label = "Shape", .type = choice, .help = "sech(T/T₀), exp(−T²/2T₀²), continuous light, a formula, a sampled field or a measured spectrum.",
         .required = true, .choices = {"sech", "gaussian", "cw", "formula", "field", "spectrum"}},
        {.name = "wavelength", .label = "Wavelength", .help = "Of the carrier, in vacuum.", .required = true, .unit = "m", .positive = true},
        {.name = "fwhm", .label = "FWHM", .help = "The full width of the power at half its peak. Give this or `t0`.", .unit = "s", .positive = true, .only_when = bell},
        {.name = "t0", .label = "T₀", .help = "The shape's own time.", .advanced = true, .unit = "s", .positive = true, .only_when = bell},
        {.name = "formula", .label = "Formula", .type = formula, .help = "The complex envelope, in √W.", .variables = "t", .only_when = of({"formula"})},
        {.name = "data", .label = "Data", .type = data, .help = "`field`: columns T, Re A, Im A. `spectrum`: wavelength, power per wavelength, and perhaps the phase.",
         .only_when = of({"field", "spectrum"})},
        {.name = "background", .label = "Background", .help = "Taken off the measured spectrum.", .fallback = {0L}, .only_when = of({"spectrum"})},
        {.name = "peak_power", .label = "Peak power", .help = "Before the spectral phase. Give this or `energy`.", .unit = "W", .positive = true},
        {.name = "energy", .label = "Energy", .help = "Within the window.", .unit = "J", .positive = true},
        {.name = "waist", .label = "Waist", .form = one_or_list, .help = "On a transverse grid: the 1/e² radius of the intensity, or those along x and y.",
         .advanced = true, .unit = "m", .positive = true},
        {.name = "beam", .label = "Beam", .type = formula, .help = "In place of `waist`: the complex profile, at any scale.", .advanced = true, .variables = "r x y"},
        {.name = "focus", .label = "Focus", .help = "How far downstream, in vacuum, the beam has that profile.", .advanced = true, .fallback = {0L}, .unit = "m"},
        {.name = "polarisation", .label = "Polarisation", .type = choice, .help = "With this key on any pulse, the field has two components.",
         .when_absent = "scalar", .choices = {"x", "y", "circular"}, .members = {
            {.name = "angle", .label = "Angle", .help = "Of the major axis, from x towards y.", .fallback = {0L}, .unit = "rad"},
            {.name = "ellipticity", .label = "Ellipticity", .help = "The arctangent of minor over major axis: 45° is circular.", .fallback = {0L}, .unit = "rad"}}},
        {.name = "noise", .label = "Quantum noise", .type = boolean, .help = "Adds one photon of random phase to every mode, once.", .fallback = {false}},
        {.name = "energy_noise", .label = "Energy noise", .help = "The relative r.m.s. of this pulse's energy from shot to shot.", .advanced = true, .fallback = {0L}, .least = 0},
        {.name = "chirp", .label = "Chirp", .help = "C in exp(−iCT²/2T₀²); positive puts red first.", .advanced = true, .fallback = {0L}, .only_when = bell},
        {.name = "phase", .label = "Phase", .help = "A constant phase.", .advanced = true, .fallback = {0L}, .unit = "rad"}};
    add_spectral_phase(keys, {}, true);
    return {.name = "pulse", .label = "Pulses", .type = table, .form = list, .help = "The input. The fields of several add.", .required = true,
            .members = keys, .summary = {"shape", "wavelength"},
            .new_item = R"({ shape = "sech", wavelength = "1550 nm", fwhm = "100 fs", peak_power = "1 kW" })"};
}

Key stepper_key(bool overrides) {
    Key key{.name = "stepper", .label = "Stepper", .type = table, .help = overrides ? "Overrides keys of [setup.stepper]." : "How elements are stepped through.",
            .advanced = overrides, .members = {
        {.name = "method", .label = "Method", .type = choice, .help = "`erk43` chooses its steps; `rk4ip` takes equal ones.", .fallback = {"erk43"}, .choices = {"erk43", "rk4ip"}},
        {.name = "tolerance", .label = "Tolerance", .help = "Of `erk43`: the relative error of a step.", .fallback = {1e-6}, .least = 1e-15, .most = 0.1},
        {.name = "max_step", .label = "Longest step", .help = "Of `erk43`.", .when_absent = "length/50", .unit = "m", .positive = true},
        {.name = "step", .label = "Step", .help = "Of `rk4ip`. It is shortened to divide the distance between rows.", .unit = "m", .positive = true}}};
    for (Key& member : key.members) {
        if (!overrides) break;
        member.fallback = {};
        member.when_absent = "as in [setup.stepper]";
    }
    return key;
}

std::vector<Key> passage_keys() {
    const Key::Condition passage{"kind", {"fibre", "fiber", "bulk", "gap"}};
    std::vector<Key> keys{
        {.name = "length", .label = "Length", .help = "Along z.", .when_absent = "required", .unit = "m", .positive = true},
        {.name = "saves", .label = "Rows", .type = integer, .help = "Rows added to the results, equally spaced.", .when_absent = "100; 1 for a gap", .least = 1, .most = 1e7},
        {.name = "material", .label = "Material", .type = choice, .help = "Gives the dispersion unless another key does. Fused silica also brings n₂ and a Raman response.",
         .when_absent = "air in a gap", .choices = material_names(), .members = {
            {.name = "b", .label = "Sellmeier B", .form = list, .help = "n² = 1 + Σ Bλ²/(λ² − C), with λ in µm.", .required = true},
            {.name = "c", .label = "Sellmeier C", .form = list, .help = "In µm².", .required = true},
            {.name = "range", .label = "Range", .form = list, .help = "The wavelengths between which that holds.", .required = true, .unit = "m", .positive = true}}},
        {.name = "betas", .label = "β₂, β₃, …", .type = formula, .form = list, .help = "Taylor coefficients of the dispersion, from β₂ on, as in −20 ps^2/km.",
         .item_unit = [](std::size_t index) { return fmt::format("s^{}/m", index + 2); }, .variables = "z"},
        {.name = "index", .label = "Index curve", .type = data, .help = "The effective index against the wavelength.", .advanced = true, .column_units = {"m"}},
        {.name = "dispersion", .label = "D curve", .type = data, .help = "D against the wavelength.", .advanced = true, .column_units = {"m", "s/m^2"}},
        {.name = "loss", .label = "Loss", .type = formula, .help = "Of power, as in 0.2 dB/km, or a curve. Negative is gain.", .advanced = true, .fallback = {0L}, .unit = "1/m", .variables = "z",
         .or_data = true, .column_units = {"m", "1/m"}},
        {.name = "gamma", .label = "γ", .type = formula, .help = "The nonlinear coefficient, in place of n₂ and the area.", .unit = "1/W/m", .variables = "z"},
        {.name = "n2", .label = "n₂", .type = formula, .help = "The nonlinear index. 0 makes silica linear.", .advanced = true, .when_absent = "the material's", .unit = "m^2/W", .variables = "z"},
        {.name = "area", .label = "Area", .type = formula, .help = "The mode's effective area, or a curve of it.", .advanced = true, .unit = "m^2", .variables = "z",
         .or_data = true, .column_units = {"m", "m^2"}},
        {.name = "waist", .label = "Waist", .help = "In place of the area: the 1/e² radius of a Gaussian beam.", .advanced = true, .unit = "m", .positive = true},
        {.name = "focus", .label = "Focus", .help = "Where that beam has its waist, from the entrance.", .advanced = true, .when_absent = "collimated", .unit = "m"},
        {.name = "raman", .label = "Raman", .type = choice, .help = "The delayed response.", .when_absent = "the material's",
         .choices = {"none", "blow-wood", "lin-agrawal", "hollenbeck-cantrell"}, .members = {
            {.name = "formula", .label = "h(t)", .type = formula, .help = "Your own response, at any scale.", .variables = "t"},
            {.name = "duration", .label = "Duration", .help = "After which the formula is zero.", .unit = "s", .positive = true},
            {.name = "data", .label = "Response data", .type = data, .help = "In place of a formula: columns t and h.", .column_units = {"s"}}}},
        {.name = "raman_fraction", .label = "Raman fraction", .help = "The delayed share f of the response.", .advanced = true, .when_absent = "the response's", .least = 0, .most = 1},
        {.name = "raman_anisotropy", .label = "Anisotropy", .help = "The anisotropic share b of that.", .advanced = true, .when_absent = "the response's", .least = 0, .most = 1},
        {.name = "self_steepening", .label = "Self-steepening", .type = boolean, .help = "Whether the nonlinearity rises with the frequency.", .advanced = true, .fallback = {true}},
        {.name = "shock_time", .label = "Shock time", .help = "τ in the factor 1 + τΔ.", .advanced = true, .when_absent = "1/ω", .unit = "s"},
        {.name = "birefringence", .label = "Birefringence", .type = formula, .help = "n_x − n_y.", .advanced = true, .fallback = {0L}, .variables = "z"},
        {.name = "group_birefringence", .label = "Group Δn", .type = formula, .help = "The same of the group indices.", .advanced = true, .when_absent = "birefringence", .variables = "z"},
        {.name = "coherent_coupling", .label = "Coherent terms", .type = boolean, .help = "False drops the terms that oscillate with the beat length.", .advanced = true, .fallback = {true}},
        stepper_key(true)};
    for (Key& key : keys) key.only_when = passage;
    return keys;
}

Key element_key() {
    const Key::Condition filter{"kind", {"filter"}};
    std::vector<Key> keys{
        {.name = "kind", .label = "Kind", .type = choice, .help = "Fibre, bulk and gap differ only in their defaults. Filters and lenses have no length.",
         .required = true, .choices = {"fibre", "fiber", "bulk", "gap", "filter", "lens"}},
        {.name = "name", .label = "Name", .type = text, .help = "For notes and plots."}};
    std::ranges::move(passage_keys(), std::back_inserter(keys));
    keys.insert(keys.end(), {
        {.name = "focal_length", .label = "Focal length", .form = one_or_list, .help = "Positive converges. Two are for x and y, where inf is flat.",
         .when_absent = "required", .unit = "m", .or_infinite = true, .only_when = {"kind", {"lens"}}},
        {.name = "transmission", .label = "Transmission", .type = formula, .help = "Of power: a formula or a curve.", .fallback = {1L},
         .variables = "wavelength frequency r x y", .or_data = true, .column_units = {"m"}, .only_when = filter},
        {.name = "phase", .label = "Phase", .type = formula, .help = "A formula or a curve.", .fallback = {0L}, .unit = "rad",
         .variables = "wavelength frequency r x y", .or_data = true, .column_units = {"m", "rad"}, .only_when = filter}});
    add_spectral_phase(keys, filter, false);
    keys.insert(keys.end(), {
        {.name = "retardance", .label = "Retardance", .help = "The phase of the element's x less that of its y.", .advanced = true, .fallback = {0L}, .unit = "rad", .only_when = filter},
        {.name = "polariser", .label = "Polariser", .type = boolean, .help = "Passes only the element's x.", .advanced = true, .fallback = {false}, .only_when = filter},
        {.name = "angle", .label = "Angle", .help = "Of the element's x axis, from x towards y.", .advanced = true, .fallback = {0L}, .unit = "rad"},
        {.name = "wavelength", .label = "Reference λ", .help = "Where the coefficients hold, and whose group velocity the frame has.", .advanced = true,
         .when_absent = "the first pulse's", .unit = "m", .positive = true}});
    return {.name = "element", .label = "Chain", .type = table, .form = list, .help = "What the light goes through, in order.", .required = true,
            .members = keys, .summary = {"kind", "name", "length", "material", "focal_length", "gdd"}, .new_item = R"({ kind = "gap", length = "10 cm" })"};
}

Key transverse_key() {
    return {.name = "transverse", .label = "Transverse grid", .type = table, .help = "With it the field is a beam, and |A|² an intensity.", .members = {
        {.name = "geometry", .label = "Geometry", .type = choice, .help = "A radial grid is for beams that are round.", .choices = {"radial", "cartesian"}},
        {.name = "points", .label = "Points", .type = integer, .form = one_or_list, .help = "Radii, or an even number along x and y, or one for each.", .least = 8, .most = 1e6},
        {.name = "radius", .label = "Radius", .help = "Of the wall, which reflects.", .unit = "m", .positive = true, .only_when = {"geometry", {"radial"}}},
        {.name = "width", .label = "Width", .form = one_or_list, .help = "Of the periodic box, or along x and y.", .unit = "m", .positive = true, .only_when = {"geometry", {"cartesian"}}},
        {.name = "coupling", .label = "Coupling", .type = choice, .help = "`envelope` is paraxial, and `uppe` is not.", .fallback = {"envelope"}, .choices = {"envelope", "uppe"}},
        {.name = "absorber", .label = "Absorber", .help = "The absorption of power at the very edge.", .fallback = {0L}, .unit = "1/m", .least = 0},
        {.name = "absorber_width", .label = "Absorber width", .help = "The share of the radius, or of half the width, that absorbs.", .fallback = {0.2}, .most = 1, .positive = true},
        {.name = "save_all", .label = "Keep all fields", .type = boolean, .help = "Store `beam_field` for every row, not only the last.", .fallback = {false}}}};
}

std::vector<Key> setup_keys() {
    return {
        pulse_key(),
        element_key(),
        {.name = "grid", .label = "Time grid", .type = table, .help = "What is left out is planned.", .members = {
            {.name = "points", .label = "Points", .type = integer, .help = "Even and 16 at least, or 1 for continuous light.", .when_absent = "planned", .least = 1, .most = 1e9},
            {.name = "window", .label = "Window", .help = "The period of the time axis.", .when_absent = "planned", .unit = "s", .positive = true},
            {.name = "wavelength", .label = "Centre", .help = "Of the frequency axis.", .when_absent = "the first pulse's", .unit = "m", .positive = true}}},
        transverse_key(),
        stepper_key(false),
        {.name = "coherence", .label = "Coherence", .type = table, .help = "Shots with independent noise.", .members = {
            {.name = "trials", .label = "Trials", .type = integer, .help = "How many. The first is the plain run.", .least = 2, .most = 1e8}}}};
}

std::vector<ResultHelp> results() {
    return {
        {"time frequency wavelength", "(N)", "The axes. The frequency is absolute and rises; the wavelength is NaN where that is not positive."},
        {"z element", "(S)", "Each row's distance along the chain, and its element; −1 for the input."},
        {"field", "(S, P, N)", "The envelope A in √W; on a transverse grid that on the axis, in √W/m."},
        {"spectrum", "(S, P, N)", "|Ã|² in J/Hz."},
        {"exit_spectrum", "(N)", "The last spectrum of both polarisations, per wavelength."},
        {"energy photons peak_power fwhm", "(S)", "Of both polarisations together. The width is NaN if the power at an end of the window is over half."},
        {"b_integral", "(S)", "The nonlinear phase of the peak, from the chain's start."},
        {"steps", "(elements, 2)", "Accepted and rejected steps of shot 0."},
        {"dispersion dispersion_wavelength", "(elements, K), (K)", "D at each element's entrance."},
        {"figures", "(elements, 6)", "D at the reference, the nearest zero of D, and for the input: L_D, L_NL, the soliton order and the fission length."},
        {"coherence mean_spectrum", "(P, N)", "With trials, at the exit: |g₁₂|, and the mean over the shots."},
        {"mean_coherence", "scalar", "|g₁₂| weighted by the mean spectrum."},
        {"trial_field", "(M, P, N)", "Every shot at the exit."},
        {"r x y", "(points)", "The axes of a transverse grid, which also has the following."},
        {"power", "(S, P, N)", "Over the whole plane."},
        {"fluence", "(S, plane)", "In J/m²."},
        {"beam_centre beam_radius", "(S, 2)", "The mean, and twice the standard deviation, of the fluence along x and y."},
        {"peak_intensity", "(S)", "Over all samples and the axis."},
        {"beam_field", "(1 or S, P, plane, N)", "The whole field in the last row, or with `save_all` in each."},
    };
}
// clang-format on

}  // namespace

Model declare_model() {
    return {.name = "pulse",
            .summary = "Optical pulses and beams through fibres, plates, gaps, lenses and filters",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = setup_keys()},
            .results = results(),
            .gpu_min_size = 8192,
            .size_unit = "samples",
            .folder = "models/pulse/",
            .prepare = make_problem,
            .present = present};
}

}  // namespace orrery::pulse

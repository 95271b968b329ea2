#include "models/pulse/setup/element_keys.hpp"

#include <fmt/format.h>

#include "models/pulse/materials/crystal.hpp"
#include "models/pulse/materials/gas.hpp"

namespace orrery::pulse {
namespace {

WantedColumns against_wavelength(const char* unit) {
    return {{{column_named("wavelength", "m"), {.unit = unit}}}};
}

using enum Key::Type;
using Kinds = std::vector<std::string>;

Kinds with(Kinds kinds, const Kinds& more) {
    kinds.insert(kinds.end(), more.begin(), more.end());
    return kinds;
}

/// Returns a function that adds a key for the given kinds of element only.
auto adder_to(std::vector<Key>& keys) {
    return [&keys](Kinds kinds, Key key) { keys.emplace_back(std::move(key)).only_when = {"kind", std::move(kinds)}; };
}

// clang-format off
std::vector<Key> sellmeier_keys() {
    return {{.name = "b", .label = "Sellmeier B", .form = Key::Form::list, .help = "n² = 1 + Σ Bλ²/(λ² − C), with λ in µm."},
            {.name = "c", .label = "Sellmeier C", .form = Key::Form::list, .help = "In µm²."},
            {.name = "range", .label = "Range", .form = Key::Form::list, .help = "The range of wavelengths in which the equation is valid.", .unit = "m", .positive = true}};
}

std::vector<Key> medium_keys() {
    const Kinds of_glass{"fibre", "fiber", "bulk", "gap", "amplifier"}, of_material = with(of_glass, {"crystal"}), free_in_size = with(of_material, {"gas"}),
                of_envelope = with(of_glass, {"gas", "capillary"}), any = with(of_envelope, {"crystal"});
    const std::vector<std::string> materials = with(material_names(), crystal_names());
    std::vector<Key> own_material = sellmeier_keys(), keys;
    own_material.push_back({.name = "o", .label = "Ordinary wave", .type = table, .help = "For a crystal: `b`, `c` and `range` of the ordinary index.", .members = sellmeier_keys()});
    own_material.push_back({.name = "e", .label = "Extraordinary wave", .type = table, .help = "The same for the extraordinary index, at 90° to the optic axis.", .members = sellmeier_keys()});
    const auto add = adder_to(keys);
    add(any, {.name = "length", .label = "Length", .help = "Length along z.", .when_absent = "required", .unit = "m", .positive = true});
    add(any, {.name = "saves", .label = "Rows", .type = integer, .help = "Number of equally spaced positions saved as rows of the results.", .when_absent = "100; 1 for a gap", .default_here = default_by("kind", {{"gap", "1"}}, "100"), .least = 1, .most = 1e7});
    add(of_material, {.name = "material", .label = "Material", .type = choice, .help = "Sets the default dispersion and n₂, and for fused silica the Raman response.",
         .when_absent = "air in a gap", .default_here = default_by("kind", {{"gap", "air"}}, "none"), .choices = materials, .members = own_material});
    add({"gas", "capillary"}, {.name = "gas", .label = "Gas", .type = choice, .help = "Air is 79 % nitrogen and 21 % oxygen.", .when_absent = "required", .choices = gas_names()});
    add({"gas", "capillary"}, {.name = "pressure", .label = "Pressure", .form = Key::Form::one_or_list, .help = "Gas pressure. A capillary also takes two values, at its entrance and exit, for a gradient.", .fallback = {"1 bar"}, .unit = "Pa", .least = 0});
    add(of_glass, {.name = "betas", .label = "β₂, β₃, …", .type = formula, .form = Key::Form::list, .help = "Taylor coefficients of the dispersion, from β₂ on, as in −20 ps^2/km.",
         .item_unit = [](std::size_t index) { return fmt::format("s^{}/m", index + 2); }, .variables = "z"});
    add(of_glass, {.name = "index", .label = "Index curve", .type = data, .help = "The effective index against the wavelength.", .advanced = true, .columns = against_wavelength("1")});
    add(of_glass, {.name = "dispersion", .label = "Dispersion D", .help = "D at the reference wavelength, such as 17 ps/nm/km, which sets β₂ alone; or a curve of D against the wavelength.", .unit = "s/m^2", .or_data = true, .columns = against_wavelength("s/m^2")});
    add(any, {.name = "loss", .label = "Loss", .type = formula, .help = "Power loss coefficient, such as 0.2 dB/km, or a curve. Negative is gain.", .advanced = true, .fallback = {0L}, .unit = "1/m", .variables = "z",
         .or_data = true, .columns = against_wavelength("1/m")});
    add(of_glass, {.name = "gamma", .label = "γ", .type = formula, .help = "The nonlinear coefficient, instead of n₂ and the area.", .unit = "1/W/m", .variables = "z"});
    add(any, {.name = "n2", .label = "n₂", .type = formula, .help = "The nonlinear index. 0 makes the element linear. For a gas, give its value at 1 bar and 273.15 K.", .advanced = true, .when_absent = "the material's", .unit = "m^2/W", .variables = "z"});
    add(free_in_size, {.name = "area", .label = "Area", .type = formula, .help = "The mode's effective area, or a curve against wavelength.", .advanced = true, .unit = "m^2", .variables = "z",
         .or_data = true, .columns = against_wavelength("m^2")});
    add(free_in_size, {.name = "waist", .label = "Waist", .help = "The 1/e² radius of a Gaussian beam, instead of `area`.", .advanced = true, .unit = "m", .positive = true});
    add(free_in_size, {.name = "focus", .label = "Focus", .help = "Distance from the entrance to the beam's waist.", .advanced = true, .when_absent = "collimated", .unit = "m"});
    add(any, {.name = "raman", .label = "Raman", .type = choice, .help = "The delayed nonlinear response. Molecular gases have the rotational one.", .when_absent = "the material's",
         .choices = {"none", "blow-wood", "lin-agrawal", "hollenbeck-cantrell", "rotational"}, .members = {
            {.name = "formula", .label = "h(t)", .type = formula, .help = "A custom response function. Its scale does not matter.", .variables = "t"},
            {.name = "duration", .label = "Duration", .help = "Time after which the response is zero.", .unit = "s", .positive = true},
            {.name = "data", .label = "Response data", .type = data, .help = "Columns t and h, instead of a formula.", .columns = {{{column_named("time", "s"), {}}}}}}});
    add(of_material, {.name = "raman_fraction", .label = "Raman fraction", .help = "The delayed fraction f of the nonlinear response.", .advanced = true, .when_absent = "the response's", .least = 0, .most = 1});
    add(of_material, {.name = "raman_anisotropy", .label = "Anisotropy", .help = "The anisotropic fraction b of the Raman response.", .advanced = true, .when_absent = "the response's", .least = 0, .most = 1});
    add(of_envelope, {.name = "self_steepening", .label = "Self-steepening", .type = boolean, .help = "Whether the nonlinearity rises with the frequency.", .advanced = true, .fallback = {true}});
    add(of_envelope, {.name = "shock_time", .label = "Shock time", .help = "τ in the factor 1 + τΔ.", .advanced = true, .when_absent = "1/ω", .unit = "s"});
    add(of_glass, {.name = "birefringence", .label = "Birefringence", .type = formula, .help = "n_x − n_y.", .advanced = true, .fallback = {0L}, .variables = "z"});
    add(of_glass, {.name = "group_birefringence", .label = "Group Δn", .type = formula, .help = "Difference of the group indices, x minus y.", .advanced = true, .when_absent = "birefringence", .variables = "z"});
    add(of_envelope, {.name = "coherent_coupling", .label = "Coherent terms", .type = boolean, .help = "False drops the terms that oscillate with the beat length.", .advanced = true, .fallback = {true}});
    add(any, stepper_key(true));
    return keys;
}

Key ionisation_key() {
    const Key::Condition multiphoton{"model", {"multiphoton"}};
    return {.name = "ionisation", .label = "Ionisation", .type = choice, .help = "Photoionisation, with plasma defocusing and absorption. `none` switches it off.",
        .when_absent = "where the light would ionise a gas", .default_here = default_by("kind", {{"gas", "where needed"}, {"capillary", "where needed"}}, "none"), .choices = {"none"}, .members = {
        {.name = "model", .label = "Model", .type = choice, .help = "`ppt` covers the tunnelling and multiphoton regimes. `adk` is tunnelling. `multiphoton` is σI^K, for envelopes only.",
         .fallback = {"ppt"}, .choices = {"ppt", "adk", "multiphoton"}},
        {.name = "cross_section", .label = "Cross-section", .help = "σ, as a bare number in (m²/W)^K/s.", .when_absent = "required", .positive = true, .only_when = multiphoton},
        {.name = "photons", .label = "Photons", .type = integer, .help = "The multiphoton order K.", .when_absent = "potential/ħω, rounded up", .least = 1, .most = 1000, .only_when = multiphoton},
        {.name = "potential", .label = "Potential", .help = "Ionisation potential, such as 9 eV.", .when_absent = "the gas's", .unit = "J", .positive = true},
        {.name = "density", .label = "Neutrals", .help = "Number density of the neutrals that can be ionised.", .when_absent = "the gas's", .unit = "1/m^3", .positive = true},
        {.name = "collision_time", .label = "Collision time", .help = "Electron collision time in the Drude model.", .when_absent = "infinite", .unit = "s", .positive = true, .or_infinite = true},
        {.name = "factor", .label = "Factor", .help = "Multiplies the rate. Some authors take 2, for spin.", .advanced = true, .fallback = {1L}, .least = 0}}};
}

std::vector<Key> physics_keys() {
    const Kinds crystal{"crystal"}, capillary{"capillary"}, amplifier{"amplifier"}, resolved{"bulk", "gas", "capillary", "crystal"};
    std::vector<Key> keys;
    const auto add = adder_to(keys);
    add(capillary, {.name = "radius", .label = "Core radius", .help = "Half the diameter of the bore.", .when_absent = "required", .unit = "m", .positive = true});
    add(capillary, {.name = "cladding_index", .label = "Wall index", .help = "Refractive index of the wall, which sets the mode's loss.", .advanced = true, .fallback = {1.45}});
    add(capillary, {.name = "mode_loss", .label = "Mode loss", .type = boolean, .help = "Whether to include leakage through the wall.", .advanced = true, .fallback = {true}});
    add({"gas", "capillary"}, {.name = "dephasing_time", .label = "Dephasing time", .help = "τ₂ of the rotational response.", .advanced = true, .when_absent = "from the density", .unit = "s", .positive = true, .or_infinite = true});

    add(crystal, {.name = "interaction", .label = "Interaction", .type = choice, .help = "The polarisations of the two longer wavelengths, then of the shortest: type I, II or 0. The element's x is e, and its y is o.",
                  .when_absent = "required", .choices = {"ooe", "oee", "eee"}});
    add(crystal, {.name = "phase_match", .label = "Phase match", .form = Key::Form::list, .help = "The two longer wavelengths. Sets the angle, or for `eee` the poling period.", .unit = "m", .positive = true});
    add(crystal, {.name = "theta", .label = "Cut angle θ", .help = "Angle between the beam and the optic axis.", .when_absent = "matched; 90° for eee", .default_here = default_by("interaction", {{"eee", "90°"}}, "phase-matched"), .unit = "rad", .least = 0});
    add(crystal, {.name = "poling_period", .label = "Poling period", .help = "d is positive in the first half of each period.", .unit = "m", .positive = true});
    add(crystal, {.name = "d_eff", .label = "Effective d", .help = "Effective nonlinear coefficient, such as 2 pm/V.", .when_absent = "the material's", .unit = "m/V"});
    add({"gas", "capillary", "crystal"}, {.name = "temperature", .label = "Temperature", .help = "Temperature of a gas or of lithium niobate.", .advanced = true, .when_absent = "293.15 K; niobate 297.65 K", .default_here = default_by("kind", {{"crystal", "297.65 K"}}, "293.15 K"), .unit = "K", .positive = true});

    add(resolved, {.name = "propagation", .label = "Propagation", .type = choice, .help = "`field` resolves the carrier, and so includes harmonics. A crystal always does.",
                   .when_absent = "envelope; field in a crystal", .default_here = default_by("kind", {{"crystal", "field"}}, "envelope"), .choices = {"envelope", "field"}});
    add(resolved, {.name = "band", .label = "Band", .form = Key::Form::list, .help = "The shortest and the longest wavelength propagated when the carrier is resolved.", .unit = "m", .positive = true});
    add({"bulk", "gap", "gas", "capillary"}, ionisation_key());

    add(amplifier, {.name = "gain", .label = "Gain", .type = formula, .help = "Small-signal power gain coefficient at the line's peak.", .when_absent = "required", .unit = "1/m", .variables = "z"});
    add(amplifier, {.name = "saturation", .label = "Saturation", .type = choice, .help = "`pulse`: the leading edge depletes the gain. `average`: a pulse train in its steady state.",
                    .fallback = {"pulse"}, .choices = {"pulse", "average"}});
    add(amplifier, {.name = "saturation_energy", .label = "Sat. energy", .help = "Without this or the fluence the gain does not saturate.", .unit = "J", .positive = true});
    add(amplifier, {.name = "saturation_fluence", .label = "Sat. fluence", .help = "Instead of the saturation energy; for example 0.66 J/cm^2.", .unit = "J/m^2", .positive = true});
    add(amplifier, {.name = "lineshape", .label = "Line shape", .type = choice, .help = "Shape of the gain line. A curve is scaled to a peak of 1.", .fallback = {"gaussian"},
                    .choices = {"gaussian", "lorentzian"}, .or_data = true, .columns = against_wavelength("1")});
    add(amplifier, {.name = "gain_wavelength", .label = "Line centre", .help = "Wavelength of the gain peak.", .when_absent = "the reference λ", .unit = "m", .positive = true});
    add(amplifier, {.name = "gain_bandwidth", .label = "Line width", .help = "Full width at half maximum of the gain, in wavelength.", .when_absent = "infinite", .unit = "m", .positive = true, .or_infinite = true});
    return keys;
}

}  // namespace

void add_spectral_phase(std::vector<Key>& keys, const Key::Condition& condition, bool advanced) {
    for (const auto& [name, label, unit, help] : std::initializer_list<std::array<const char*, 4>>{
             {"delay", "Delay", "s", "Group delay; positive is later."}, {"gdd", "GDD", "s^2", "Group-delay dispersion; positive puts red first."},
             {"tod", "TOD", "s^3", "Third-order spectral phase."}, {"fod", "FOD", "s^4", "Fourth-order spectral phase."}})
        keys.push_back({.name = name, .label = label, .help = help, .advanced = advanced || name != std::string_view("gdd"), .fallback = {0L}, .unit = unit, .only_when = condition});
}

Key stepper_key(bool overrides) {
    Key key{.name = "stepper", .label = "Stepper", .type = table, .help = overrides ? "Overrides keys of [setup.stepper]." : "Integration along z.",
            .advanced = overrides, .members = {
        {.name = "method", .label = "Method", .type = choice, .help = "`erk43` is adaptive; `rk4ip` uses a fixed step.", .fallback = {"erk43"}, .choices = {"erk43", "rk4ip"}},
        {.name = "tolerance", .label = "Tolerance", .help = "For `erk43`: the largest relative error of a step. Long runs tighten it.", .fallback = {1e-6}, .least = 1e-15, .most = 0.1},
        {.name = "max_step", .label = "Longest step", .help = "For `erk43`: the largest step size.", .when_absent = "length/50", .unit = "m", .positive = true},
        {.name = "step", .label = "Step", .help = "For `rk4ip`: the step size. It is shortened so that steps end on saved rows and on discontinuities.", .unit = "m", .positive = true}}};
    for (Key& member : key.members) {
        if (!overrides) break;
        member.default_here = default_from({"stepper", member.name}, member);
        member.fallback = {};
        member.when_absent = "as in [setup.stepper]";
    }
    return key;
}

Key element_key() {
    const Key::Condition filter{"kind", {"filter"}};
    std::vector<Key> keys{
        {.name = "kind", .label = "Kind", .type = choice, .help = "Fibre, bulk and gap differ only in their defaults. A beam is free in a gas and guided in a capillary. Filters and lenses have no length.",
         .required = true, .choices = {"fibre", "fiber", "bulk", "gap", "crystal", "gas", "capillary", "amplifier", "filter", "lens"}, .synonyms = {"fiber"}},
        {.name = "name", .label = "Name", .type = text, .help = "Shown in notes and plots."}};
    for (const auto& more : {medium_keys(), physics_keys()}) keys.insert(keys.end(), more.begin(), more.end());
    keys.insert(keys.end(), {
        {.name = "focal_length", .label = "Focal length", .form = Key::Form::one_or_list, .help = "Positive converges. Two values are for x and y; inf means no focusing.",
         .when_absent = "required", .unit = "m", .or_infinite = true, .only_when = {"kind", {"lens"}}},
        {.name = "transmission", .label = "Transmission", .type = formula, .help = "Power transmission: a formula or a curve.", .fallback = {1L},
         .variables = "wavelength frequency r x y", .or_data = true, .columns = against_wavelength("1"), .only_when = filter},
        {.name = "phase", .label = "Phase", .type = formula, .help = "A formula or a curve.", .fallback = {0L}, .unit = "rad",
         .variables = "wavelength frequency r x y", .or_data = true, .columns = against_wavelength("rad"), .only_when = filter}});
    add_spectral_phase(keys, filter, false);
    keys.insert(keys.end(), {
        {.name = "retardance", .label = "Retardance", .help = "The phase of the element's x minus that of its y.", .advanced = true, .fallback = {0L}, .unit = "rad", .only_when = filter},
        {.name = "polariser", .label = "Polariser", .type = boolean, .help = "Passes only the element's x.", .advanced = true, .fallback = {false}, .only_when = filter},
        {.name = "angle", .label = "Angle", .help = "Angle of the element's x axis, from x towards y.", .advanced = true, .fallback = {0L}, .unit = "rad"},
        {.name = "wavelength", .label = "Reference λ", .help = "Wavelength at which the coefficients are given. The frame moves at its group velocity.", .advanced = true,
         .when_absent = "the first pulse's", .default_here = default_from({"pulse", "0", "wavelength"}, {.when_absent = "the first pulse's"}), .unit = "m", .positive = true}});
    return {.name = "element", .label = "Chain", .type = table, .form = Key::Form::list, .help = "The optical elements, in the order in which light passes them.", .required = true,
            .members = keys, .summary = {"kind", "name", "length", "material", "gas", "focal_length", "gdd"}, .new_item = R"({ kind = "gap", length = "10 cm" })"};
}

// clang-format on

}  // namespace orrery::pulse

#include "models/pulse/setup/setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/pulse/physics/profiles.hpp"
#include "models/pulse/setup/automatic_settings.hpp"
#include "models/pulse/setup/reading.hpp"

namespace orrery::pulse {
namespace {

using Form = Source::Form;

std::array<Number, 2> read_jones(const Setting& key) {
    const bool is_named = key.is_text();
    const double angle = is_named ? (key.text() == "y" ? pi / 2 : 0) : key["angle"].number(),
                 ellipticity = is_named ? (key.text() == "circular" ? pi / 4 : 0) : key["ellipticity"].number();
    if (is_named && key.text() == "y") return {0, 1};
    const double major = std::cos(ellipticity), minor = std::sin(ellipticity);
    return {Number(std::cos(angle) * major, -std::sin(angle) * minor),
            Number(std::sin(angle) * major, std::cos(angle) * minor)};
}

void read_shape(const Setting& keys, const Scope& parameters, Setup& setup, Source& source) {
    const auto needed = [&](const char* name) -> const Setting& {
        return required(keys[name], fmt::format("The shape `{}`", keys["shape"].text()));
    };
    if (source.shape == Form::sech || source.shape == Form::gaussian) {
        require_one_of(keys, "fwhm", "t0");
        const double widths = source.shape == Form::sech ? 2 * std::asinh(1.0) : 2 * std::sqrt(std::numbers::ln2);
        source.t0 = keys["t0"].given ? keys["t0"].number() : keys["fwhm"].number() / widths;
        source.chirp = keys["chirp"].number();
    } else if (source.shape == Form::formula) {
        source.formula = lower_with(needed("formula"), parameters, {{"t", leaf(Op::input, 0)}}).value;
    } else if (source.shape == Form::field) {
        source.data.emplace(needed("data"), 3, 3, 4, setup.notes);
    } else if (source.shape == Form::spectrum) {
        source.data = wavelength_curve(needed("data"), setup.notes, 2, 3);
        if (source.data->columns.size() > 1) source.data->unwrap(1, keys["data"], setup.notes);
        source.background = keys["background"].number();
    }
}

void read_beam(const Setting& keys, const Scope& parameters, const Transverse& transverse, Source& source) {
    if (!transverse.exists()) {
        forbid(keys, {"waist", "beam", "focus"}, "a pulse has no beam without a transverse grid",
               "Add [setup.transverse], or give `waist` or `area` to the elements.");
        return;
    }
    require_one_of(keys, "waist", "beam");
    source.focus = keys["focus"].number();
    if (keys["beam"].given) {
        source.beam = lower_with(keys["beam"], parameters, plane_variables(keys["beam"], transverse, 0)).value;
        return;
    }
    const auto [across, up] = read_pair(keys["waist"], transverse);
    source.beam = exp(-abs2(Complex(leaf(Op::input, 0) / across, leaf(Op::input, 1) / up)));
}

Source read_source(const Setting& keys, const Scope& parameters, Setup& setup) {
    constexpr std::array<std::string_view, 6> shapes{"sech", "gaussian", "cw", "formula", "field", "spectrum"};
    Source source{.place = keys.place,
                  .shape = static_cast<Form>(std::ranges::find(shapes, keys["shape"].text()) - shapes.begin()),
                  .omega = read_omega(keys["wavelength"]),
                  .phase = {keys, keys["phase"].number()},
                  .energy_noise = keys["energy_noise"].number()};
    read_shape(keys, parameters, setup, source);
    require_one_of(keys, "peak_power", "energy", source.shape == Form::formula || source.shape == Form::field);
    if (keys["peak_power"].given) source.peak_power = keys["peak_power"].number();
    if (keys["energy"].given) source.energy = keys["energy"].number();
    if (keys["polarisation"].given) source.jones = read_jones(keys["polarisation"]);
    read_beam(keys, parameters, setup.transverse, source);
    return source;
}

void read_grid(const Setting& keys, Setup& setup) {
    setup.centre = keys["wavelength"].given ? read_omega(keys["wavelength"]) : setup.sources[0].omega;
    if (keys["window"].given) setup.window = keys["window"].number();
    if (keys["points"].given) setup.points = keys["points"].count();
    const std::size_t points = setup.points.value_or(16);
    const auto is_cw = [](const Source& source) { return source.shape == Form::cw; };
    if (points == 1 && !std::ranges::all_of(setup.sources, is_cw))
        keys["points"].refuse("one time point can only represent a continuous wave",
                              R"(Give 16 or more, or set shape = "cw".)");
    if (points > 1 && (points < 16 || points % 2 != 0))
        keys["points"].refuse(fmt::format("{} is {}", points, points < 16 ? "too few" : "odd"),
                              "Give an even number of at least 16; powers of two are fastest.");

    for (const Source& source : setup.sources) {
        bool has_ends = source.shape != Form::cw && source.shape != Form::formula;
        if (source.shape == Form::field) {
            const auto power = [&](std::size_t row) {
                return std::norm(Number(source.data->columns[0][row], source.data->columns[1][row]));
            };
            double peak = 0;
            for (std::size_t row = 0; row < source.data->x.size(); ++row) peak = std::max(peak, power(row));
            has_ends = std::max(power(0), power(source.data->x.size() - 1)) <= 1e-4 * peak;
        }
        if (!has_ends && !setup.window)
            keys["window"].refuse(
                fmt::format("the window cannot be planned for {}, which is continuous, a formula, or cut off",
                            source.place.key),
                "Give `grid.window`.");
    }
}

}  // namespace

SpectralPhase::SpectralPhase(const Setting& keys, double phase)
    : derivatives{phase, keys["delay"].number(), keys["gdd"].number(), keys["tod"].number(), keys["fod"].number()} {}

double SpectralPhase::operator()(double x) const {
    double sum = 0;
    for (std::size_t order = derivatives.size(); order-- > 0;) sum = derivatives[order] + sum * x / as_real(order + 1);
    return sum;
}

Setup::Setup(const Setting& keys, const Parameters& given)
    : transverse(keys["transverse"]),
      accepts_step_errors(given.accepted.contains(Check::step)),
      grid_place(keys["grid"]["points"].place) {
    const Scope& parameters = given.values;
    for (const char* name : {"pulse", "element"}) {
        if (keys[name].items.empty()) keys[name].refuse("this is empty", fmt::format("Add a [[setup.{}]].", name));
    }
    for (const Setting& pulse : keys["pulse"].items) {
        sources.push_back(read_source(pulse, parameters, *this));
        if (pulse["polarisation"].given) components = 2;
        has_noise = has_noise || pulse["noise"].flag();
    }
    read_grid(keys["grid"], *this);

    if (const Setting& trials = keys["coherence"]["trials"]; trials.given) {
        if (transverse.exists())
            trials.refuse("trials cannot be run on a transverse grid", "Remove them, or [setup.transverse].");
        if (!has_noise && std::ranges::all_of(sources, [](const Source& source) { return source.energy_noise == 0; }))
            trials.refuse("without noise all trials are the same", "Give a pulse `noise = true` or `energy_noise`.");
        shots = trials.count();
    }
    for (const Setting& element : keys["element"].items)
        chain.push_back(read_element(element, keys["stepper"], parameters, *this));
    choose_automatic_settings(keys, *this);
}

}  // namespace orrery::pulse

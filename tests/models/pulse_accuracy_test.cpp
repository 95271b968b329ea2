#include <fmt/format.h>

#include <numbers>

#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using std::numbers::pi;

constexpr const char* short_pulse =
    "pulse = { shape = 'gaussian', wavelength = '1550 nm', t0 = '100 fs', peak_power = 1 }\n";

/// Its spectrum outgrows the planned grid, and then the window does.
constexpr const char* amplified =
    "pulse = { shape = 'gaussian', wavelength = '1 um', t0 = '1 ps', peak_power = 1 }\n"
    "element = [{ kind = 'fibre', length = 1, saves = 3, gamma = 0.05, loss = -8, self_steepening = false },\n"
    "  { kind = 'filter', gdd = '0.4 ps^2' }, { kind = 'fibre', length = 1, saves = 2, gamma = 1e-4, betas = [1e-24] "
    "}]\n";

Project chain(const std::string& setup, const std::vector<std::string>& assignments = {}) {
    return project_of("pulse", setup, assignments);
}

/// Expects it to stop over that key, and to complete with the fix.
void expect_mended(const Project& project, const std::string& key, const std::string& words) {
    const std::optional<InputError> reason = reason_to_stop(project);
    ASSERT_TRUE(reason) << project.text;
    EXPECT_EQ(reason->place().key, key) << reason->what();
    EXPECT_THAT(reason->cause(), HasSubstr(words));
    ASSERT_FALSE(reason->fix().empty()) << reason->what();
    Fix fix = reason->fix();
    fix.push_back(text_edit("compute.backend", project.compute.backend));
    const std::optional<InputError> again = reason_to_stop(fixed(project, fix));
    EXPECT_FALSE(again) << reason->what() << "\n" << (again ? again->what() : "");
}

class PulseAccuracy : public OnEveryBackend {
protected:
    static Project light(const std::string& setup) { return project(setup, "pulse"); }
};

TEST_P(PulseAccuracy, LightThatIsAtAnEdgeOnlyBetweenRowsStopsTheRun) {
    // It goes once round the window, and a soliton of order 3 comes back to its own spectrum.
    expect_mended(
        light("grid = { points = 128, window = '4 ps' }\n"
              "pulse = { shape = 'gaussian', wavelength = '1550 nm', t0 = '200 fs', peak_power = 1 }\n"
              "element = { kind = 'fibre', length = 1, saves = 1, gamma = 0.1, wavelength = 1.5e-6, betas = [1e-25] }"),
        "setup.grid.window", "edge of the window");
    expect_mended(light("grid = { points = 64, window = '2 ps' }\n"
                        "pulse = { shape = 'sech', wavelength = '1550 nm', t0 = '100 fs', peak_power = 900 }\n"
                        "element = { kind = 'fibre', length = 'pi/2', saves = 1, gamma = 0.01, betas = [-1e-26], "
                        "self_steepening = false }"),
                  "setup.grid.points", "edge of the spectrum");
}

TEST(PulseFission, AGridThatItNearlyFillsIsNotedAndOneThatItOutgrowsGetsAModestFix) {
    const auto fission = [](int points, int lengths) {
        return chain(
            fmt::format("grid = {{ points = {}, window = '3 ps' }}\n"
                        "pulse = {{ shape = 'sech', wavelength = '1550 nm', t0 = '100 fs', peak_power = 3600 }}\n"
                        "element = {{ kind = 'fibre', length = '{}*0.15', saves = 1, gamma = 0.01, "
                        "betas = [-1e-26], self_steepening = false, raman = 'none' }}",
                        points, lengths));
    };
    EXPECT_THAT(Results(fission(800, 1)).notes(), HasSubstr("`grid.points` = 1600"));
    EXPECT_THAT(Results(fission(1600, 1)).notes(), testing::Not(HasSubstr("touches the edge")));
    const std::optional<InputError> reason = reason_to_stop(fission(320, 20));
    ASSERT_TRUE(reason);
    EXPECT_THAT(reason->what(), HasSubstr("Raise `grid.points` to 1280"));
}

TEST(PulseFission, StepErrorsDoNotFillTheWingsOfAGridThatHoldsIt) {
    const Results run(chain(
        "grid = { points = 10240, window = '12.5 ps' }\n"
        "pulse = { shape = 'sech', wavelength = '835 nm', t0 = '28.4 fs', peak_power = '10 kW' }\n"
        "element = { kind = 'fibre', length = 0.15, saves = 1, gamma = 0.11, raman = 'blow-wood', betas = "
        "[-1.1830e-26, "
        "8.1038e-41, -9.5205e-56, 2.0737e-70, -5.3943e-85, 1.3486e-99, -2.5495e-114, 3.0524e-129, -1.7140e-144] }"));
    EXPECT_THAT(run.notes(), testing::Not(HasSubstr("touches the edge")));
}

TEST(PulseWidth, CountsASidePeakThatPassesHalfOnlyBetweenSamples) {
    // Samples lie every 50 fs, and those beside the side peak have 0.52 exp(-1/16) of the power.
    for (const char* delay : {"1025 fs", "-1025 fs"}) {
        const Results run(chain(fmt::format(
            "grid = {{ points = 128, window = '6.4 ps' }}\n"
            "pulse = [{{ shape = 'gaussian', wavelength = '1550 nm', t0 = '100 fs', peak_power = 1 }},"
            " {{ shape = 'gaussian', wavelength = '1550 nm', t0 = '100 fs', peak_power = 0.52, delay = '{}' }}]\n"
            "element = {{ kind = 'filter' }}",
            delay)));
        EXPECT_NEAR(run.last("fwhm") * 1e15, 1025 + 100 * (std::sqrt(std::log(2.0)) + std::sqrt(std::log(1.04))), 0.1);
    }
}

TEST_P(PulseAccuracy, AFixedStepThatIsTooLongStopsTheRun) {
    expect_mended(light("grid = { points = 256, window = '3 ps' }\nstepper = { method = 'rk4ip', step = 0.2 }\n"
                        "pulse = { shape = 'sech', wavelength = '1550 nm', t0 = '100 fs', peak_power = 300 }\n"
                        "element = { kind = 'fibre', length = 1, saves = 1, gamma = 0.01, betas = [-1e-26] }"),
                  "setup.stepper.step", "error of the steps");
}

TEST_P(PulseAccuracy, StepsFindShortFeaturesInFormulasOfZ) {
    // Continuous light turns by ∫γP dz.
    const std::string cw =
        "grid = { points = 1, window = 1 }\npulse = { shape = 'cw', wavelength = '1 um', peak_power = 1 }\n";
    const std::vector<std::pair<std::string, std::complex<double>>> cases{
        {"gamma = '100*(abs(z - 333.7) < 0.005)'", std::polar(1.0, 1.0)},
        {"gamma = '10*exp(-((z - 611.3)/0.05)^2)'", std::polar(1.0, std::sqrt(pi) / 2)},
        {"gamma = 1e-3, loss = '-10*(z > 500)*(z < 500.1)'",
         std::polar(std::exp(0.5), 0.5 + 1e-4 * std::expm1(1.0) + 0.4999 * std::exp(1.0))}};
    for (const auto& [keys, wanted] : cases) {
        const Results run(
            light(fmt::format("{}element = {{ kind = 'fibre', length = 1000, saves = 1, {} }}", cw, keys)));
        EXPECT_LT(std::abs(run["field"][1] - wanted), by_precision(2e-5, 1e-4)) << keys;
    }
}

TEST_P(PulseAccuracy, APlannedGridGrowsInPlaceAndGivesWhatItsLastSizeGives) {
    const Project planned = light(amplified);
    const Results run(planned);
    EXPECT_THAT(run.notes(),
                AllOf(HasSubstr("outgrew the bandwidth"), HasSubstr("outgrew the window"), Not(HasSubstr("again"))));
    const Results on_last(planned.varied(run.outcome.problem->planned()));
    for (const char* name : {"field", "spectrum", "energy", "peak_power", "fwhm", "b_integral"})
        EXPECT_LT(deviation(run[name], on_last[name]).relative, 0.01) << name;
    // The first rows are faint beside the last.
    const Slab first_rows{{0, 2}, {0, 1}, {0, run["time"].size()}};
    for (const char* name : {"field", "spectrum"})
        EXPECT_LT(deviation(run.part(name, first_rows), on_last.part(name, first_rows)).relative, 1e-3) << name;
}

ORRERY_INSTANTIATE(PulseAccuracy, "avx2", "vulkan");

TEST(PulseRegrid, StopsAndThreadsChangeNoBit) {
    // Each stop is after a step, and writes to the disk.
    const std::string quick =
        std::string(amplified) + "stepper = { tolerance = 1e-3, max_step = 0.2 }\n[compute]\naccept = ['step']";
    EXPECT_GT(expect_same_bits_in_pieces(chain(quick, {"compute.threads=3"})), 10);
    EXPECT_GT(expect_same_bits_in_pieces(
                  chain(quick, {"compute.threads=4", "setup.pulse.noise=true", "setup.coherence.trials=3"})),
              10);
}

TEST(PulseRegrid, ABeamKeepsItsRows) {
    const Project planned = chain(
        "transverse = { geometry = 'radial', points = 12, radius = '3 mm', save_all = true }\n"
        "pulse = { shape = 'gaussian', wavelength = '1 um', t0 = '100 fs', peak_power = '2 GW', waist = '1 mm' }\n"
        "element = [{ kind = 'bulk', material = 'vacuum', n2 = 2e-19, length = '2 mm', saves = 2 },\n"
        "  { kind = 'filter', phase = '1e-26*(2*pi*(frequency - 299792458/1e-6))^2' }]\n"
        "[compute]\naccept = ['resolution']");
    const Results run(planned), on_last(planned.varied(run.outcome.problem->planned()));
    EXPECT_THAT(run.notes(),
                AllOf(HasSubstr("outgrew the bandwidth"), HasSubstr("outgrew the window"), Not(HasSubstr("again"))));
    for (const char* name : {"beam_field", "field", "power", "spectrum", "fluence", "peak_intensity", "beam_radius"})
        EXPECT_LT(deviation(run[name], on_last[name]).relative, 5e-3) << name;
    expect_same_bits_in_pieces(planned);
}

TEST(PulseRegrid, APointOfASweepHasTheBitsOfItsOwnRunWhateverIsCollected) {
    const Results alone(chain(amplified)),
        sweep(chain(std::string(amplified) + "[study]\nkind = 'sweep'\ncollect = ['spectrum']\n"
                                             "axis = [{ key = 'setup.pulse.peak_power', values = [0.01, 1] }]"));
    Slab point = whole(alone["spectrum"].shape);
    point.insert(point.begin(), {1});
    EXPECT_TRUE(sweep.part("spectrum", point).bytes == alone["spectrum"].bytes);
}

TEST(PulseRegrid, TheNewPartOfTheGridGetsItsNoise) {
    const Results run(chain(amplified, {"setup.pulse.noise=true"}));
    const auto frequency = to_doubles(run["frequency"]), spectrum = to_doubles(run["spectrum"]);
    const std::size_t points = frequency.size(), far = points / 16;
    const double window = 1 / (frequency[1] - frequency[0]);
    double photons = 0;
    for (std::size_t bin = 0; bin < far; ++bin)
        photons += spectrum[spectrum.size() - points + bin] / (window * 6.62607e-34 * frequency[bin]);
    EXPECT_GT(photons / static_cast<double>(far) / std::exp(8), 0.7);
}

TEST(PulsePlanner, ASolitonNeedsFewPointsHoweverFarItGoes) {
    const Results run(
        chain("pulse = { shape = 'sech', wavelength = '1550 nm', t0 = '100 fs', peak_power = 100 }\n"
              "element = { kind = 'fibre', length = 300, saves = 1, betas = [-1e-26], gamma = 0.01, self_steepening = "
              "false }"));
    ASSERT_EQ(run["time"].size(), 256);
    EXPECT_LT(std::abs(run["field"][256 + 128] - std::polar(10.0, 150.0)), 0.1);
}

TEST(PulsePlanner, SeesFeaturesOfFiltersHoweverNarrow) {
    // Near the carrier the spectrum is flat, and holds t0/√π of the energy for each unit of ω.
    const double per_metre = 1e-13 / std::sqrt(pi) * 2 * pi * 299792458 / std::pow(1550.1e-9, 2);
    const std::vector<std::pair<std::string, double>> widths{
        {"'exp(-((wavelength - 1550.1e-9)/1e-10)^2)'", 1e-10 * std::sqrt(pi)},
        {"[[1e-6, 0], [1549.8e-9, 0], [1550.1e-9, 1], [1550.4e-9, 0], [2e-6, 0]]", 3e-10},
        {"'abs(wavelength - 1550.1e-9) < 4e-10'", 8e-10}};
    for (const auto& [transmission, width] : widths) {
        const Results run(
            chain(fmt::format("{}element = {{ kind = 'filter', transmission = {} }}", short_pulse, transmission)));
        EXPECT_NEAR(run.last("energy") / run["energy"][0].real() / (per_metre * width), 1, 0.01) << transmission;
    }
}

TEST(PulseWindow, WhatAGivenGridCannotHoldStopsWithAFix) {
    const std::string grid = "grid = { points = 128, window = '3 ps' }\n", filter = "\nelement = { kind = 'filter' }",
                      with_pulse = grid + short_pulse + "element = ",
                      pulse = grid + "pulse = { wavelength = '1550 nm', ",
                      gaussian = pulse + "shape = 'gaussian', peak_power = 1, ", window = "setup.grid.window",
                      points = "setup.grid.points";
    const std::vector<std::array<std::string, 3>> cases{
        {with_pulse + "{ kind = 'filter', delay = '1.4 ps' }", window, "edge"},
        {with_pulse + "{ kind = 'filter', delay = '12 ps' }", window, "wrap round"},
        {with_pulse + "{ kind = 'filter', phase = '2*pi*frequency*3e-12' }", window, "wrap round"},
        {with_pulse + "{ kind = 'filter', phase = '0.1*sin(2*pi*frequency*6e-12)' }", window, "wrap round"},
        {with_pulse + "{ kind = 'filter', transmission = '1 - exp(-((wavelength - 1551.3e-9)/3e-11)^2)' }", window,
         "too fine"},
        {with_pulse + "{ kind = 'fibre', length = 2, saves = 2, gamma = 0, betas = ['1e-24*(1 - z)'] }", window,
         "wrap round"},
        {gaussian + "t0 = '100 fs', delay = '3 ps' }" + filter, window, "wrap round"},
        {gaussian + "t0 = '1 ps' }" + filter, window, "edge"},
        {gaussian + "t0 = '10 fs' }" + filter, points, "do not resolve"},
        {pulse + "shape = 'formula', formula = 'exp(-(t/2e-13)^2 + i*t*2*pi*128/3e-12)' }" + filter, points,
         "do not resolve"},
        {pulse + "shape = 'formula', formula = 'exp(-(t/1e-13)^2) + exp(-((t - 2.2e-12)/1e-13)^2)' }" + filter, window,
         "beyond"},
        {"grid = { points = 1024 }\n" + std::string(short_pulse) + "element = { kind = 'filter', gdd = '10 ps^2' }",
         points, ""},
        {"grid = { points = 32, window = '10 ps' }\npulse = [{ shape = 'cw', wavelength = '1550 nm', peak_power = 1 }, "
         "{ shape = 'cw', wavelength = '1551 nm', peak_power = 1 }]" +
             filter,
         window, "beat"},
        // The line at twice the offset would come back between the others.
        {"grid = { points = 32, window = '10 ps' }\npulse = [{ shape = 'cw', wavelength = 1e-6, peak_power = 1 }, "
         "{ shape = 'cw', wavelength = '299792458/(299792458e6 + 1e12)', peak_power = 1 }]\n"
         "element = { kind = 'fibre', length = 1, saves = 1, gamma = 0.1 }",
         points, "edge of the spectrum"},
        {"grid = { points = 64, window = '100 fs' }\npulse = { shape = 'gaussian', wavelength = '1 um', t0 = '10 fs', "
         "peak_power = 1 }\nelement = { kind = 'fibre', length = 1, saves = 1, gamma = 1, raman = { formula = "
         "'exp(-t/1e-13)', duration = '1 ps' }, raman_fraction = 0.9 }",
         window, "delayed response"}};
    for (const auto& [setup, key, words] : cases) expect_mended(chain(setup), key, words);
}

TEST(PulseWindow, NeitherNoiseNorWeakContinuousLightSwitchesTheWatchOff) {
    const std::string delayed =
                          "\ngrid = { points = 128, window = '3 ps' }\nelement = { kind = 'filter', delay = '3 ps' }",
                      pulse = "{ shape = 'gaussian', wavelength = '1550 nm', t0 = '100 fs', peak_power = 1";
    expect_mended(chain("pulse = " + pulse + ", noise = true }" + delayed), "setup.grid.window", "wrap round");
    expect_mended(
        chain("pulse = [" + pulse + " }, { shape = 'cw', wavelength = '1550 nm', peak_power = 1e-4 }]" + delayed),
        "setup.grid.window", "wrap round");
}

TEST(PulseWindow, SoundRunsComplete) {
    const std::string grid = "grid = { points = 1024, window = '20 ps' }\npulse = { wavelength = '1550 nm', ",
                      gaussian = grid + "shape = 'gaussian', t0 = '100 fs', ",
                      fibre = "{ kind = 'fibre', length = 1, saves = 2, gamma = 0.1, betas = [-1e-26]";
    const std::vector<std::string> setups{
        gaussian + "peak_power = 1, delay = '-7 ps' }\nelement = { kind = 'filter', delay = '14 ps' }",
        gaussian + "peak_power = 1e-4, noise = true }\nelement = " + fibre + ", loss = -9 }",
        gaussian + "peak_power = 1 }\nelement = [{ kind = 'filter', transmission = 'wavelength > 1545e-9' }, " + fibre +
            " }]",
        gaussian + "peak_power = 1, polarisation = 'y' }\nelement = [{ kind = 'filter', polariser = true }, " + fibre +
            " }]",
        grid + "shape = 'formula', formula = 'abs(t) < 3e-12' }\nelement = " + fibre + " }",
        grid + "shape = 'formula', formula = '1 + 0.1*cos(2*pi*t/5e-12)' }\nelement = " + fibre + " }",
        grid + "shape = 'formula', formula = 'tanh((t - 3e-12)/3e-13)*tanh((t + 3e-12)/3e-13)' }\nelement = " + fibre +
            " }"};
    for (const std::string& setup : setups) {
        const std::optional<InputError> reason = reason_to_stop(chain(setup));
        EXPECT_FALSE(reason) << setup << "\n" << (reason ? reason->what() : "");
    }
}

TEST(PulseSteps, GrowNoSidebandsFromTheirOwnPeriod) {
    // Normal dispersion has no instability, and mixes the noise by only γP/(β₂Ω²).
    const std::string setup =
        "grid = { points = 256, window = '50 ps' }\npulse = { shape = 'cw', wavelength = '1550 nm', peak_power = 1, "
        "noise = true }\n"
        "element = { kind = 'fibre', length = '3 km', saves = 1, betas = [2e-26], gamma = 2e-3, self_steepening = "
        "false }\n";
    const auto spectrum = to_doubles(Results(chain(setup))["spectrum"]);
    for (std::size_t bin = 0; bin < 64; ++bin) ASSERT_NEAR(spectrum[256 + bin] / spectrum[bin], 1, 0.1) << bin;
    expect_mended(chain(setup + "stepper = { method = 'rk4ip', step = 10 }"), "setup.stepper.step", "sidebands");
}

TEST(PulseSteps, DoNotPassOverACollision) {
    // The probe crosses the whole pump, and so turns by 2γ∫P dT over the difference of their slownesses.
    const double offset = 2 * pi * 299792458 * (1 / 1450e-9 - 1 / 1550e-9), slowness = 1e-29 * offset;
    const auto at_probe = [](double gamma) {
        const Results run(chain(fmt::format(
            "grid = {{ points = 8192, window = '400 ps', wavelength = '1500 nm' }}\n"
            "pulse = [{{ shape = 'gaussian', wavelength = '1550 nm', t0 = '0.5 ps', peak_power = 1 }},\n"
            "  {{ shape = 'gaussian', wavelength = '1450 nm', t0 = '0.5 ps', peak_power = 1e-6, delay = '-81 ps' }}]\n"
            "element = {{ kind = 'fibre', length = {}, saves = 1, betas = [1e-29], gamma = {}, self_steepening = false "
            "}}",
            2e5, gamma)));
        const Array field = run["field"];
        std::size_t top = 8192 + 4096 + 1000;
        for (std::size_t j = top; j < field.size(); ++j) top = std::abs(field[j]) > std::abs(field[top]) ? j : top;
        return field[top];
    };
    EXPECT_NEAR(std::arg(at_probe(1e-5) / at_probe(1e-12)) / (2e-5 * 5e-13 * std::sqrt(pi) / slowness), 1, 0.01);
}

TEST(PulseSteps, FollowAWeakPulseThatDispersesInAFractionOfTheFibre) {
    const Results run(chain(std::string(short_pulse) +
                            "element = { kind = 'fibre', length = 200, saves = 1, betas = [1e-26], gamma = 1e-3 }"));
    EXPECT_NEAR(run.last("b_integral") / (1e-3 * std::asinh(200)), 1, 0.02);
}

TEST(PulseSteps, Float32StopsWhereItsRangeEnds) {
    expect_mended(
        chain(std::string(short_pulse) + "element = { kind = 'fibre', length = 1, saves = 1, gamma = 0, loss = 250 }",
              {"compute.precision=float32"}),
        "compute.precision", "range of float32");
}

TEST(PulseSteps, Float32StopsWhereItsDriftSpoilsASolitonsPhase) {
    expect_mended(chain("grid = { points = 128, window = '3 ps' }\n"
                        "pulse = { shape = 'sech', wavelength = '1550 nm', t0 = '100 fs', peak_power = 100 }\n"
                        "element = { kind = 'fibre', length = 4000, saves = 4, betas = [-1e-26], gamma = 0.01, "
                        "self_steepening = false }",
                        {"compute.precision=float32"}),
                  "compute.precision", "drifted");
}

TEST(PulseCrest, PeakAndWidthDoNotDependOnWhereTheSamplesFall) {
    for (const double delay : {0.0, 7e-15, 20e-15, 33e-15}) {
        const Results run(chain(
            fmt::format("grid = {{ points = 64, window = '2.56 ps' }}\nelement = {{ kind = 'filter', delay = {} }}\n"
                        "pulse = {{ shape = 'gaussian', wavelength = '1 um', fwhm = '100 fs', peak_power = 3, "
                        "polarisation = 'circular' }}",
                        delay)));
        EXPECT_NEAR(run.last("peak_power"), 3, 1e-4) << delay;
        EXPECT_NEAR(run.last("fwhm") / 1e-13, 1, 2e-4) << delay;
    }
}

TEST(PulseRefinements, EachChangesWhatItNamesAndBarelyMovesASoundRun) {
    const Project beam = chain(
        "grid = { points = 32, window = '1.2 ps' }\ntransverse = { geometry = 'cartesian', points = 24, width = '7 mm' "
        "}\n"
        "pulse = { shape = 'gaussian', wavelength = '1 um', t0 = '100 fs', peak_power = 1e9, waist = '1 mm' }\n"
        "stepper = { method = 'rk4ip', step = 1 }\nelement = { kind = 'bulk', material = 'bk7', length = '1 mm', saves "
        "= 2 }");
    const Results plain(beam);
    std::vector<std::array<double, 3>> sizes;
    for (const Refinement& refinement : beam.problem->refinements()) {
        const Results run(fixed(beam, refinement.edits));
        EXPECT_NEAR(run.last("b_integral") / plain.last("b_integral"), 1, 1e-3) << refinement.name;
        sizes.push_back({run["steps"][0].real(),
                         std::round(-run["time"][0].real() / 6e-13) * static_cast<double>(run["time"].size()),
                         std::round(-run["x"][0].real() / 3.5e-3) * static_cast<double>(run["x"].size())});
    }
    using Sizes = std::array<double, 3>;
    EXPECT_THAT(sizes,
                ElementsAre(Sizes{4, 32, 24}, Sizes{2, 64, 24}, Sizes{2, 128, 24}, Sizes{2, 32, 48}, Sizes{2, 32, 96}));
}

}  // namespace
}  // namespace orrery::test

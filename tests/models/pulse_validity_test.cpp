#include <fmt/format.h>

#include <numbers>

#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using std::numbers::pi;
constexpr double light_speed = 299792458;

/// Stops for this key with these words, and its fix, if it must have one, mends it.
void expect_stop(const Project& project, const std::string& key, const std::string& words, bool has_fix = true) {
    const std::optional<InputError> reason = reason_to_stop(project);
    ASSERT_TRUE(reason) << key << ": " << words;
    EXPECT_THAT(reason->place().key, testing::EndsWith(key)) << reason->what();
    EXPECT_THAT(reason->cause(), HasSubstr(words));
    ASSERT_EQ(!reason->fix().empty(), has_fix) << reason->what();
    if (!has_fix) return;
    const std::optional<InputError> again = reason_to_stop(fixed(project, reason->fix()));
    EXPECT_FALSE(again) << reason->what() << "\nand then\n" << again->what();
}

/// Continuous light of 1 µm.
std::string beam(const std::string& plane, const std::string& pulse, const std::string& elements, double power = 1) {
    return fmt::format(
        "grid = {{ points = 1, window = 1 }}\ntransverse = {{ {} }}\n"
        "pulse = {{ shape = 'cw', wavelength = 1e-6, peak_power = {}, {} }}\nelement = [{}]",
        plane, power, pulse, elements);
}

std::string vacuum(double length) {
    return fmt::format("{{ kind = 'gap', material = 'vacuum', length = {} }}", length);
}

std::string silica(double length) {
    return fmt::format("{{ kind = 'bulk', material = 'fused-silica', raman = 'none', saves = 1, length = {} }}",
                       length);
}

std::string filter(const std::string& keys) {
    return "{ kind = 'filter', " + keys + " }, ";
}

std::string pulse(double wavelength, double t0, double power, const std::string& element,
                  const std::string& more = "") {
    return fmt::format(
        "pulse = {{ shape = 'gaussian', wavelength = {}, t0 = {}, peak_power = {}{} }}\nelement = {{ {} }}\n",
        wavelength, t0, power, more, element);
}

Project on_cpu(const std::string& setup, const std::vector<std::string>& assignments = {}) {
    return project_of("pulse", setup, assignments);
}

constexpr const char *square = "geometry = 'cartesian', points = 64, width = 2e-3",
                     *disc = "geometry = 'radial', points = 96, radius = 2e-3",
                     *strip = "geometry = 'cartesian', points = [256, 8], width = 5e-3";

class PulseBeamChecks : public OnEveryBackend {
protected:
    static Project chain(const std::string& setup) { return project(setup, "pulse"); }
};

/// The absorber takes what a collapse sheds before the only row. Marburger's formula puts that at 18.5 mm.
std::string self_focusing(double length) {
    return "stepper.tolerance = 1e-4\n" +
           beam("geometry = 'radial', points = 64, radius = 4e-4, absorber = 3e3, absorber_width = 0.4", "waist = 1e-4",
                silica(length), 11.3e6);
}

TEST_P(PulseBeamChecks, StepsPauseForLooksBetweenRows) {
    // This beam would go round the box, and end where it began.
    const auto wrap = reason_to_stop(chain(beam("geometry = 'cartesian', points = [64, 8], width = 5e-3",
                                                "beam = 'exp(-x^2/5e-4^2 + i*2e4*x)'", silica(2.28)) +
                                           "\nstepper.max_step = 0.1"));
    EXPECT_THAT(wrap.value().cause(), HasSubstr("wraps round"));
    EXPECT_THAT(reason_to_stop(chain(self_focusing(0.05))).value().cause(),
                AllOf(HasSubstr("collapse"), testing::ContainsRegex("z = 1[6-9]")));
}

ORRERY_INSTANTIATE(PulseBeamChecks, "avx2", "cuda", "vulkan");

TEST(PulseBeams, ThatCollapseAreStoppedAndThoseThatSelfFocusAreNot) {
    expect_stop(on_cpu(self_focusing(0.05), {"setup.transverse.points=128"}), "length", "collapses");
    const Results before(on_cpu(self_focusing(0.012)));
    EXPECT_GT(before.last("peak_intensity"), 2 * before["peak_intensity"][0].real());
    EXPECT_THAT(before.notes(), Not(HasSubstr("warning")));
}

TEST(PulseBeams, ThatTheGridCannotHoldAreStoppedWithTheCure) {
    const std::string lens = "{ kind = 'lens', focal_length = 0.02 }, ",
                      fine = "geometry = 'radial', points = 300, radius = 2e-3";
    const std::vector<std::array<std::string, 3>> stopped{
        {beam(strip, "beam = 'exp(-x^2/5e-4^2 + i*2*pi/1e-6*0.01*x)'", vacuum(0.5)), "width", "wraps round"},
        {beam(square, "waist = 1e-3", vacuum(0.01)), "width", "edge"},
        {beam(square, "waist = 3e-5", vacuum(1e-4)), "points", "does not resolve"},
        {beam(square, "beam = 'exp(-r^2/3e-4^2 + i*2e5*x)'", vacuum(1e-3)), "points", "tilt"},
        {beam(square, "waist = 3e-4", filter("phase = '6.5e4*y'") + filter("phase = '6.5e4*y'") + vacuum(1e-3)),
         "points", "tilt"},
        {beam(square, "waist = 3e-4", filter("transmission = 'cos(8e4*x)^2'") + vacuum(1e-4)), "points", "ripple"},
        {beam(disc, "waist = 7e-4", lens + vacuum(0.02)), "points", "lens"},
        {beam(disc, "waist = 7e-4", filter("transmission = 'r < 4.05e-4'") + vacuum(1e-4)), "points", "hard edge"},
        {beam(fine, "waist = 7e-4", filter("transmission = 'r < 5.02e-4'") + vacuum(0.1)), "absorber", "reflects"},
        {beam(disc, "waist = 1.5e-4", vacuum(0.8)), "radius", "reflects"},
        {beam(disc, "waist = 1.5e-4, focus = 0.8", vacuum(0.8)), "radius", "`focus`"},
        {beam(disc + std::string(", absorber = 0.1"), "waist = 1.5e-4", vacuum(0.8)), "", "gets through the absorber"},
        {beam("geometry = 'radial', points = 96, radius = 2e-5, coupling = 'envelope'", "waist = 1e-6", vacuum(5e-6)),
         "coupling", "paraxial"}};
    for (const auto& [setup, key, words] : stopped) expect_stop(on_cpu(setup), key, words);
}

TEST(PulseBeams, ThatFillAPeriodicBoxHaveNoEdgeUntilALensMakesOne) {
    // At the Talbot distance of 2 d²/λ a grating is imaged.
    const Results talbot(
        on_cpu(beam(square, "beam = 1", filter("transmission = '(1 + cos(2*pi*x/5e-4))^2/4'") + vacuum(0.5))));
    const std::vector<double> fluence = to_doubles(talbot["fluence"]);
    for (std::size_t k = 0; k < 64; ++k) EXPECT_NEAR(fluence[2 * 4096 + k], fluence[4096 + k], 1e-6 * fluence[0]);
    const auto reason =
        reason_to_stop(on_cpu(beam(square, "beam = 1", "{ kind = 'lens', focal_length = 1 }, " + vacuum(0.5))));
    ASSERT_TRUE(reason);
    EXPECT_THAT(reason->cause(), HasSubstr("wraps round"));
}

TEST(PulseBeams, EitherStopOrHaveTheirPeakRightWhateverTheGrid) {
    const auto focus = [](int points) {
        return on_cpu(beam(fmt::format("geometry = 'radial', points = {}, radius = 5e-4", points), "waist = 1e-4",
                           silica(0.017), 11.3e6));
    };
    const double truth = Results(focus(192)).last("peak_intensity");
    for (const int points : {24, 48, 64, 80, 96, 112}) {
        if (!reason_to_stop(focus(points))) {
            EXPECT_NEAR(Results(focus(points)).last("peak_intensity") / truth, 1, 0.01) << points;
        }
    }
    EXPECT_FALSE(reason_to_stop(focus(112)));
}

TEST(PulseBeams, ATightWaistChoosesTheExactCoupling) {
    const auto tight = [](const char* more) {
        return Results(on_cpu(beam(fmt::format("geometry = 'radial', points = 96, radius = 2e-5{}", more),
                                   "waist = 1e-6", vacuum(5e-6))));
    };
    EXPECT_EQ(tight("").last("beam_radius"), tight(", coupling = 'uppe'").last("beam_radius"));
}

TEST(PulseBeams, ThatWalkOffNeedACartesianGrid) {
    expect_stop(
        on_cpu("grid = { points = 16, window = '800e-9/299792458' }\n"
               "transverse = { geometry = 'radial', points = 16, radius = 1e-4 }\n"
               "pulse = { shape = 'cw', wavelength = 8e-7, peak_power = 1, waist = 3e-5, polarisation = 'y' }\n"
               "element = { kind = 'crystal', material = 'bbo', interaction = 'ooe', phase_match = [8e-7, 8e-7], "
               "band = [3.5e-7, 1e-6], n2 = 0, length = 6e-5, saves = 1 }"),
        "geometry", "walk-off");
}

TEST(PulseBeams, LooksBetweenRowsLeaveResumingExact) {
    EXPECT_GT(expect_same_bits_in_pieces(on_cpu(beam("geometry = 'radial', points = 112, radius = 5e-4", "waist = 1e-4",
                                                     "{ kind = 'lens', focal_length = 1 }, " + silica(0.017), 11e6))),
              1);
}

TEST(PulseTables, ThatDoNotCoverTheLightStopIt) {
    const std::string short_rows = "[[1540e-9, 0.5], [1560e-9, 0.9]]";
    for (const auto& [element, key] : std::vector<std::array<std::string, 2>>{
             {"kind = 'filter', transmission = " + short_rows, "transmission"},
             {"kind = 'filter', transmission = [[4e-7, 0], [5e-7, 1], [6e-7, 0]]", "transmission"},
             {"kind = 'filter', phase = " + short_rows, "phase"},
             {"kind = 'fibre', length = 1, loss = " + short_rows, "loss"},
             {"kind = 'amplifier', length = 1, gain = 1, lineshape = " + short_rows, "lineshape"},
             {"kind = 'fibre', length = 1, n2 = 3e-20, area = [[1540e-9, 8e-11], [1560e-9, 9e-11]]", "area"},
             {"kind = 'bulk', length = 1e-3, material = { b = [1.1], c = [0.009], range = [1.54e-6, 1.56e-6] }",
              "material"}})
        expect_stop(on_cpu(pulse(1550e-9, 60e-15, 1, element)), key, "outside the range", false);
    // A filter that is shut at its ends, and air, whose dispersion is too small to matter beyond 1.69 µm.
    for (const char* element :
         {"kind = 'filter', transmission = [[1.45e-6, 0], [1.55e-6, 1], [1.65e-6, 0]]", "kind = 'gap', length = 0.1"})
        EXPECT_FALSE(reason_to_stop(on_cpu(pulse(1550e-9, 15e-15, 1, element)))) << element;
}

TEST(PulseTables, AWeakProbeCountsAsMuchAsItsPump) {
    expect_stop(on_cpu("pulse = [{ shape = 'gaussian', wavelength = 1.5e-6, t0 = 1e-12, peak_power = 1e6 }, "
                       "{ shape = 'gaussian', wavelength = 1.6e-6, t0 = 1e-12, peak_power = 1 }]\n"
                       "element = { kind = 'filter', transmission = [[1.45e-6, 0.9], [1.55e-6, 0.8]] }"),
                "transmission", "setup.pulse.1", false);
}

TEST(PulseTables, ATransmissionInPerCentIsRefusedWithItsShare) {
    for (const std::string transmission : {"90", "[[1e-6, 80], [2e-6, 100]]"}) {
        const Project project = on_cpu(pulse(1.5e-6, 1e-13, 1, "kind = 'filter', transmission = " + transmission));
        const Results run(fixed(project, reason_to_stop(project).value().fix()));
        EXPECT_NEAR(run.last("energy") / run["energy"][0].real(), 0.9, 1e-4);
    }
}

TEST(PulseTables, AWrappedPhaseIsTheSameAsTheWholeOne) {
    const auto field = [](bool is_wrapped) {
        std::string rows;
        for (int k = -40; k <= 40; ++k) {
            const double phase = 0.02 * k * k - k;
            rows += fmt::format("[{}, {}],", 1550e-9 + 2e-9 * k, is_wrapped ? std::remainder(phase, 2 * pi) : phase);
        }
        return Results(on_cpu("grid = { points = 256, window = 8e-12 }\n" +
                              pulse(1550e-9, 1e-13, 1, "kind = 'filter', phase = [" + rows + "]")))["field"];
    };
    EXPECT_LT(deviation(field(true), field(false)).relative, 1e-12);
}

/// An index with β₂ = −20 ps²/km throughout, in rows of equal frequency, through which the peak falls to 1/√5.
Project rounded_fibre(int decimals, int wavelength_decimals) {
    const double centre = 2 * pi * light_speed / 1550e-9;
    std::string rows;
    for (int k = -80; k <= 80; ++k) {
        const double offset = 1.5e12 * k,
                     beta = (1.444 * centre + 1.463 * offset) / light_speed - 1e-26 * offset * offset;
        rows += fmt::format("['{:.{}f} nm', {:.{}f}],", 2e9 * pi * light_speed / (centre + offset), wavelength_decimals,
                            beta * light_speed / (centre + offset), decimals);
    }
    return on_cpu(pulse(1550e-9, 5e-13, 1, "kind = 'fibre', length = 25, saves = 1, index = [" + rows + "]"));
}

TEST(PulseTables, AnIndexIsSmoothedToItsRoundingOrRefused) {
    for (const auto& [decimals, of_wavelength] : {std::pair{6, 9}, {8, 9}, {12, 1}})
        EXPECT_NEAR(Results(rounded_fibre(decimals, of_wavelength)).last("peak_power") * std::sqrt(5.0), 1, 0.01)
            << decimals;
    expect_stop(rounded_fibre(4, 9), "index", "makes β₂ uncertain", false);
}

TEST(PulseBands, ThatLeaveOutLightAreWidened) {
    const std::string
        crystal = "kind = 'crystal', material = 'bbo', interaction = 'ooe', area = 1e-8, length = 3e-5, saves = 1, ",
        field =
            "kind = 'capillary', gas = 'argon', radius = 1e-4, propagation = 'field', saves = 1, ionisation = 'none', ";
    for (const char* cut : {"phase_match = [8e-7, 8e-7]", "theta = '29.2 deg'"})
        expect_stop(on_cpu(pulse(8e-7, 2e-14, 1, crystal + "band = [5e-7, 1.1e-6], " + cut, ", polarisation = 'y'")),
                    "band", "400 nm");
    expect_stop(on_cpu(pulse(8e-7, 1e-14, 1, field + "length = 1e-3, band = [6e-7, 8.2e-7]")), "band", "removes");
    expect_stop(on_cpu("grid = { points = 512, window = 2.5e-13 }\n" +
                       pulse(8e-7, 2e-14, 4e9, field + "length = 0.2, band = [7e-7, 9.2e-7]")),
                "band", "reaches");
    expect_stop(on_cpu("grid = { points = 64, window = 1.2e-14 }\npulse = { shape = 'cw', wavelength = 8e-7, "
                       "peak_power = 1, polarisation = 'y' }\n"
                       "element = { " +
                       crystal + "band = [3.5e-7, 1e-6], theta = 0.5 }"),
                "grid.window", "periods");
}

/// β₂ at 1 atm and 273.15 K, from the row's figures.
double curvature_of(const char* gas, double wavelength) {
    const Results run(
        on_cpu("grid = { points = 64, window = 2e-11 }\n" +
               pulse(wavelength, 1e-12, 1,
                     fmt::format("kind = 'gas', gas = '{}', pressure = '1 atm', temperature = 273.15, n2 = 0, "
                                 "raman = 'none', length = 1e-3, saves = 1",
                                 gas))));
    return -run["figures"][0].real() * wavelength * wavelength / (2 * pi * light_speed);
}

TEST(PulseGases, AirFollowsPeckAndReederThroughTheUltraviolet) {
    // Their fit is independent of those for nitrogen and oxygen, and is for 288.15 K.
    const auto beta = [](double sigma) {
        const double refractivity =
            8.06051e-5 + 2.480990e-2 / (132.274 - sigma * sigma) + 1.74557e-4 / (39.32957 - sigma * sigma);
        return 2e6 * pi * sigma * refractivity * 288.15 / 273.15;
    };
    for (const double micrometres : {0.205, 0.23, 0.27, 0.3, 0.35, 0.4, 0.8, 1.6}) {
        const double sigma = 1 / micrometres, step = 1e-3,
                     expected = (beta(sigma + step) - 2 * beta(sigma) + beta(sigma - step)) /
                                std::pow(2e6 * pi * light_speed * step, 2);
        EXPECT_NEAR(curvature_of("air", 1e-6 * micrometres) / expected, 1, 0.05) << micrometres;
    }
}

TEST(PulseGases, APulseAcrossTheJoinOfTwoFitsSpreadsAsItsDispersionSays) {
    for (const double wavelength : {270e-9, 400e-9}) {
        const double length = 4e-28 / curvature_of("xenon", wavelength);
        const Results run(
            on_cpu(pulse(wavelength, 2e-14, 1,
                         fmt::format("kind = 'gas', gas = 'xenon', pressure = '1 atm', temperature = 273.15, n2 = 0, "
                                     "length = {}, saves = 1",
                                     length))));
        EXPECT_NEAR(run.last("peak_power") * std::sqrt(2.0), 1, 2e-3) << wavelength;
    }
}

TEST(PulseGases, ASlowPulseSeesTheRotationalResponseOnAnyGrid) {
    const auto phase = [](std::size_t points) {
        const Array field = Results(
            on_cpu(fmt::format("grid = {{ points = {}, window = 6e-11 }}\n", points) +
                   pulse(8e-7, 5e-12, 1e6,
                         "kind = 'gas', gas = 'nitrogen', n2 = 0, area = 1e-8, length = 0.1, saves = 1")))["field"];
        return std::arg(field[points + points / 2] / field[points / 2]);
    };
    for (const std::size_t points : {64, 128, 512}) EXPECT_NEAR(phase(points) / phase(8192), 1, 0.01) << points;
}

TEST(PulseGases, ThatAreFarFromIdealAreRefused) {
    const auto cell = [](const char* gas) {
        return on_cpu(
            pulse(8e-7, 1e-13, 1,
                  fmt::format("kind = 'gas', gas = '{}', pressure = '12 bar', n2 = 0, length = 1e-3, saves = 1", gas)));
    };
    expect_stop(cell("xenon"), "pressure", "no longer ideal", false);
    EXPECT_FALSE(reason_to_stop(cell("neon")));
}

/// Of the neutrals, in a thin cell.
double share_ionised(double wavelength, double intensity, const std::string& more) {
    const Results run(
        on_cpu("grid = { points = 2048, window = 3e-13 }\n" +
               pulse(wavelength, 3e-14, intensity * 1e-8,
                     "kind = 'gas', gas = 'xenon', pressure = 100, area = 1e-8, length = 1e-6, saves = 1, "
                     "stepper = { method = 'rk4ip', step = 1e-6 }" +
                         more)));
    return run.last("electron_density") * 1.380649e-23 * 293.15 / 100;
}

TEST(PulsePlasma, TheDefaultRateGoesFromTunnellingToAPowerOfTheIntensity) {
    const std::string ppt = ", ionisation = { model = 'ppt' }";
    // The Keldysh parameter is 0.3 here.
    EXPECT_NEAR(share_ionised(3.4e-6, 5e17, "") / share_ionised(3.4e-6, 5e17, ", ionisation = { model = 'adk' }"), 1,
                0.3);
    // It takes 12.13/4.66 photons.
    EXPECT_NEAR(std::log2(share_ionised(266e-9, 2e16, ppt) / share_ionised(266e-9, 1e16, ppt)), 2.6, 0.15);
    EXPECT_NEAR(share_ionised(8e-7, 3e17, ppt + ", propagation = 'field', band = [3e-7, 3e-6]") /
                    share_ionised(8e-7, 3e17, ppt),
                1, 0.05);
}

TEST(PulsePlasma, IsLeftOutOfWeakLightAndOnRequest) {
    const auto notes = [](double power, const char* more) {
        return Results(on_cpu(pulse(
                           8e-7, 2e-14, power,
                           fmt::format("kind = 'gas', gas = 'argon', area = 1e-8, length = 1e-4, saves = 1{}", more))))
            .notes();
    };
    EXPECT_THAT(notes(1e10, ""), HasSubstr("included the plasma"));
    EXPECT_THAT(notes(1e10, ", ionisation = 'none'"), Not(HasSubstr("plasma")));
    EXPECT_THAT(notes(1e8, ""), Not(HasSubstr("plasma")));
}

TEST(PulsePlasma, AtAFocusBetweenRowsIsSeen) {
    expect_stop(
        on_cpu(
            pulse(8e-7, 2e-14, 4e9,
                  "kind = 'gas', gas = 'argon', pressure = 100, waist = 2e-5, focus = 0.01, length = 0.02, saves = 1")),
        "ionisation", "% of the neutrals", false);
}

TEST(PulsePlasma, NearTheCriticalDensityStopsTheRun) {
    // 2 % of the neutrals are a third of the critical density.
    expect_stop(on_cpu(pulse(8e-7, 3e-14, 1e9,
                             "kind = 'bulk', material = 'yag', n2 = 0, area = 1e-8, length = 1e-10, saves = 1, "
                             "ionisation = { model = 'multiphoton', photons = 1, cross_section = 4e-6, potential = '1 "
                             "eV', density = 3e28 }")),
                "ionisation", "of the critical one", false);
}

TEST(PulsePlasma, ThatWasNotForeseenStopsTheRun) {
    // The chirp is hidden in a formula, and the filter takes it out.
    expect_stop(on_cpu("grid = { points = 2048, window = 1.2e-11 }\n"
                       "pulse = { shape = 'formula', wavelength = 8e-7, formula = 'exp(-t^2/(2*(4e-28 - i*2e-26)))', "
                       "peak_power = 2e8 }\n"
                       "element = [{ kind = 'filter', gdd = -2e-26 }, { kind = 'gas', gas = 'argon', area = 1e-8, "
                       "length = 1e-3, saves = 1 }]"),
                "ionisation", "omits the plasma");
}

TEST(PulseMaterials, EachHasItsNonlinearIndex) {
    for (const char* material : {"bk7", "sf11", "caf2", "sapphire", "yag", "air"}) {
        const std::string element = fmt::format("material = '{}', length = 0.01, saves = 1", material);
        const double power = material == std::string("air") ? 1e8 : 1e5;
        EXPECT_GT(
            Results(on_cpu(pulse(8e-7, 1e-13, power, "kind = 'bulk', area = 1e-8, " + element))).last("b_integral"),
            5e-3)
            << material;
        EXPECT_EQ(Results(on_cpu(pulse(8e-7, 1e-13, power, "kind = 'gap', " + element))).last("b_integral"), 0)
            << material;
    }
}

TEST(PulseMaterials, AGapOfAirShiftsThePhaseAsTheGasDoes) {
    for (const double t0 : {1e-14, 1e-13, 1e-12}) {
        const auto mean_phase = [&](const char* kind) {
            const auto field = [&](double power) {
                return Results(on_cpu(
                    fmt::format("grid = {{ points = 512, window = {} }}\n", 12 * t0) +
                    pulse(8e-7, t0, power, fmt::format("{}, area = 1e-8, length = 0.01, saves = 1", kind))))["field"];
            };
            const Array strong = field(1e8), weak = field(1);
            std::complex<double> overlap;
            for (std::size_t j = 512; j < 1024; ++j) overlap += strong[j] * std::conj(weak[j]);
            return std::arg(overlap);
        };
        EXPECT_NEAR(mean_phase("kind = 'gap'") /
                        mean_phase("kind = 'gas', gas = 'air', pressure = '1 atm', temperature = 288.15"),
                    1, 0.03)
            << t0;
    }
}

TEST(PulseSeeds, ThatFloat32WouldDrownAreRefused) {
    expect_stop(on_cpu("pulse = [{ shape = 'gaussian', wavelength = 1.5e-6, t0 = 1e-13, peak_power = 1e4 }, "
                       "{ shape = 'gaussian', wavelength = 1.6e-6, t0 = 1e-13, peak_power = 1e-9 }]\nelement = { kind "
                       "= 'filter' }",
                       {"compute.precision=float32"}),
                "compute.precision", "rounding");
}

}  // namespace
}  // namespace orrery::test

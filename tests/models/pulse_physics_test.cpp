#include <fmt/format.h>

#include <numbers>

#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using std::numbers::pi;
constexpr double light_speed = 299792458, epsilon0 = 8.8541878128e-12, charge = 1.602176634e-19,
                 electron_mass = 9.1093837015e-31, boltzmann = 1.380649e-23;

/// One period of 1200 nm, in which bin 8 is that wave and bin 9 its second harmonic.
constexpr const char* one_period = "grid = { points = 16, window = '1200e-9/299792458' }\n";

/// Of the last row, as a share of the input's energy.
double share_in(const Results& run, std::size_t component, std::size_t bin) {
    const Array spectrum = run["spectrum"];
    const std::size_t n = spectrum.shape[2], last = (spectrum.shape[0] - 1) * spectrum.shape[1] * n;
    const std::vector<double> frequency = to_doubles(run["frequency"]);
    return spectrum[last + component * n + bin].real() * (frequency[1] - frequency[0]) / run["energy"][0].real();
}

/// n² = 1 + b at all wavelengths.
std::string flat(double b) {
    return fmt::format("{{ b = [{}], c = [0], range = ['0.2 um', '4 um'] }}", b);
}

/// Γ in tanh²(Γz), for doubling 1200 nm where both waves have the index n.
double doubling_rate(double d, double intensity, double n) {
    return 2 * pi / 1.2e-6 * d * std::sqrt(2 * intensity / (epsilon0 * light_speed * n * n * n));
}

Project on_cpu(const std::string& setup, const std::vector<std::string>& assignments = {}) {
    return project_of("pulse", setup, assignments);
}

class PulsePhysics : public OnEveryBackend {
protected:
    static Project chain(const std::string& setup) { return project(setup, "pulse"); }
};

TEST_P(PulsePhysics, EachInteractionDoublesAsTheHyperbolicTangentSays) {
    const double efficiency = std::pow(std::tanh(doubling_rate(5e-12, 1e14, 2) * 3e-4), 2);
    // The last is the component that gets the harmonic.
    for (const auto& [interaction, polarisation, component] :
         {std::tuple{"ooe", "'y'", 0}, {"eee", "'x'", 0}, {"oee", "'x'", 1}}) {
        const Results run(chain(
            fmt::format("{}pulse = {{ shape = 'cw', wavelength = '1200 nm', peak_power = 1e8, polarisation = {} }}\n"
                        "element = {{ kind = 'crystal', material = {{ o = {}, e = {} }}, interaction = '{}', theta = "
                        "1, d_eff = '5 pm/V', "
                        "area = '1 mm^2', band = ['500 nm', '2 um'], length = '0.3 mm', saves = 1 }}",
                        one_period, polarisation, flat(3), flat(3), interaction)));
        EXPECT_NEAR(share_in(run, component, 9), efficiency, by_precision(1e-7, 2e-5)) << interaction;
    }
}

TEST_P(PulsePhysics, PolingGivesTwoOverPiOfTheAmplitudeWithEitherStepper) {
    // The phase slips by π in each of 6 domains.
    const double period = 6e-7 / 0.02,
                 expected = std::pow(doubling_rate(5e-12, 1e6, 2) * 3 * period * 2 / pi, 2) * 2 / 2.02;
    const double n1 = 2, n2 = 2.02, c = (n2 * n2 - n1 * n1) / ((n2 * n2 - 1) / 0.36 - (n1 * n1 - 1) / 1.44);
    const std::string wave =
        fmt::format("{{ b = [{}], c = [{}], range = ['0.4 um', '4 um'] }}", (n1 * n1 - 1) * (1 - c / 1.44), c);
    for (const char* stepper : {"{ method = 'rk4ip', step = '1.3 um' }", "{ max_step = '1.3 um' }"}) {
        const Results run(
            chain(fmt::format("{}pulse = {{ shape = 'cw', wavelength = '1200 nm', peak_power = 1 }}\nstepper = {}\n"
                              "element = {{ kind = 'crystal', material = {{ o = {}, e = {} }}, interaction = 'eee', "
                              "phase_match = ['1.2 um', '1.2 um'], "
                              "d_eff = '5 pm/V', area = '1 mm^2', band = ['500 nm', '2 um'], length = {}, saves = 4 }}",
                              one_period, stepper, wave, wave, 3 * period)));
        EXPECT_NEAR(run["poling_period"][0].real() / period, 1, 1e-9);
        EXPECT_NEAR(share_in(run, 0, 9) / expected, 1, by_precision(1e-5, 1e-4)) << stepper;
    }
}

TEST_P(PulsePhysics, AFieldWithoutItsHarmonicsIsTheEnvelope) {
    const std::string setup =
        "grid = { points = 512, window = '250 fs' }\nstepper = { method = 'rk4ip', step = '20 um' }\n"
        "pulse = { shape = 'gaussian', wavelength = '1.2 um', fwhm = '40 fs', peak_power = '100 MW' }\n"
        "element = { kind = 'bulk', material = 'fused-silica', area = 1e-8, length = '0.4 mm', saves = 1, raman = "
        "'none'";
    const Results field(chain(setup + ", propagation = 'field', band = ['0.7 um', '3.5 um'] }")),
        envelope(chain(setup + " }"));
    EXPECT_NEAR(field.last("b_integral"), 0.565, 0.01);
    EXPECT_LT(deviation(field["spectrum"], envelope["spectrum"]).relative, 1e-3);
    EXPECT_NEAR(field.last("energy") / field["energy"][0].real(), 1, by_precision(1e-8, 1e-5));
}

TEST_P(PulsePhysics, TheExtraordinaryWaveWalksOffByTheSlopeOfItsIndex) {
    const auto index = [](double theta) { return 1 / std::hypot(std::cos(theta) / 2, std::sin(theta) / 1.8); };
    const Results run(chain(fmt::format(
        "{}transverse = {{ geometry = 'cartesian', points = [16, 24], width = ['150 um', '200 um'] }}\n"
        "pulse = {{ shape = 'cw', wavelength = '1200 nm', peak_power = 1, waist = '25 um', polarisation = 'y' }}\n"
        "element = {{ kind = 'crystal', material = {{ o = {}, e = {} }}, interaction = 'eee', theta = 0.6, angle = '90 "
        "deg', d_eff = 0, "
        "band = ['1 um', '2 um'], length = '0.1 mm', saves = 1 }}",
        one_period, flat(3), flat(2.24))));
    EXPECT_NEAR(run["beam_centre"][3].real(), -1e-4 * std::log(index(0.6001) / index(0.5999)) / 2e-4, 1e-10);
}

ORRERY_INSTANTIATE(PulsePhysics, "baseline", "avx2", "avx512", "cuda", "vulkan");

class PulseTerms : public PulsePhysics {};

/// 250 points leave lanes unused.
TEST_P(PulseTerms, ASaturatedAmplifierFollowsFrantzAndNodvikAtEveryRadius) {
    const std::string light =
                          "grid = { points = 250, window = '8 ns' }\npulse = { shape = 'gaussian', wavelength = '1 "
                          "um', t0 = '0.7 ns', energy = 1",
                      amplifier =
                          " }\nelement = { kind = 'amplifier', gain = '40*z/0.1', saturation_fluence = '1 J/cm^2', "
                          "length = 0.1, saves = 1, ";
    const auto amplified = [](double fluence) { return 1e4 * std::log1p(std::exp(2) * std::expm1(fluence / 1e4)); };
    EXPECT_NEAR(Results(chain(light + amplifier + "area = '2 cm^2' }")).last("energy") / (2e-4 * amplified(5e3)), 1,
                1e-4);
    for (const char* coupling : {"envelope", "uppe"}) {
        const Results beam(
            chain(fmt::format("transverse = {{ geometry = 'radial', points = 19, radius = '3 cm', coupling = '{}' "
                              "}}\n{}, waist = '1 cm'{}material = 'yag' }}",
                              coupling, light, amplifier)));
        const std::vector<double> fluence = to_doubles(beam["fluence"]);
        for (std::size_t m = 0; m < 8; ++m)
            EXPECT_NEAR(fluence[19 + m] / amplified(fluence[m]), 1, 2e-4) << coupling << m;
    }
}

TEST_P(PulseTerms, GainThatTheMeanPowerSaturatesFollowsItsLine) {
    // The light is where the Lorentzian is ½, so ln(E/E₀) + ½(E − E₀)/E_sat = ½gz.
    const Results run(
        chain("grid = { points = 16, window = '1 ns' }\npulse = { shape = 'cw', wavelength = '1 um', peak_power = 1, "
              "polarisation = 'circular' }\n"
              "element = { kind = 'amplifier', gain = 6, saturation = 'average', saturation_energy = '3 nJ', lineshape "
              "= 'lorentzian', "
              "gain_wavelength = '1.1 um', gain_bandwidth = '220 nm', length = 1, saves = 1 }"));
    EXPECT_NEAR(std::log(run.last("energy") / 1e-9) + (run.last("energy") - 1e-9) / 6e-9, 3, by_precision(1e-6, 1e-4));
}

TEST_P(PulseTerms, MultiphotonIonisationLeavesItsDoseAndCostsItsPotential) {
    const std::string light =
                          "grid = { points = 128, window = '400 fs' }\npulse = { shape = 'gaussian', wavelength = '800 "
                          "nm', t0 = '30 fs', peak_power = 1e9",
                      gas =
                          " }\nelement = { kind = 'gas', gas = 'xenon', n2 = 0, self_steepening = false, pressure = "
                          "'10 mbar', length = '20 um', "
                          "saves = 1, stepper = { max_step = 1 }, "
                          "ionisation = { model = 'multiphoton', photons = 5, cross_section = 3e-73 }";
    const double neutrals = 1e3 / (boltzmann * 293.15);
    const auto electrons = [&](double intensity) {
        return -neutrals * std::expm1(-3e-73 * std::pow(intensity, 5) * 30e-15 * std::sqrt(pi / 5));
    };
    const Results thin(chain(light + ", polarisation = 'circular'" + gas + ", area = 1e-8 }"));
    EXPECT_NEAR(thin.last("electron_density") / electrons(1e17), 1, 0.01);
    EXPECT_EQ(thin["electron_density"][0].real(), 0);
    const double cost = electrons(1e17) * 2e-13 * 12.13 * charge / thin["energy"][0].real();
    EXPECT_NEAR((1 - thin.last("energy") / thin["energy"][0].real()) / cost, 1, by_precision(0.02, 0.1));

    const Results beam(chain("transverse = { geometry = 'radial', points = 21, radius = '0.25 mm' }\n" + light +
                             ", waist = '80 um'" + gas + " }"));
    const std::vector<double> density = to_doubles(beam["electron_density"]), fluence = to_doubles(beam["fluence"]);
    for (std::size_t m = 0; m < 8; ++m)
        EXPECT_NEAR(density[21 + m] / electrons(fluence[21 + m] / (30e-15 * std::sqrt(pi))), 1, 2e-3) << m;
}

TEST_P(PulseTerms, TunnellingIsTheSameWithAndWithoutTheCarrier) {
    const std::string setup =
        "grid = { points = 4096, window = '200 fs' }\npulse = { shape = 'gaussian', wavelength = '800 nm', t0 = '18 "
        "fs', peak_power = 1.3e10 }\n"
        "element = { kind = 'gas', gas = 'argon', n2 = 0, pressure = '0.1 bar', area = 1e-8, length = '20 um', saves = "
        "1, "
        "ionisation = { model = 'adk' }, stepper = { method = 'rk4ip', step = '10 um' }";
    const Results envelope(chain(setup + " }")),
        field(chain(setup + ", propagation = 'field', band = ['300 nm', '4 um'] }"));
    EXPECT_NEAR(field.last("electron_density") / envelope.last("electron_density"), 1, 0.03);
    // Behind the pulse the plasma has the index 1 − ρ_e/2ρ_c.
    const double omega = 2 * pi * light_speed / 800e-9,
                 critical = epsilon0 * electron_mass * std::pow(omega / charge, 2);
    const Array values = envelope["field"];
    EXPECT_NEAR(std::arg(values[4096 + 2600] / values[2600]) /
                    (-omega / light_speed * 20e-6 * envelope.last("electron_density") / (2 * critical)),
                1, 0.03);
}

TEST_P(PulseTerms, AFlowOfAirIsManyShortCellsOfIt) {
    // The window is several dephasing times at the exit, and none at the entrance.
    const std::string light =
        "grid = { points = 1000, window = '20 ps' }\nstepper = { method = 'rk4ip', step = '1 mm' }\n"
        "pulse = [{ shape = 'gaussian', wavelength = '800 nm', t0 = '100 fs', peak_power = '10 MW', delay = '-8.5 ps' "
        "}, "
        "{ shape = 'cw', wavelength = '800 nm', peak_power = '1 kW' }]\nelement = ";
    const char* cell =
        "{{ kind = 'capillary', gas = 'air', radius = '50 um', saves = 1, length = {}, pressure = {} }},";
    std::string cells;
    for (int k = 0; k < 20; ++k)
        cells += fmt::format(fmt::runtime(cell), 1e-3, 1e5 * std::sqrt(100 + 3500 * (k + 0.5) / 20));
    const auto probe_phases = [&](const std::string& elements) {
        const Array field = Results(chain(light + "[" + elements + "]\n[compute]\naccept = ['range']"))["field"];
        std::vector<double> phases;
        for (std::size_t j = 150; j < 950; ++j) phases.push_back(std::arg(field[field.size() - 1000 + j] / field[j]));
        return Array({phases.size()}, phases);
    };
    const Array flow = probe_phases(fmt::format(fmt::runtime(cell), 0.02, "['10 bar', '60 bar']"));
    EXPECT_THAT(to_doubles(flow), AllOf(Contains(testing::Gt(2e-3)), Not(Contains(testing::IsNan()))));
    EXPECT_LT(deviation(flow, probe_phases(cells)).relative, by_precision(5e-3, 2e-2));
}

TEST_P(PulseTerms, TheAxisOfAWideBeamFaresAsAPlaneWaveDoes) {
    const std::string light =
        "grid = { points = 360, window = '120 fs' }\nstepper = { method = 'rk4ip', step = '0.1 mm' }\n"
        "pulse = { shape = 'gaussian', wavelength = '800 nm', fwhm = '20 fs', peak_power = 1e14";
    const double area = pi * 1e-4 / 2;
    for (const char* more : {"", ", propagation = 'field', band = ['410 nm', '3 um']"}) {
        const std::string gas = fmt::format(
            " }}\nelement = {{ kind = 'gas', gas = 'air', ionisation = {{ model = 'adk', collision_time = '9 fs' }}, "
            "length = '0.2 mm', saves = 1{}",
            more);
        const Results wave(chain(fmt::format("{}{}, area = {} }}", light, gas, area))),
            beam(chain(fmt::format(
                "transverse = {{ geometry = 'cartesian', points = [10, 12], width = '6 cm' }}\n{}, waist = '1 cm'{} }}",
                light, gas)));
        const Array plane = wave["field"], axis = beam["field"];
        double change = 0;
        for (std::size_t j = 0; j < 360; ++j) change = std::max(change, std::abs(plane[360 + j] - plane[j]));
        // Sample by sample, so that a NaN fails.
        for (std::size_t j = 0; j < 360; ++j)
            ASSERT_LT(std::abs(axis[360 + j] * std::sqrt(area) - plane[360 + j]), 0.01 * change) << more << j;
        EXPECT_NEAR(beam["electron_density"][120 + 65].real() / wave.last("electron_density"), 1, 0.03) << more;
    }
}

TEST_P(PulseTerms, ASlowPulseSeesTheWholeRotationalResponseOfNitrogen) {
    // Without collisions, classical rotors align three quarters as far as in Langevin's equilibrium.
    const Results run(
        chain("grid = { points = 8192, window = '40 ps' }\npulse = { shape = 'gaussian', wavelength = '800 nm', t0 = "
              "'3 ps', peak_power = 1e6 }\n"
              "element = { kind = 'gas', gas = 'nitrogen', n2 = 0, area = 1e-8, length = 0.1, saves = 1, "
              "self_steepening = false }"));
    const double thermal = boltzmann * 293.15,
                 langevin = 1e5 / thermal * std::pow(4 * pi * 6.7e-31, 2) / (45 * thermal * light_speed);
    const Array field = run["field"];
    EXPECT_NEAR(std::arg(field[8192 + 4096] / field[4096]) / (2 * pi / 800e-9 * 0.1 * 1e14 * 0.75 * langevin), 1, 0.03);
}

TEST_P(PulseTerms, NitrogenRevivesAfterThePulseAndNeverBefore) {
    // The phase that a weak continuous wave gains between -0.7 and 0.9 ps.
    const auto probe = [](const char* delay) {
        const Array field = Results(chain(fmt::format(
            "grid = {{ points = 250, window = '4 ps' }}\nstepper = {{ method = 'rk4ip', step = '1 mm' }}\n"
            "pulse = [{{ shape = 'gaussian', wavelength = 8e-7, t0 = '60 fs', peak_power = 1e9, delay = '{}' }}, "
            "{{ shape = 'cw', wavelength = 8e-7, peak_power = 1e6 }}]\n"
            "element = {{ kind = 'gas', gas = 'nitrogen', n2 = 0, ionisation = 'none', area = 1e-8, length = '1 mm', "
            "saves = 1, self_steepening = false }}",
            delay)))["field"];
        std::vector<double> phases;
        for (std::size_t j = 80; j < 180; ++j) phases.push_back(std::abs(std::arg(field[250 + j] / field[j])));
        return phases;
    };
    // The quarter revival comes after 2.1 ps. A cyclic convolution would bring the late pulse's round to -0.5 ps.
    EXPECT_THAT(probe("-1.4 ps"), Contains(testing::Gt(1e-3)));
    EXPECT_THAT(probe("1.4 ps"), testing::Each(testing::Lt(1e-4)));
}

ORRERY_INSTANTIATE(PulseTerms, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(PulseCrystals, KnownCutsComeOut) {
    const auto crystal = [](const char* wavelength, const char* keys) {
        return Results(
            on_cpu(fmt::format("grid = {{ points = 16, window = '{0}/299792458' }}\npulse = {{ shape = 'cw', "
                               "wavelength = {0}, peak_power = 1, polarisation = {{ angle = 1 }} }}\n"
                               "element = {{ kind = 'crystal', phase_match = [{0}, {0}], band = ['0.7 um', '2 um'], "
                               "d_eff = 0, n2 = 0, length = 1e-6, saves = 1, {1} }}",
                               wavelength, keys)));
    };
    EXPECT_NEAR(crystal("800e-9", "material = 'bbo', interaction = 'ooe'").last("crystal_theta") * 180 / pi, 29.21,
                0.005);
    EXPECT_NEAR(crystal("1064e-9", "material = 'bbo', interaction = 'oee'").last("crystal_theta") * 180 / pi, 32.9,
                0.5);
    EXPECT_NEAR(
        crystal("1550e-9", "material = 'mgo-linbo3', interaction = 'eee', temperature = 353.15").last("poling_period"),
        19.20e-6, 5e-9);
}

/// Every term that may meet another, on a beam whose time axis the CPU thins out.
constexpr const char* table = R"(grid = { points = 256, window = '100 fs' }
transverse = { geometry = 'radial', points = 11, radius = '40 um', coupling = 'uppe', absorber = 3e4, absorber_width = 0.7 }
pulse = { shape = 'gaussian', wavelength = '1.2 um', fwhm = '18 fs', peak_power = '3 MW', waist = '15 um', polarisation = { angle = 0.7 } }
stepper = { method = 'rk4ip', step = '3 um' }
element = [
  { kind = 'crystal', material = 'bbo', interaction = 'oee', theta = 0.5, poling_period = '17 um', angle = 0.2, band = ['480 nm', '2.5 um'], length = '24 um', saves = 2 },
  { kind = 'bulk', material = 'yag', n2 = 6e-20, length = '6 um', saves = 2, ionisation = { model = 'multiphoton', cross_section = 1e-35, photons = 3, potential = '3 eV', density = 1e26 } },
  { kind = 'amplifier', material = 'yag', gain = 1e5, saturation_fluence = 100, gain_bandwidth = '0.2 um', length = '6 um', saves = 1 },
  { kind = 'gas', gas = 'xenon', pressure = '9 bar', propagation = 'field', band = ['480 nm', '2.5 um'], length = '6 um', saves = 1 }]
)";

TEST(PulseDevices, RunEveryTermAndAgreeWithTheCpu) {
    const Results cpu(on_cpu(table));
    for (const std::string backend : {"cuda", "vulkan"}) {
        const Results device(on_cpu(table, {"compute.backend=" + backend}));
        for (const std::string kind : {"crystal", "bulk", "amplifier", "gas"})
            EXPECT_THAT(device.notes(), HasSubstr(fmt::format("({}): ran on {}", kind, backend)));
        for (const char* name : {"beam_field", "electron_density"})
            EXPECT_LT(deviation(device[name], cpu[name]).relative, 1e-9) << name;
    }
}

TEST(PulseChains, ResumeToTheSameBitsAndDoNotDependOnThreads) {
    for (const std::string backend : {"cpu", "cuda"})
        EXPECT_GT(expect_same_bits_in_pieces(on_cpu(table, {"compute.backend=" + backend})), 6);
    EXPECT_TRUE(Results(on_cpu(table, {"compute.threads=1"}))["beam_field"].bytes ==
                Results(on_cpu(table, {"compute.threads=3"}))["beam_field"].bytes);
}

TEST(PulsePlanner, ResolvesTheBand) {
    const std::string setup =
        "pulse = { shape = 'gaussian', wavelength = '800 nm', fwhm = '20 fs', peak_power = 1 }\n"
        "element = { kind = 'gas', gas = 'neon', n2 = 0, propagation = 'field', band = ['200 nm', '2 um'], length = "
        "0.01, saves = 1 }";
    for (const char* grid : {"", "grid.window = '1 ps'\n", "grid.points = 512\n"}) {
        const Array time = Results(on_cpu(grid + setup))["time"];
        EXPECT_LE((time[1] - time[0]).real(), 1.000001 * 200e-9 / (4 * light_speed)) << grid;
    }
    EXPECT_THAT(refusal([&] { Results{on_cpu("grid = { points = 512, window = '1 ps' }\n" + setup)}; }),
                AllOf(HasSubstr("band"), HasSubstr("`grid.points` to 5996")));
}

constexpr const char* red =
    "grid = { points = 1024, window = '200 fs' }\npulse = { shape = 'gaussian', wavelength = '800 nm', fwhm = '15 fs', "
    "peak_power = 1e3 }\nelement = { length = 1e-5, saves = 1, ";

TEST(PulseInput, ThatThePhysicsCannotTakeIsRefusedWithTheCure) {
    const std::string field = "kind = 'bulk', material = 'fused-silica', area = 1e-8, propagation = 'field', ",
                      band = "band = ['0.3 um', '2 um'], ", crystal = "kind = 'crystal', area = 1e-8, " + band,
                      two = "setup.pulse.polarisation=y";
    const std::vector<std::array<std::string, 4>> refused{
        {field, "", "element.band", "missing"},
        {field + "band = ['0.3 um', '4 um'], ", "", "element.band", "3.71 µm"},
        {field + "band = ['0.3 um', '0.4 um'], ", "", "element.band", "none of the input"},
        {field + band + "betas = [0], ", "", "element.betas", "envelope"},
        {field + band, two, "element.raman", R"(raman = "none")"},
        {field + band, "setup.element.area=1e-8*(1 + z)", "element.area", "cannot change"},
        {"kind = 'gas', gas = 'air', area = 1e-8, ", two, "element.raman", R"(raman = "none")"},
        {"kind = 'gas', gas = 'air', n2 = 0, ", "", "element.area", "rotational Raman needs"},
        {"kind = 'gas', gas = 'argon', pressure = [1, 2], ", "", "element.pressure", "capillary"},
        {"kind = 'gas', gas = 'argon', area = 1, propagation = 'field', ionisation = { model = 'multiphoton' }, " +
             band,
         "", "ionisation.model", "adk"},
        {"kind = 'bulk', material = 'yag', area = 1, ionisation = { model = 'adk', density = 1 }, ", "",
         "ionisation.potential", "missing"},
        {"kind = 'bulk', material = 'bbo', ", "", "element.material", "crystal"},
        {crystal + "material = 'bk7', interaction = 'eee', ", "", "element.material", "bbo, mgo-linbo3"},
        {crystal + "material = 'bbo', interaction = 'ooe', theta = 1, ", "", "element.interaction", "polarisation"},
        {crystal + "material = 'bbo', interaction = 'ooe', phase_match = ['390 nm', '390 nm'], ", two,
         "element.phase_match", "no angle"},
        {crystal + "material = 'bbo', interaction = 'ooe', theta = 29.2, ", two, "element.theta", "deg"},
        {"kind = 'amplifier', gain = 1, saturation_fluence = 1, ", "", "element.area", "size"},
        {"kind = 'amplifier', gain = 1, lineshape = [[7e-7, 0], [9e-7, 0]], ", "", "element.lineshape", "zero"}};
    for (const auto& entry : refused) {
        const std::vector<std::string> changes = entry[1].empty() ? std::vector<std::string>() : std::vector{entry[1]};
        EXPECT_THAT(refusal([&] { Results{on_cpu(red + entry[0] + "name = 'it' }", changes)}; }),
                    AllOf(HasSubstr(entry[2]), HasSubstr(entry[3])));
    }
}

TEST(PulseInput, ThatStrainsTheModelIsWarnedOf) {
    const std::string
        gas = "kind = 'gas', gas = 'xenon', ionisation = { model = 'adk' }, ",
        crystal = "kind = 'crystal', material = 'bbo', interaction = 'ooe', theta = 0.5, band = ['0.3 um', '2 um']";
    const std::vector<std::tuple<std::string, std::vector<std::string>, std::string>> warned{
        {gas + "area = 1e-8", {}, "Keldysh"},
        {"kind = 'capillary', gas = 'xenon', radius = '1 mm'", {"setup.pulse.peak_power=2e9"}, "higher-order modes"},
        {"kind = 'bulk', material = 'yag', waist = 1e-5", {"setup.pulse.peak_power=1e8"}, "would self-focus"},
        {crystal + ", area = 1", {"setup.pulse.polarisation=x"}, "y (ordinary)"}};
    for (const auto& [keys, changes, words] : warned)
        EXPECT_THAT(Results(on_cpu(red + keys + " }", changes)).notes(), HasSubstr(words));
    EXPECT_THAT(Results(on_cpu(red + crystal + ", area = 1 }", {"setup.pulse.polarisation=y"})).notes(),
                Not(HasSubstr("warning")));
}

}  // namespace
}  // namespace orrery::test

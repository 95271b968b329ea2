#include <fmt/format.h>

#include <numbers>

#include "app/results/result_reading.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using std::numbers::pi;
constexpr double light_speed = 299792458;

/// Of order 1, with L_D = 1 m.
constexpr const char* soliton =
    "pulse = { shape = 'sech', wavelength = '1550 nm', t0 = '100 fs', peak_power = '100 W' }\n"
    "element = { kind = 'fibre', length = 1, saves = 2, betas = ['-10 ps^2/km'], gamma = 0.01, self_steepening = false "
    "}\n";

class Pulse : public OnEveryBackend {
protected:
    static Project chain(const std::string& setup) { return project(setup, "pulse"); }
};

TEST_P(Pulse, ASolitonKeepsItsShapeAndTurnsItsPhase) {
    const Results run(chain(std::string("grid = { points = 250, window = '4 ps' }\n") + soliton));
    const Array time = run["time"], field = run["field"];
    for (std::size_t j = 0; j < 250; ++j)
        ASSERT_LT(std::abs(field[500 + j] - std::polar(10 / std::cosh(time[j].real() / 1e-13), 0.5)),
                  by_precision(2e-6, 3e-4))
            << j;
    EXPECT_NEAR(run.last("b_integral"), 1, 1e-4);
}

TEST_P(Pulse, ATaperWithLossGivesThePhaseOfItsIntegral) {
    const Results run(
        chain("grid = { points = 1, window = '1 ps' }\npulse = { shape = 'cw', wavelength = '1 um', peak_power = 2 }\n"
              "element = { kind = 'fibre', length = 1, saves = 1, gamma = 'z', loss = 1 }"));
    EXPECT_LT(std::abs(run["field"][1] - std::polar(std::sqrt(2 / std::numbers::e), 2 * (1 - 2 / std::numbers::e))),
              by_precision(1e-7, 2e-5));
}

TEST_P(Pulse, RamanScatteringShiftsASolitonToTheRedAtGordonsRate) {
    const Results run(
        chain("grid = { points = 256, window = '12 ps' }\npulse = { shape = 'sech', wavelength = '1550 nm', t0 = '400 "
              "fs', peak_power = 6.25 }\n"
              "element = { kind = 'fibre', length = 16, saves = 1, betas = [-1e-26], gamma = 0.01, raman = "
              "'blow-wood', self_steepening = false }"));
    const auto frequency = to_doubles(run["frequency"]), spectrum = to_doubles(run["spectrum"]);
    double shift = 0;
    for (std::size_t k = 0; k < 256; ++k)
        shift += (frequency[k] - frequency[128]) * spectrum[256 + k] / 12e-12 / run.last("energy");
    const double raman_time = 0.18 * 2 / 32e-15 / (std::pow(12.2e-15, -2) + std::pow(32e-15, -2));
    EXPECT_NEAR(2 * pi * shift / (-8 * raman_time * 1e-26 * 16 / (15 * std::pow(4e-13, 4))), 1, 0.01);
}

TEST_P(Pulse, AnEllipseTurnsByAThirdOfItsCircularPower) {
    const Results run(
        chain("grid = { points = 16, window = '1 ps' }\nelement = { kind = 'fibre', length = 1, saves = 1, gamma = "
              "0.9, angle = 0.7 }\n"
              "pulse = { shape = 'cw', wavelength = '1 um', peak_power = 1, polarisation = { ellipticity = 0.3 } }"));
    const std::complex x = run["field"][32], y = run["field"][48];
    EXPECT_NEAR(std::abs(std::atan2(2 * (x * std::conj(y)).real(), std::norm(x) - std::norm(y)) / 2),
                0.3 * std::sin(0.6), by_precision(1e-7, 1e-5));
}

TEST_P(Pulse, AGaussianBeamFollowsItsComplexParameterThroughALens) {
    const double rayleigh = pi * 1e-8 / 1e-6, radius = 1e-4 * std::hypot(1 - 0.02 / 0.05, 0.02 / rayleigh);
    for (const char* plane : {"geometry = 'radial', points = 45, radius = '0.5 mm'",
                              "geometry = 'cartesian', points = [48, 42], width = '0.9 mm'"}) {
        const Results run(
            chain(fmt::format("transverse = {{ {} }}\ngrid = {{ points = 1, window = 1 }}\npulse = {{ shape = 'cw', "
                              "wavelength = '1 um', peak_power = 3, waist = '0.1 mm' }}\n"
                              "element = [{{ kind = 'lens', focal_length = '5 cm' }}, {{ kind = 'gap', material = "
                              "'vacuum', length = '2 cm' }}]",
                              plane)));
        EXPECT_NEAR(run.last("beam_radius") / radius, 1, by_precision(1e-7, 1e-5)) << plane;
        EXPECT_NEAR(run.last("peak_intensity") * pi * radius * radius / 6, 1, 1e-4) << plane;
    }
}

TEST(PulseDevices, AHankelTransformOfManyRadiiTakesSeveralLaunches) {
    const Results run(project_of(
        "pulse",
        "transverse = { geometry = 'radial', points = 2048, radius = '5 mm' }\ngrid = { points = 1, window = 1 }\n"
        "pulse = { shape = 'cw', wavelength = '1 um', peak_power = 3, waist = '0.1 mm' }\n"
        "element = { kind = 'gap', material = 'vacuum', length = '2 cm' }",
        {"compute.backend=vulkan"}));
    EXPECT_NEAR(run.last("beam_radius") / 1e-4, std::hypot(1, 0.02 / (pi * 1e-2)), 1e-6);
}

TEST_P(Pulse, AKerrLensShrinksABeamAsTheVirialTheoremSays) {
    // ⟨r²⟩ is a parabola in z, flat at the power λ²/(2π n n₂).
    const double ratio = 1e5 / (1e-12 / (2 * pi * 2e-18)), rayleigh = pi * 1e-8 / 1e-6;
    const Results run(chain(
        "transverse = { geometry = 'radial', points = 40, radius = '0.5 mm' }\ngrid = { points = 1, window = 1 }\n"
        "pulse = { shape = 'cw', wavelength = '1 um', peak_power = 1e5, waist = '0.1 mm' }\n"
        "element = { kind = 'bulk', material = 'vacuum', n2 = 2e-18, length = '1 cm', saves = 1 }"));
    EXPECT_NEAR(std::pow(run.last("beam_radius") / 1e-4, 2), 1 + (1 - ratio) * std::pow(0.01 / rayleigh, 2), 2e-5);
}

TEST_P(Pulse, AKerrLensIsTheSameWithManyRadiiAndTimes) {
    if (backend() != "cpu") GTEST_SKIP() << "only the CPU takes a large Hankel transform as a reflection";
    const auto with_times = [](int times) {
        return Results(chain(fmt::format(
            "transverse = {{ geometry = 'radial', points = 131, radius = '0.5 mm' }}\nstepper = {{ method = 'rk4ip', "
            "step "
            "= '1 mm' }}\ngrid = {{ points = {}, window = 1 }}\npulse = {{ shape = 'cw', wavelength = '1 um', "
            "peak_power = 1e5, waist = '0.1 mm' }}\n"
            "element = {{ kind = 'bulk', material = 'vacuum', n2 = 2e-18, length = '1 cm', saves = 1 }}",
            times)));
    };
    const Results few = with_times(16), many = with_times(132);
    for (const char* name : {"beam_radius", "peak_intensity", "b_integral"})
        EXPECT_NEAR(many.last(name) / few.last(name), 1, by_precision(1e-11, 1e-4)) << name;
}

TEST_P(Pulse, InterruptedShotsResumeToTheSameBits) {
    EXPECT_GT(expect_same_bits_in_pieces(
                  chain("grid = { points = 64, window = '1 ps' }\ncoherence.trials = 3\nstepper.max_step = '1 cm'\n"
                        "pulse = { shape = 'sech', wavelength = '1 um', t0 = '50 fs', peak_power = 900, noise = true, "
                        "energy_noise = 0.1, polarisation = 'circular' }\n"
                        "element = [{ kind = 'filter', retardance = 1 }, { kind = 'fibre', length = '4 cm', saves = 2, "
                        "gamma = 0.02, raman = 'blow-wood', angle = 1 }]")),
              4);
}

ORRERY_INSTANTIATE(Pulse, "baseline", "avx2", "avx512", "cuda", "vulkan");

Project on_cpu(const std::string& setup, const std::vector<std::string>& assignments = {}) {
    return project_of("pulse", setup, assignments);
}

TEST(PulseThreads, ShareALongShotAndChangeNoBit) {
    // The last has a prime factor that needs Bluestein's convolution.
    for (const auto& [points, polarisation] : {std::pair{65536, ""},
                                               {49152, ", polarisation = { angle = 0.6, ellipticity = 0.1 }"},
                                               {34816, ", polarisation = 'circular'"}}) {
        const std::string setup = fmt::format(
            "grid = {{ points = {}, window = '100 ps' }}\npulse = {{ shape = 'sech', wavelength = '1550 nm', t0 = '100 "
            "fs', peak_power = 3e3{} }}\nelement = {{ kind = 'fibre', length = '5 mm', saves = 1, "
            "betas = [-2e-26], gamma = 3e-3, raman = 'lin-agrawal' }}",
            points, polarisation);
        const Results one(on_cpu(setup, {"compute.threads=1"})), five(on_cpu(setup, {"compute.threads=5"}));
        for (const char* name : {"field", "b_integral"})
            EXPECT_TRUE(one[name].bytes == five[name].bytes) << points << name;
    }
}

TEST(PulseTrials, AShotDependsOnSeedAndNumberAloneAndCoherenceFollowsItsDefinition) {
    const std::string setup = std::string("grid = { points = 128, window = '3 ps' }\n") + soliton;
    const Results two(on_cpu(setup, {"setup.pulse.noise=true", "setup.coherence.trials=2", "compute.threads=1"})),
        five(on_cpu(setup, {"setup.pulse.noise=true", "setup.coherence.trials=5"}));
    EXPECT_TRUE(sliced(five["trial_field"], {{0, 2}, {0, 1}, {0, 128}}).bytes == two["trial_field"].bytes);
    const Array shots = five["trial_field"];
    for (const std::size_t bin : {0, 20, 64}) {
        std::complex<double> sum;
        double squares = 0;
        for (std::size_t shot = 0; shot < 5; ++shot) {
            std::complex<double> mode;
            for (std::size_t j = 0; j < 128; ++j)
                mode += shots[128 * shot + j] *
                        std::polar(1.0, pi / 64 * (static_cast<double>(bin) - 64) * static_cast<double>(j));
            sum += mode;
            squares += std::norm(mode);
        }
        EXPECT_NEAR(five["coherence"][bin].real(), std::abs(std::norm(sum) - squares) / (4 * squares), 1e-7) << bin;
    }
}

TEST(PulseFigures, SilicaHasItsKnownDispersion) {
    const Results run(
        on_cpu("pulse = { shape = 'gaussian', wavelength = '800 nm', t0 = '20 fs', peak_power = 1 }\n"
               "element = { kind = 'bulk', material = 'fused-silica', n2 = 0, length = '5 mm', saves = 1 }"));
    EXPECT_NEAR(run["figures"][0].real() * -6.4e-13 / (2 * pi * light_speed), 36.16e-27, 0.01e-27);
    EXPECT_NEAR(run["figures"][1].real(), 1.2728e-6, 1e-10);
    EXPECT_NEAR(run.last("fwhm") / run["fwhm"][0].real(), std::hypot(1, 5 * 36.16 / 400), 3e-3);
}

TEST(PulseDevices, AFoldedTimeAxisAgreesWithTheCpu) {
    const std::string setup = R"(grid = { points = 8192, window = '10 ps' }
pulse = { shape = 'sech', wavelength = '835 nm', t0 = '30 fs', peak_power = '10 kW' }
element = [{ kind = 'fibre', length = '1 mm', betas = ['-12 ps^2/km'], gamma = 0.1, raman = 'blow-wood', saves = 1, stepper = { method = 'rk4ip', step = '0.1 mm' } }])";
    const Results device(project_of("pulse", setup, {"compute.backend=vulkan"})), cpu(project_of("pulse", setup));
    EXPECT_EQ(device.outcome.attributes.backend, "vulkan");
    EXPECT_LT(deviation(device["field"], cpu["field"]).relative, 1e-11);
}

TEST(PulseDevices, AutoRunsTheWholeChainOnOneDeviceAndFallsBackToTheCpu) {
    ORRERY_SKIP_ON_REAL_GPU();
    const Folder folder;
    const std::string setup =
        "grid = { points = 64, window = '2 ps' }\npulse = { shape = 'sech', wavelength = '1 um', t0 = '100 fs', "
        "peak_power = 100 }\n"
        "element = [{ kind = 'filter' }, { kind = 'fibre', length = 1, saves = 9, gamma = 0.01 }, { kind = 'gap', "
        "length = 1 }]\n";
    EXPECT_THAT(Results(on_cpu(setup, {"compute.backend=auto"})).notes(),
                HasSubstr("ran on cpu: small problem (64 samples < gpu_min_size 8192)"));
    EXPECT_THAT(
        Results(on_cpu(setup, {"compute.backend=auto", "compute.gpu_min_size=0"})).notes(),
        AllOf(HasSubstr("(filter): ran on cuda"), HasSubstr("(fibre): ran on cuda"), HasSubstr("(gap): ran on cuda")));

    const Variable lose("STAND_IN_LOSE_AT", "30");
    const fs::path file = folder.write("p.orrery", project_text("pulse", setup + "[compute]\ngpu_min_size = 0"));
    for (const std::string interval : {"1 us", "1000 s"}) {  // From a checkpoint, and from the start.
        EXPECT_EQ(Child({"run", file, "--force", "--set", "compute.checkpoint_every=" + interval}).wait(), 0);
        const Attributes attributes = read_result_header(folder / "p.h5").attributes;
        EXPECT_THAT(attributes.notes,
                    AllOf(Contains(HasSubstr("cuda failed")), Contains(HasSubstr("(gap): ran on cpu"))));
        EXPECT_EQ(attributes.backend, "cpu");
        EXPECT_LT(deviation(stored(folder / "p.h5", "field"), Results(on_cpu(setup))["field"]).relative, 1e-12);
    }
}

TEST(PulseInput, ARunThatDivergesKeepsItsRowsAndSaysWhere) {
    MemoryResult rows;
    const RunOutcome outcome =
        run_project(on_cpu("grid = { points = 32, window = '1 ps' }\npulse = { shape = 'sech', wavelength = '1 um', t0 "
                           "= '90 fs', peak_power = 1 }\n"
                           "stepper = { method = 'rk4ip', step = 0.01 }\nelement = { kind = 'fibre', name = 'hot', "
                           "length = 1, saves = 10, gamma = 1, loss = -20 }",
                           {"compute.accept=['step', 'edge', 'resolution']"}),
                    {}, {&rows});
    EXPECT_THAT(outcome.error, AllOf(HasSubstr("hot"), HasSubstr("stopped being finite"), HasSubstr("z = ")));
    EXPECT_GE(rows.entries("field"), 3);
}

TEST(PulseInput, IsRefusedByElementAndKey) {
    const std::string setup = std::string("grid = { points = 128, window = '3 ps' }\n") + soliton;
    const std::vector<std::array<std::string, 3>> refused{
        {"grid.points=127", "setup.grid.points", "even"},
        {"pulse.fwhm=1e-13", "setup.pulse", "both"},
        {"pulse.waist=1e-3", "waist", "transverse"},
        {"element.betas=['1 ps^3/km']", "betas", "wrong dimension"},
        {"element.area=1e-12", "setup.element", "gamma"},
        {"element.gamma=1/(z - z)", "gamma", "finite"},
        {"element.birefringence=1e-5", "birefringence", "polarisation"},
        {"element.raman_fraction=0.2", "raman_fraction", "no effect"},
        {"coherence.trials=3", "trials", "without noise"},
        {"stepper.method=rk4ip", "step", "needs a step"}};
    for (const auto& entry : refused)
        EXPECT_THAT(refusal([&] { Results{on_cpu(setup, {"setup." + entry[0]})}; }),
                    AllOf(HasSubstr(entry[1]), HasSubstr(entry[2])));
}

TEST(PulseInput, ACurveInAnyOrderAndUnitIsTheSameCurve) {
    const Folder folder;
    const std::string light =
        "grid = { points = 64, window = '12 ps' }\npulse = { shape = 'sech', wavelength = '1 um', t0 = '300 fs', "
        "peak_power = 1 }\n"
        "element = { kind = 'filter', transmission = ";
    const fs::path file = folder.write("t.csv", "nm,%\n1010,0.9\n990,0.1\n1000,nan\n990,0.3\n");
    const Results messy(on_cpu(fmt::format("{}{{ file = '{}', units = ['nm', '1'] }} }}", light, file.string())));
    EXPECT_LT(deviation(messy["field"], Results(on_cpu(light + "[[990e-9, 0.2], [1010e-9, 0.9]] }"))["field"]).relative,
              1e-12);
}

}  // namespace
}  // namespace orrery::test

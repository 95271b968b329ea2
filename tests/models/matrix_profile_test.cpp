#include <fmt/format.h>

#include <sstream>

#include "compute/choice.hpp"
#include "compute/cuda/cuda_text.hpp"
#include "compute/cuda/libraries.hpp"
#include "tests/support/series_truth.hpp"

namespace orrery::test {
namespace {

Project profile_project(const std::string& setup) {
    return project_of("matrix-profile", setup);
}

class MatrixProfile : public OnEveryBackend {
protected:
    static Project own_project(const std::string& setup) { return project(setup, "matrix-profile"); }

    /// `allowed(i, j)` tells which pairs count.
    static void expect_nearest(const Results& run, const std::string& prefix, const TrueWindows& own,
                               const TrueWindows& searched, bool flats_match,
                               const std::function<bool(std::size_t, std::size_t)>& allowed) {
        const auto distances = to_doubles(run[prefix + "profile"]), indices = to_doubles(run[prefix + "index"]);
        for (std::size_t i = 0; i < own.count(); ++i) {
            std::pair best(HUGE_VAL, -1.0);
            for (std::size_t j = 0; j < searched.count(); ++j) {
                if (allowed(i, j))
                    best = std::min(best, {own.distance(i, searched, j, flats_match), static_cast<double>(j)});
            }
            if (!std::isfinite(best.first) || own.states[i] == 1) {
                ASSERT_EQ(std::pair(distances[i], indices[i]), best) << prefix << i;
                continue;
            }
            const auto j = static_cast<std::size_t>(indices[i]);
            ASSERT_TRUE(j < searched.count() && allowed(i, j)) << prefix << i;
            ASSERT_NEAR(distances[i], own.distance(i, searched, j, flats_match), 1e-9) << prefix << i;
            ASSERT_LE((distances[i] * distances[i] - best.first * best.first) / (2.0 * static_cast<double>(own.length)),
                      by_precision(1e-9, 2e-4))
                << prefix << i;
        }
    }
};

TEST_P(MatrixProfile, SelfJoinsOfHostileSeriesAgreeWithBruteForce) {
    std::mt19937 random(1);
    for (const auto& [count, window, exclusion] :
         {std::array<std::size_t, 3>{1400, 11, 3}, {330, 37, 0}, {90, 3, 60}}) {
        const Samples samples = hostile_series(random, count);
        const bool flats_match = window != 37;
        const Results run(own_project(fmt::format("series = {}\nwindow = {}\nexclusion = {}\nflat = '{}'",
                                                  listed(samples), window, exclusion, flats_match ? "match" : "skip")));
        const TrueWindows truth(samples, window);
        const std::size_t e = exclusion;
        expect_nearest(run, "left_", truth, truth, flats_match,
                       [e](std::size_t i, std::size_t j) { return j + e < i; });
        expect_nearest(run, "right_", truth, truth, flats_match,
                       [e](std::size_t i, std::size_t j) { return i + e < j; });
        expect_nearest(run, "", truth, truth, flats_match,
                       [e](std::size_t i, std::size_t j) { return j + e < i || i + e < j; });
        EXPECT_TRUE(std::ranges::equal(to_doubles(run["window_state"]), truth.states));
    }
}

TEST_P(MatrixProfile, JoinsOfTwoSeriesAgreeWithBruteForceBothWays) {
    std::mt19937 random(2);
    for (const auto& [rows, columns] : {std::pair<std::size_t, std::size_t>{1300, 150}, {100, 700}, {300, 20}}) {
        const Samples own = hostile_series(random, rows),
                      searched = columns > 20 ? hostile_series(random, columns) : plain_series(random, columns);
        const Results run(
            own_project(fmt::format("series = {}\nreference = {}\nwindow = 20", listed(own), listed(searched))));
        const auto any = [](std::size_t, std::size_t) { return true; };
        expect_nearest(run, "", {own, 20}, {searched, 20}, true, any);
        expect_nearest(run, "reference_", {searched, 20}, {own, 20}, true, any);
    }
}

TEST_P(MatrixProfile, WindowsLongerThanOneLaunchCanSumAgreeWithBruteForce) {
    std::mt19937 random(5);
    const Samples own = plain_series(random, 2200), searched = plain_series(random, 2030);
    const Results run(
        own_project(fmt::format("series = {}\nreference = {}\nwindow = 2003", listed(own), listed(searched))));
    expect_nearest(run, "", {own, 2003}, {searched, 2003}, true, [](std::size_t, std::size_t) { return true; });
}

// A software device takes the means, the norms and the distances of these in several launches.
TEST_P(MatrixProfile, VeryLongWindowsKeepTheirDigitsAtALargeOffset) {
    constexpr std::size_t window = 30'001;
    std::mt19937 random(9);
    Samples own = plain_series(random, window + 2);
    for (double& sample : own) sample += 1e9;
    const Samples searched = plain_series(random, window + 1);
    const Results run(
        own_project(fmt::format("series = {}\nreference = {}\nwindow = {}", listed(own), listed(searched), window)));
    expect_nearest(run, "", {own, window}, {searched, window}, true, [](std::size_t, std::size_t) { return true; });
}

TEST_P(MatrixProfile, MotifsHaveTheNearestMatchesWithinTheirRadius) {
    constexpr std::size_t window = 70;
    std::mt19937 random(10);
    Samples samples = plain_series(random, 900);
    for (const auto& [start, noise] :
         {std::pair<std::size_t, double>{200, 0.01}, {400, 0.03}, {600, 0.02}, {800, 0.3}}) {
        for (std::size_t k = 0; k < window; ++k) samples[start + k] = samples[20 + k] + noise * samples[start + k];
    }
    std::fill_n(&samples[100], 80, 2);
    samples[520] = NAN;
    const Results run(own_project(fmt::format(
        "series = {}\nwindow = {}\nmotifs = 1\nmotif_matches = 3\nmotif_radius = 8", listed(samples), window)));
    EXPECT_THAT(to_doubles(run["motif_pair"]), ElementsAre(20, 200));
    EXPECT_THAT(to_doubles(run["motif_match_index"]), ElementsAre(600, 400, -1));
    const TrueWindows truth(samples, window);
    EXPECT_LT(largest_error(run["motif_match_distance"],
                            {truth.distance(20, truth, 600), truth.distance(20, truth, 400), NAN}),
              1e-13);
}

TEST_P(MatrixProfile, AFractionIsExactOverItsBandsAndAnInterruptedRunResumesToTheSameBits) {
    std::mt19937 random(3);
    const Samples samples = plain_series(random, 1500);
    const Project project = own_project(fmt::format("series = {}\nwindow = 8\nfraction = 0.6", listed(samples)));
    const Results whole(project);
    const auto done = to_doubles(whole["bands_done"]);
    EXPECT_EQ(std::ranges::count(done, 1), 4);
    expect_nearest(whole, "right_", {samples, 8}, {samples, 8}, true,
                   [&](std::size_t i, std::size_t j) { return j > i + 2 && done[(j - i - 3) / 256] == 1; });
    EXPECT_EQ(expect_same_bits_in_pieces(project), 3);
}

TEST_P(MatrixProfile, DiscordsAreThoseOfAllRegularWindowsDespiteFlatOnesOrAFraction) {
    std::mt19937 random(6);
    Samples samples = plain_series(random, 1300);
    std::fill_n(&samples[400], 90, 0.5);
    const std::string setup = fmt::format("series = {}\nwindow = 40\ndiscords = 4\n", listed(samples));
    const std::string reference = fmt::format("reference = {}\n", listed({&samples[300], &samples[700]}));
    for (const std::string& join : {setup, setup + reference}) {
        const Results truth(project_of("matrix-profile", join + "flat = 'skip'"));
        ASSERT_GT(to_doubles(truth["discord_distance"]).at(1), std::sqrt(40));
        for (const char* more : {"", "fraction = 0.1", "fraction = 0.8"}) {
            const Results run(own_project(join + more));
            EXPECT_EQ(to_doubles(run["discord_index"]), to_doubles(truth["discord_index"])) << more;
            EXPECT_LT(largest_error(run["discord_distance"], to_doubles(truth["discord_distance"])), 1e-9) << more;
        }
    }
}

TEST_P(MatrixProfile, StopsInFloat32IfThatCannotTellTheNearestWindow) {
    std::mt19937 random(7);
    std::normal_distribution<double> noise(0, 0.005);
    Samples ramp(900);
    for (std::size_t k = 0; k < ramp.size(); ++k) ramp[k] = static_cast<double>(k) + noise(random);
    const Project project = own_project(fmt::format("series = {}\nwindow = 50", listed(ramp)));
    const auto reason = reason_to_stop(project);
    ASSERT_EQ(reason.has_value(), precision() == Precision::float32);
    EXPECT_FALSE(reason && reason_to_stop(fixed(project, reason->fix())));
}

ORRERY_INSTANTIATE(MatrixProfile, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(MatrixProfileScreen, InFloat32ChangesNoNeighbour) {
    ORRERY_SKIP_ON_REAL_GPU();
    std::mt19937 random(11);
    Samples near_ties = plain_series(random, 1500), rising = near_ties, falling = plain_series(random, 700),
            too_wide = falling;
    for (std::size_t k = 0; k < near_ties.size(); ++k) {
        near_ties[k] = static_cast<double>(k % 25 % 7) + (k < 500 ? 0 : 2e-3 * near_ties[k]);
        rising[k] += 3 * static_cast<double>(k);
    }
    for (std::size_t k = 0; k < falling.size(); ++k) {
        falling[k] -= 3 * static_cast<double>(k);
        too_wide[k] *= k < 350 ? 1e-60 : 1e60;
    }
    const Folder folder;
    for (const std::string& data : {"series = " + listed(near_ties), "series = " + listed(hostile_series(random, 1500)),
                                    "series = " + listed(too_wide),
                                    fmt::format("series = {}\nreference = {}", listed(rising), listed(falling))}) {
        const fs::path project = folder.write("p.orrery", project_text("matrix-profile", data + "\nwindow = 25"));
        const auto indices = [&](const std::string& slowdown) {
            const Variable ratio("STAND_IN_FLOAT64_SLOWDOWN", slowdown);
            said({"run", project, "--backend", "cuda", "--force", "-o", folder / "r.h5"}, 0);
            return to_doubles(stored(folder / "r.h5", "index"));
        };
        EXPECT_EQ(indices("64"), indices("2"));
    }
}

/// In the run of PTX without a label or a branch that has the most, which is a thread's screening of 64 cells.
double float64_instructions_per_cell(const std::string& ptx) {
    std::istringstream lines(ptx);
    int most = 0, count = 0;
    for (std::string line; std::getline(lines, line);) {
        const auto has = [&](const char* part) { return line.find(part) != std::string::npos; };
        if (line.starts_with("$L") || has("bra ") || has("bra.")) count = 0;
        if (has(".f64") && !has("ld.") && !has("st.") && !has("mov.") && !has(".reg")) most = std::max(most, ++count);
    }
    return most / 64.0;
}

TEST(MatrixProfileScreen, InFloat32TakesTwoFloat64InstructionsForEachCell) {
    ORRERY_SKIP_ON_REAL_GPU();
    const Results run(
        project_of("matrix-profile", "series = [1, 4, 2, 8, 5, 7, 1, 3]\nwindow = 3", {"compute.backend=cuda"}));
    const auto kernels = open_device(choose_device({.backend = "cuda"}).device).loaded_kernels();
    const auto join = std::ranges::find_if(kernels, [](const auto& kernel) {
        return kernel->source.name == "join" && kernel->source.precision == Precision::float64;
    });
    ASSERT_NE(join, kernels.end());
    const Variable no_stand_in("ORRERY_CUDA_LIB_DIR", "");
    const cuda::Compiler compiler = cuda::find_compiler(13000, 90);
    if (!compiler.problem.empty()) GTEST_SKIP() << "needs the CUDA toolkit";
    const auto per_cell = [&](char screens_in_float32) {
        KernelSource source = (*join)->source;
        constexpr std::string_view macro = "#define SCREENS_IN_FLOAT32 ";
        source.text.at(source.text.find(macro) + macro.size()) = screens_in_float32;
        constexpr int unknown_card = 91;  // For which the compiler gives PTX.
        return float64_instructions_per_cell(
            compiler.binary_of(cuda::to_cuda(source, Signature(source.text)), unknown_card));
    };
    EXPECT_EQ(per_cell('0'), 4);
    EXPECT_EQ(per_cell('1'), 2);
}

TEST(MatrixProfileFindings, ArePlantedRepeatsAndThePlantedBreakAtAnyThreadCount) {
    std::mt19937 random(4);
    Samples noise = plain_series(random, 3000), wave(3000);
    for (const std::size_t start : {900, 2500}) {
        for (std::size_t k = 0; k < 40; ++k) noise[start + k] = 8 * noise[100 + k] + 16;
    }
    const Results motifs(
        profile_project(fmt::format("series = {}\nwindow = 40\nmotifs = 1\nmotif_matches = 2", listed(noise))));
    auto members = to_doubles(motifs["motif_pair"]);
    std::ranges::copy(to_doubles(motifs["motif_match_index"]), std::back_inserter(members));
    EXPECT_THAT(members, testing::UnorderedElementsAre(100, 900, 2500, -1));
    EXPECT_LT(motifs.last("motif_distance"), 1e-12);

    // Exactly periodic, so nearly every choice is a tie.
    for (std::size_t k = 0; k < wave.size(); ++k) wave[k] = k == 1700 ? 9 : static_cast<double>(k % 25 % 7);
    const std::string setup = fmt::format("series = {}\nwindow = 25\ndiscords = 1", listed(wave));
    const Results one(project_of("matrix-profile", setup, {"compute.threads=1"})),
        three(project_of("matrix-profile", setup, {"compute.threads=3"}));
    EXPECT_NEAR(one.last("discord_index"), 1688, 12);
    for (const Dataset& dataset : one.datasets())
        EXPECT_EQ(one[dataset.name].bytes, three[dataset.name].bytes) << dataset.name;
}

TEST(MatrixProfileFindings, OfAFractionAreConfirmedWithoutTheOtherBandsIfTheyStandOut) {
    std::mt19937 random(8);
    std::normal_distribution<double> noise(0, 0.05);
    Samples wave(6000);
    for (std::size_t k = 0; k < wave.size(); ++k)
        wave[k] = std::sin(0.002 * static_cast<double>(k * (k + 40'000)) / 600) + noise(random) + (k == 1700 ? 4 : 0);
    const std::string setup = fmt::format("series = {}\nwindow = 40\ndiscords = 1\n", listed(wave));
    const Results truth(profile_project(setup)), part(profile_project(setup + "fraction = 0.2"));
    EXPECT_EQ(part.last("discord_index"), truth.last("discord_index"));
    EXPECT_NEAR(part.last("discord_distance"), truth.last("discord_distance"), 1e-12);
    EXPECT_THAT(part.notes(), Not(HasSubstr("remaining bands")));
}

TEST(MatrixProfileWindows, AreRegularHoweverSmall) {
    const Results run(profile_project("series = [1e-315, 4e-315, 2e-315, 8e-315, 2e-315, 8e-315, 4e-315]\nwindow = 3"));
    EXPECT_THAT(to_doubles(run["window_state"]), testing::Each(0));
    EXPECT_EQ(to_doubles(run["index"]).at(0), 4);
}

TEST(MatrixProfileInput, IsRefusedOrWarnedOfByName) {
    const std::string eight = "series = [1, 4, 2, 8, 5, 7, 1, 3]\n";
    const std::map<std::string, std::string> refused{
        {eight + "window = 9", "longer than `series`, which has 8"},
        {eight + "window = 7", "no pair is allowed"},
        {eight + "window = 3\nreference = [1, 2, 4]\nexclusion = 1", "setup.exclusion"},
        {"series = [[1, 2], [3, 4], [5, 7]]\nwindow = 3", "must be one column"},
        {"series = [1, 2, nan, 4, 4, 4, nan, 1]\nwindow = 3\nflat = 'skip'",
         "5 touch a gap or NaN and 1 are flat; the longest stretch without a gap has 3"},
        {"series = [1, 4, 2, 8, 5, 9.9e37, 1, 3]\nwindow = 3\n[compute]\nprecision = 'float32'", "or use float64"}};
    for (const auto& entry : refused)
        EXPECT_THAT(refusal([&] { Results{profile_project(entry.first)}; }), HasSubstr(entry.second));
    const std::map<std::string, std::string> warned{
        {eight + "window = 3", "shorter than four windows"},
        {eight + "window = 5\nexclusion = 1", "`exclusion` is below"},
        {eight + "window = 3\nreference = [1, 4, 2, 8, 5, 7, 1, 3]", "`reference` equals"},
        {"series = [1, 1, 1, 8, 5, 7, 1, 3]\nwindow = 3", "discords are ranked without them"},
        {"series = [16777200, 16777203, 16777201, 16777207, 16777202, 16777200]\nwindow = 3",
         "only float32 precision"}};
    for (const auto& [setup, warning] : warned)
        EXPECT_THAT(Results(profile_project(setup)).notes(), HasSubstr(warning));
}

}  // namespace
}  // namespace orrery::test

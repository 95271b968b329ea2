#include <fmt/format.h>

#include <numbers>
#include <random>

#include "compute/base/text.hpp"
#include "models/tracker/device/association.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Tracker = OnEveryBackend;
using Numbers = std::vector<double>;

const char* const on_a_line = R"(motion = { type = 'constant-velocity', dimensions = 1, noise_density = 0.01 }
sensor = { type = 'position', std = 0.5 }
initial.velocity_std = 2
)";

TEST_P(Tracker, TracksAreConfirmedCoastAndEndAsTheRulesSay) {
    // One target moves from 0 and is lost after 4 s, with a miss at 2 s. There is one false detection, and a late
    // target.
    const Results got(project(std::string(on_a_line) + R"(scans = 8
confirm = [2, 3]
delete = [2, 3]
gospa_cutoff = 4
gospa_order = 1
truth = [[3, 7, 3], [3, 8, 90], [7, 7, 200]]
detections = [[4, 4], [1, 1], [0, 0], [1.0001, 50], [3, 3], [6, 200], [7, 200]])",
                              "tracker"));
    EXPECT_THAT(to_doubles(got["confirmed_count"]), ElementsAre(0, 1, 1, 1, 1, 1, 0, 1));
    EXPECT_THAT(to_doubles(got["tentative_count"]), ElementsAre(1, 1, 1, 0, 0, 0, 1, 0));
    EXPECT_THAT(to_doubles(got["track_detection"]), ElementsAre(1, -1, 4, 0, -1, 6));
    EXPECT_THAT(to_doubles(got["detection_track"]), ElementsAre(0, 0, 0, 1, 0, 2, 2));
    EXPECT_THAT(to_doubles(got["switches"]), ElementsAre(0, 0, 0, 0, 0, 0, 0, 1));
    EXPECT_NEAR(got["gospa"][3].real(), 2 + std::abs(got["track_state"][4].real() - 3), 1e-6);

    const Results alone(project(std::string(on_a_line) + "measurements = [0, 1, nan, 3, 4]", "filter"));
    EXPECT_NEAR(got["track_state"][7].real(), alone.last("final_state"), by_precision(1e-12, 1e-5));
}

/// One scan on a device, with every track confirmed.
struct DeviceScan {
    DeviceScan(const Target& target, const tracker::DeviceAssociation::Options& options, const Numbers& points,
               const Numbers& gates) {
        const std::size_t m = options.components, columns = tracker::gate_columns(m), count = gates.size() / columns;
        const batch::ColumnBuffer sheet(target, {count}, columns);
        sheet.put({0, columns}, 0, count, gates.data(), columns);
        sheet.send();
        const tracker::BlockKernels kernels(target);
        tracker::DeviceAssociation association(kernels, options);
        association.pair_capacity = count * points.size();
        const auto detections = static_cast<tracker::Index>(points.size() / m);
        std::vector<tracker::ScanRecord> scans{{.detections = detections, .tracks = static_cast<tracker::Index>(count)},
                                               {.first_detection = detections}};
        association.begin_block(
            scans,
            [&](std::size_t k, std::span<double> rows) { std::copy_n(&points[k * m], rows.size(), rows.data()); },
            count);
        const std::vector<tracker::Index> tracks(4 * count, 1);
        association.associate(0, sheet.buffer(), target.stream->allocate_from(std::as_bytes(std::span(tracks))));
        taken.resize(count);
        target.stream->download({{&association.records, 0, std::as_writable_bytes(std::span(&record, 1))},
                                 {&association.taken, 0, std::as_writable_bytes(std::span(taken))}});
        pairs = association.fetch_pairs(record.pairs);
    }

    tracker::ScanRecord record;
    std::vector<tracker::Pair> pairs;
    std::vector<tracker::Index> taken;
};

TEST_P(Tracker, ADeviceSolvesSmallClustersAsTheHostDoes) {
    if (target.is_cpu()) GTEST_SKIP();
    std::mt19937 random(7);
    // Clusters of up to 8 gates and 8 points on a lattice, so that costs are whole numbers and often tie.
    Numbers points, gates;
    const auto near = [&](int place) { return static_cast<double>(place) + static_cast<double>(random() % 6); };
    for (int place = 0; place < 6000; place += 20) {
        for (auto k = random() % 9; k > 0; --k) points.insert(points.end(), {near(place), near(0)});
        for (auto k = random() % 9; k > 0; --k) gates.insert(gates.end(), {near(place), near(0), 4, 4, 1, 0, 1});
    }
    constexpr double limit = 13.5;
    for (const bool greedily : {false, true}) {
        const DeviceScan got(target, {2, false, greedily, 1, limit}, points, gates);
        ASSERT_EQ(got.record.has_large_cluster, 0);
        std::vector wanted(got.taken.size(), tracker::no_index);
        tracker::associate_pairs(got.pairs, points.size() / 2, limit, greedily, wanted);
        double excess = 0;
        std::vector<int> takers(points.size() / 2);
        for (const auto& [gate, point, cost] : got.pairs) {
            if (got.taken[gate] == point) {
                excess += cost - limit;
                EXPECT_EQ(++takers[point], 1);
            }
            if (wanted[gate] == point) excess -= cost - limit;
        }
        EXPECT_EQ(excess, 0);
        EXPECT_EQ(greedily ? wanted : DeviceScan(target, {2, false, false, 1, limit}, points, gates).taken, got.taken);
    }
}

TEST_P(Tracker, GatesFindJustThePairsThatTestingAllDoes) {
    using tracker::Pair;
    std::mt19937 random(2);
    const auto between = [&](double low, double high) {
        return std::round(std::uniform_real_distribution(low, high)(random) * 1024) / 1024;
    };
    for (const auto& [m, wraps] : {std::pair{std::size_t{1}, false}, {2, false}, {2, true}, {3, true}}) {
        Numbers points(m, 1e6), gates;
        points[m - 1] = 0;
        if (m == 3) points[1] = 0;
        while (points.size() < 700 * m) points.push_back(between(-3.14, 3.14));
        std::vector<std::pair<std::size_t, std::size_t>> wanted, got;
        for (std::size_t gate = 0; gate < 200; ++gate) {
            const double scale = gate % 50 == 0 ? 0.25 : 4;
            Numbers centre(m);
            std::ranges::generate(centre, [&] { return between(-3.14, 3.14); });
            gates.insert(gates.end(), centre.begin(), centre.end());
            gates.insert(gates.end(), m, std::sqrt(1.3) / scale);
            for (std::size_t axis = 0; axis < m; ++axis) {
                gates.insert(gates.end(), axis, 0);
                gates.push_back(scale);
            }
            for (std::size_t point = 0; point < 700; ++point) {
                double square = 0;
                for (std::size_t axis = 0; axis < m; ++axis) {
                    const double offset = points[point * m + axis] - centre[axis];
                    square += std::pow(
                        scale * (wraps && axis == 1 ? std::remainder(offset, 2 * std::numbers::pi) : offset), 2);
                }
                if (square < 1.3) wanted.emplace_back(gate, point);
            }
        }
        tracker::SpatialIndex grid;
        std::vector<Pair> pairs;
        grid.fill(points, m, wraps, {0.3, 0.3, 0.3});
        grid.find_pairs(gates, 1.3, pairs);
        if (target.is_gpu()) pairs = DeviceScan(target, {m, wraps, false, 1, 1.3}, points, gates).pairs;
        for (const Pair& pair : pairs) got.emplace_back(pair.gate, pair.point);
        EXPECT_TRUE(got == wanted) << m << " components: " << got.size() << " pairs, not " << wanted.size();
    }
}

const char* const radar = R"(scans = 12
gospa_cutoff = 50
motion = { type = 'constant-velocity', noise_density = 0.5 }
sensor = { type = 'range-bearing', position = ['3*t', 0], std = [3, '0.004 rad'] }
initial.velocity_std = 8
)";
const char* const scene =
    "simulate = { targets = 40, region = [[-2000, 2000], [-2000, 2000]], clutter_rate = 20, birth_rate = 1 }";

TEST_P(Tracker, FollowsASceneAndResumesToTheSameBits) {
    const Project simulated = project(std::string(radar) + scene, "tracker");
    const Results got(simulated);
    EXPECT_NEAR(got.last("confirmed_count"), got.last("target_count"), 7);
    EXPECT_LT(got["gospa_parts"][33].real() / got.last("confirmed_count"), 80);
    EXPECT_EQ(expect_same_bits_in_pieces(simulated), 11);
}

TEST_P(Tracker, ADeviceFindsTheTracksOfTheCpuAlsoInCrowds) {
    if (target.is_cpu()) GTEST_SKIP();
    // Scan 3 is empty, 5 and 6 have a crowd with thousands of pairs, and lasting clutter outgrows the list of tracks.
    std::mt19937 random(8);
    std::uniform_real_distribution<double> uniform;
    std::string setup = std::string(on_a_line) + "scans = 10\nconfirm = [2, 9]\ndetections = [";
    for (int scan = 0; scan < 10; ++scan) {
        for (int k = 0; k < (scan == 3 ? 0 : 30); ++k) {
            setup += fmt::format("[{}, {}], ", scan, 20 * (k - k % 2) + 3 * (k % 2) + scan + uniform(random));
            setup += fmt::format("[{}, {}], ", scan, -100 - 300 * k - 9000 * scan);
            if (scan == 5 || scan == 6) setup += fmt::format("[{}, {}], ", scan, 1000 + 4 * uniform(random));
        }
    }
    Project crowded = project(setup + "]", "tracker");
    crowded.compute.accept = {Check::precision};
    const Results got(crowded);
    EXPECT_THAT(got.notes(), HasSubstr("the device associated 9 scans, and the host the 1 that"));
    EXPECT_GT(expect_same_bits_in_pieces(crowded), 0);
    crowded.compute.backend = "cpu";
    const Results wanted(crowded);
    for (const char* name : {"track_id", "track_detection", "detection_track", "tentative_count"})
        EXPECT_EQ(to_doubles(got[name]), to_doubles(wanted[name])) << name;
    for (const char* name : {"track_state", "track_std"})
        EXPECT_LE(deviation(got[name], wanted[name]).largest, by_precision(1e-10, 1e-3)) << name;
}

TEST_P(Tracker, ATrackThatStopsBeingFiniteStopsTheRunOrIfAcceptedIsLeftOut) {
    const std::string setup = replace_all(radar, "gospa_cutoff = 50",
                                          "confirm = [1, 1]\ndetections = [[0, 100, 0], [0, 1e300, 1], [0, 200, 0]]");
    Project broken = project(replace_all(setup, "scans = 12", "scans = 2"), "tracker");
    broken.compute.accept = {Check::precision};
    EXPECT_THAT(reason_to_stop(broken).value().cause(), HasSubstr("track 1 stopped being finite"));
    broken.compute.accept.insert(Check::convergence);
    const Results got(broken);
    EXPECT_THAT(to_doubles(got["track_id"]), ElementsAre(0, 2, 0, 2));
    EXPECT_NEAR(got["track_state"][4].real(), 200, 1e-2);
    EXPECT_THAT(got.notes(), HasSubstr("1 tracks were deleted"));
}

TEST_P(Tracker, FollowsExactDetections) {
    const Results got(project(R"(confirm = [1, 1]
detections = [[0, 1], [1, 3], [2, 5.5], [3, 7]]
motion = { type = 'constant-velocity', dimensions = 1, noise_density = 1 }
sensor = { type = 'position', std = 0 }
initial = { velocity_std = 3 })",
                              "tracker"));
    EXPECT_THAT(to_doubles(got["track_id"]), ElementsAre(0, 0, 0, 0));
    EXPECT_NEAR(got["track_state"][4].real(), 5.5, 1e-5);
    EXPECT_EQ(got["track_std"][4].real(), 0);
    // Of the first update: cov(x, v) / var(x) = (9 + 1/2) / (9 + 1/3).
    EXPECT_NEAR(got["track_state"][3].real(), 2 * 9.5 / (9 + 1.0 / 3), 1e-5);
}

ORRERY_INSTANTIATE(Tracker, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(TrackerRuns, ASimulatedSceneCanBeReadBackAndAnEmptyOneIsValid) {
    const Folder folder;
    run_project(project_of("tracker", std::string(radar) + scene), {.output = folder / "a.h5"}, {});
    const Results again(
        project_of("tracker", fmt::format("{0}detections = {{ file = '{1}', dataset = '/results/detections' }}\n"
                                          "truth = {{ file = '{1}', dataset = '/results/truth' }}",
                                          radar, (folder / "a.h5").string())));
    for (const char* name : {"track_state", "gospa", "detection_track"})
        EXPECT_EQ(deviation(again[name], stored(folder / "a.h5", name)).largest, 0) << name;

    for (const char* scans : {"scans = 3", ""}) {
        const Project empty = project_of("tracker", std::string(on_a_line) + "detections = []\n" + scans);
        EXPECT_EQ(run_project(empty, {.output = folder / "b.h5", .force = true}, {}).attributes.status, "complete");
        EXPECT_EQ(Results(empty)["track_id"].size(), 0);
    }
}

TEST(TrackerInput, DegreesAndTooFewDigitsAreRefusedWithTheirFix) {
    for (const auto& [setup, key] :
         Messages{{replace_all(radar, "gospa_cutoff = 50", "detections = [[0, 500, 170]]"), "setup.sensor.angle_unit"},
                  {std::string(on_a_line) + "detections = [[0, 6e6], [1, 6000001]]\n[compute]\nprecision = 'float32'",
                   "compute.precision"}}) {
        const Project project = project_of("tracker", setup);
        const InputError reason = reason_to_stop(project).value();
        EXPECT_EQ(reason.place().key, key);
        EXPECT_FALSE(reason_to_stop(fixed(project, reason.fix()))) << key;
    }
}

TEST(TrackerInput, IsRefusedOrWarnedOfByRow) {
    const std::string line = on_a_line, two = line + "detections = [[0, 1], [1, 2]]\n";
    expect_refusals(
        "tracker",
        {{line + "detections = [[0, 1], [1, nan]]", "row 2: a number is NaN"},
         {line + "detections = [[0, 1, 2]]", "rows of 2 columns"},
         {two + "times = [0, 1.01]", "row 2: the time 1 matches no scan"},
         {two + "times = [0, 1, 1]", "row 3"},
         {two + "gospa_cutoff = 1\ntruth = [[0, 4, 0], [0, 4, 1]]", "row 2: target 4 appears twice"},
         {two + "truth = [[0, 4, 0]]", "setup.gospa_cutoff"},
         {two + "confirm = [3, 2]", "setup.confirm"},
         {replace_all(radar, "gospa_cutoff = 50", "detections = [[0, -5, 1]]"), "row 1: the range -5"},
         {replace_all(radar, "noise_density", "dimensions = 3, noise_density") + scene, "motion.dimensions is 3"},
         {std::string(radar) + "simulate = { targets = 1, region = [[0, 1]] }", "1 axes"}});
    std::string each_alone, crowd;
    for (int k = 0; k < 30; ++k) {
        each_alone += fmt::format("[{}, {}],", k, 1000 * (k % 5));
        crowd += fmt::format("[{}, {}],", k / 15, 0.01 * k);
    }
    expect_notes("tracker", {{line + "detections = [" + each_alone + "]", "has a different time"},
                             {line + "detections = [" + each_alone + "]", "under 1 %"},
                             {line + "detections = [" + crowd + "]", "a gate contains 15"},
                             {line + "detections = [[0, 1], [1e-12, 1]]", "longer than their interval"}});
}

}  // namespace
}  // namespace orrery::test

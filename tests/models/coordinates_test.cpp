#include <fmt/format.h>

#include <numbers>
#include <random>

#include "app/results/result_reading.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Coordinates = OnEveryBackend;
using Points = std::vector<double>;

std::string table_of(const Points& points) {
    std::string text;
    for (std::size_t at = 0; at < points.size(); at += 3)
        text += listed({points[at], points[at + 1], points[at + 2]}) + ",";
    return "[" + text + "]";
}

Points ecef_of(const Points& geodetic) {
    constexpr long double flattening = 1 / 298.257223563L, e2 = flattening * (2 - flattening),
                          degree = std::numbers::pi_v<long double> / 180;
    Points ecef;
    for (std::size_t at = 0; at < geodetic.size(); at += 3) {
        const long double latitude = geodetic[at] * degree, longitude = geodetic[at + 1] * degree,
                          height = geodetic[at + 2],
                          normal = 6378137 / std::sqrt(1 - e2 * std::pow(std::sin(latitude), 2));
        for (const long double value : {(normal + height) * std::cos(latitude) * std::cos(longitude),
                                        (normal + height) * std::cos(latitude) * std::sin(longitude),
                                        (normal * (1 - e2) + height) * std::sin(latitude)})
            ecef.push_back(static_cast<double>(value));
    }
    return ecef;
}

TEST_P(Coordinates, GeodeticAndEcefAreInversesFromTheCoreToTheSky) {
    std::mt19937 random(3);
    std::uniform_real_distribution<double> share(-1, 1);
    Points geodetic{90, 0, 0, -90, 0, 5, 0, 180, 0};
    // The CPU's first blocks need only two iterations, being near the surface. Its last needs four.
    for (int k = 0; k < 1100; ++k)
        geodetic.insert(geodetic.end(), {90 * share(random), 720 * share(random),
                                         k < 1050 ? 5e4 * share(random) : -6.2e6 * std::abs(share(random))});
    const Points ecef = ecef_of(geodetic);
    const Results forth(project("from = 'geodetic'\nto = 'ecef'\npoints = " + table_of(geodetic), "coordinates"));
    EXPECT_LT(largest_error(forth["ecef"], ecef), by_precision(1e-8, 10));
    const Points back = to_doubles(
        Results(project("from = 'ecef'\nto = 'geodetic'\npoints = " + table_of(ecef), "coordinates"))["geodetic"]);
    EXPECT_LT(largest_error({{back.size()}, ecef_of(back)}, ecef), by_precision(1e-7, 10));
}

TEST_P(Coordinates, LocalSystemsFollowTheirConventionsAndBadRowsGiveNaN) {
    const std::string points = "from = 'enu'\npoints = [[-3, -0.0, 4], [0, 0, 2], [-1, 1, 0], [1, inf, 0]]\n";
    const double root = std::numbers::sqrt2, steep = std::atan2(4, 3) * 180 / std::numbers::pi,
                 tolerance = by_precision(1e-13, 5e-5);
    const Results from_x(project(points + "to = ['spherical', 'ned']", "coordinates"));
    EXPECT_LT(largest_error(from_x["spherical"], {5, 180, steep, 2, 0, 90, root, 135, 0, NAN, NAN, NAN}), tolerance);
    EXPECT_EQ(largest_error(from_x["ned"], {0, -3, -4, 0, 0, -2, 1, -1, 0, NAN, NAN, NAN}), 0);
    EXPECT_THAT(from_x.notes(), HasSubstr("1 of 4 rows"));
    EXPECT_LT(largest_error(Results(project(points + "to = 'polar'\nazimuth_from = 'north'", "coordinates"))["polar"],
                            {3, 270, 0, 0, root, 315, NAN, NAN}),
              tolerance);
    const Results moving(project(
        "from = 'polar'\nto = 'ecef'\npoints = [[10, 90], [10, 0]]\norigin = [[0, 0, 1], [0, 90, 0]]", "coordinates"));
    EXPECT_LT(largest_error(moving["ecef"], {6378138, 0, 10, -10, 6378137, 0}), by_precision(1e-8, 1));
}

TEST_P(Coordinates, PointsNearTheirOriginKeepTheirDigits) {
    const Points origins{50.03, 8.57, 150, -33.9, 179.99999, 21, 89.9, -170, 0};
    Points near = origins;
    for (std::size_t at = 0; at < near.size(); ++at) near[at] += std::array{2e-5, 3e-5 - 360, 1.5}.at(at % 3);
    for (const std::size_t count : {3U, 9U}) {
        const Points points(near.data(), near.data() + count), from(origins.data(), origins.data() + count),
            ecef = ecef_of(points), centres = ecef_of(from);
        Points wanted;
        for (std::size_t at = 0; at < count; at += 3) {
            const double latitude = from[at] * std::numbers::pi / 180,
                         longitude = from[at + 1] * std::numbers::pi / 180, dx = ecef[at] - centres[at],
                         dy = ecef[at + 1] - centres[at + 1], dz = ecef[at + 2] - centres[at + 2],
                         out = std::cos(longitude) * dx + std::sin(longitude) * dy;
            wanted.insert(wanted.end(), {std::cos(longitude) * dy - std::sin(longitude) * dx,
                                         std::cos(latitude) * dz - std::sin(latitude) * out,
                                         std::cos(latitude) * out + std::sin(latitude) * dz});
        }
        for (const auto& [system, table] : {std::pair{"geodetic", points}, {"ecef", ecef}}) {
            const Results got(project(fmt::format("from = '{}'\nto = 'enu'\npoints = {}\norigin = {}", system,
                                                  table_of(table), table_of(from)),
                                      "coordinates"));
            EXPECT_LT(largest_error(got["enu"], wanted), by_precision(1e-7, 2e-5)) << system;
        }
    }
}

ORRERY_INSTANTIATE(Coordinates, "baseline", "avx2", "avx512", "cuda", "vulkan");

TEST(CoordinateRuns, ResumeToTheSameBitsAndLabelTheirColumns) {
    const Folder folder;
    std::string table;
    for (int k = 0; k < 40'000; ++k) table += fmt::format("{},{}\n", k, 7 * k % 360);
    const Project project =
        project_of("coordinates", fmt::format("from = 'polar'\nto = 'geodetic'\norigin = [50, 8, 0]\npoints = '{}'",
                                              folder.write("p.csv", table).string()));
    EXPECT_GE(expect_same_bits_in_pieces(project), 2);

    Project on_device = project;
    on_device.compute.backend = "vulkan";
    const Results in_chunks(on_device, {.device_bytes = 500'000}), whole(project);
    EXPECT_LT(deviation(in_chunks["geodetic"], whole["geodetic"]).largest, 1e-8);

    run_project(project, {.output = folder / "r.h5"}, {});
    const Dataset stored =
        dataset_named(read_result_datasets(folder / "r.h5", read_result_header(folder / "r.h5").counts), "geodetic");
    EXPECT_EQ(stored.headings.at(1).name + " " + stored.headings.at(1).units, "longitude deg");
}

TEST(CoordinateInput, IsRefusedOrWarnedOfByRow) {
    const std::string to_ecef = "from = 'geodetic'\nto = 'ecef'\n";
    expect_refusals("coordinates",
                    {{to_ecef + "points = [[1, 2, 3], [151, -33, 0]]", "row 2: the latitude 151"},
                     {to_ecef + "points = [[1, 2, 3, 4]]", "4 columns"},
                     {to_ecef + "points = [1, 2, 3]\norigin = [0, 0, 0]", "not needed"},
                     {"from = 'ecef'\nto = 'enu'\npoints = [1, 2, 3]", "origin is needed"},
                     {"from = 'ecef'\nto = 'enu'\npoints = [1, 2, 3]\norigin = [[0, 0, 0], [0, 0, 0]]", "2 rows"},
                     {"from = 'polar'\nto = 'enu'\npoints = [[1, 2], [-1, 2]]", "row 2: the range -1"},
                     {"from = 'polar'\nto = ['enu', 'polar']\npoints = [1, 2]", "already"}});
    expect_notes("coordinates",
                 {{"from = 'ecef'\nto = 'geodetic'\npoints = [[0, 0, 0], [4e6, 6e5, 5e6]]", "1 of 2 points"},
                  {to_ecef + "points = " + table_of(Points(333, 1.2)), "radians"},
                  {to_ecef + "points = [1, 2, 3]\n[compute]\nprecision = 'float32'", "a few metres"}});
    EXPECT_THAT(reason_to_stop(project_of("coordinates", "from = 'ecef'\nto = 'geodetic'\npoints = [4000, 600, 4900]"))
                    .value()
                    .hint(),
                HasSubstr("kilometres"));
    const Project close =
        project_of("coordinates", to_ecef + "points = [[50, 8, 0], [50.0001, 8, 0]]\n[compute]\nprecision = 'float32'");
    EXPECT_FALSE(reason_to_stop(fixed(close, reason_to_stop(close).value().fix())));
}

}  // namespace
}  // namespace orrery::test

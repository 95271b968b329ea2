#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>

#include "app/export/data_files.hpp"
#include "app/views/layer_data.hpp"
#include "app/views/study/study_result.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "models/data/dates.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using testing::StartsWith;

constexpr double march_2 = 1772409600;  // 2026-03-02 00:00 UTC

constexpr const char* radar = R"(motion = { type = "constant-velocity", noise_density = 0.1 }
initial = { velocity_std = 30 }
)";

class UsersFiles : public testing::Test {
protected:
    /// `@` in the setup stands for the file with these contents.
    std::string with_file(const std::string& setup, const std::string& contents) {
        return replace_all(setup, "@", "'" + folder.write(fmt::format("{}.csv", ++files), contents).string() + "'");
    }

    std::shared_ptr<const Result> result_of(const std::string& model, const std::string& setup,
                                            const std::string& contents) {
        const fs::path path = folder / fmt::format("{}.h5", ++files);
        EXPECT_EQ(run_project(project_of(model, with_file(setup, contents)), {.output = path}, {}).error, "");
        return Result::open(path);
    }

    std::string why_refused(const std::string& model, const std::string& setup, const std::string& contents) {
        return refusal([&] { project_of(model, with_file(setup, contents)); });
    }

    std::vector<std::string> exported(ExportRequest request) {
        request.output = folder / fmt::format("out{}.csv", ++files);
        write_csv(request);
        return split(read_file(request.output), '\n');
    }

    Folder folder;
    int files = 0;
};

TEST(Dates, AreWrittenAsTheCalendarHasThem) {
    EXPECT_EQ(iso_date(0), "1970-01-01T00:00:00Z");
    EXPECT_EQ(iso_date(-0.25), "1969-12-31T23:59:59.750Z");
    EXPECT_EQ(format_date(951782400 + 86399.000001), "2000-02-29 23:59:59.000001");
    EXPECT_EQ(format_date(march_2 - 2.4e-7, 3), "2026-03-02 00:00:00.000");
    EXPECT_EQ(iso_date(NAN), "nan");
    EXPECT_EQ(iso_date(1e300), "1e+300");
}

TEST_F(UsersFiles, ASeriesGetsItsRateOrderAndGapsFromRoundedTimes) {
    std::mt19937 random(4);
    for (const double step : {1.0 / 3, 0.0421, 1800.0}) {
        for (const bool falls : {false, true}) {
            std::vector<double> wanted(1500, NAN);
            std::string rows;
            for (std::size_t k = 0; k < wanted.size(); ++k) {
                if ((k > 200 && k < 700) || (k % 1499 != 0 && random() % 20 == 0)) continue;
                wanted[k] = static_cast<double>(random() % 1000);
                const double time = march_2 + std::round(1000 * step * static_cast<double>(k)) / 1000;
                rows.insert(falls ? 0 : rows.size(), fmt::format("{},{}\n", iso_date(time, 3), wanted[k]));
            }
            const auto result = result_of("matrix-profile", "series = @\nwindow = 5", "when,level (mV)\n" + rows);
            ASSERT_EQ(result->shape("series")[0], wanted.size());
            EXPECT_EQ(largest_error(result->read_all("series"), wanted), 0);
            EXPECT_NEAR(values_of(*result, "sample_position")[1000], march_2 + 1000 * step, 1e-3);
            EXPECT_EQ(result->dataset("position").units, date_units);
            EXPECT_EQ(result->dataset("series").units, "mV");
        }
    }
}

TEST_F(UsersFiles, TimesThatAreNotThoseOfEvenSamplesAreRefused) {
    const auto log = [](const std::vector<double>& times) {
        std::string text = "when,level\n";
        for (const double time : times) text += fmt::format("{},{}\n", iso_date(march_2 + 60 * time), std::sin(time));
        return text;
    };
    const std::string setup = "series = @\nwindow = 3\n";
    for (const auto& [times, words] : std::vector<std::pair<std::vector<double>, std::string>>{
             {{0, 1, 2, 2, 3, 4, 5, 6}, "row 4 of `series`: the time 2026-03-02 00:02:00 is repeated"},
             {{0, 1, 2, 4, 3, 5, 6, 7}, "steps back"},
             {{0, 1, 2, 3.6, 4.6, 5.6, 6.6, 7.6}, "not a multiple"},
             {{-2e7, 1, 2, 3, 4, 5, 6, 7}, "filling the gaps"}}) {
        EXPECT_THAT(why_refused("matrix-profile", setup, log(times)),
                    AllOf(HasSubstr(words), HasSubstr("times = false")));
        EXPECT_EQ(result_of("matrix-profile", setup + "times = false", log(times))->dataset("position").units, "1");
    }
    const std::string even = log({0, 1, 2, 3, 4, 5, 6, 7});
    EXPECT_THAT(why_refused("matrix-profile", setup + "sample_rate = 0.017", even), HasSubstr("`sample_rate` gives"));
    EXPECT_THAT(why_refused("matrix-profile", setup + "times = [1, 2]", even), HasSubstr("2 times"));
    EXPECT_THAT(
        why_refused("contrast-profile",
                    "window = 3\npositive = [1, 3, 2, 5, 4, 1, 0]\ntimes = [1, 2, 3, 4, 5, 6, 7]\nnegative = @", even),
        HasSubstr("`negative` has a sample every 1 min"));
}

TEST_F(UsersFiles, TablesAndChartsOfADatedSeriesAreExportedWithDates) {
    std::string log = "when,level\n";
    for (int k = 0; k < 200; ++k)
        log += fmt::format("{},{}\n", iso_date(march_2 + 0.5 * k), k == 100 ? 4 : std::sin(k));
    const auto result = result_of("matrix-profile", "series = @\nwindow = 8", log);
    const double start = values_of(*result, "discord_index")[0];
    EXPECT_THAT(exported({.result = result, .dataset = "discord_table"})[1],
                StartsWith(iso_date(march_2 + start / 2, 3).substr(0, 19)));
    EXPECT_EQ(exported({.result = result, .view = View{.layers = {{.data = "series"}}}})[1],
              "2026-03-02T00:00:00.000Z,0");
    const auto regions = to_doubles(result->read("discord_regions", {{0, 0}, {0, 2}}));
    EXPECT_THAT(regions, Contains(march_2 + start / 2));

    exported({.result = result, .dataset = "series"});
    const std::string written = read_file(folder / fmt::format("out{}.csv", files));
    EXPECT_EQ(values_of(*result_of("matrix-profile", "series = @\nwindow = 8", written), "position"),
              values_of(*result, "position"));
}

TEST_F(UsersFiles, TheFilterTakesColumnsByNameAndConvertsAnglesOnce) {
    const auto state = [&](const std::string& sensor, const std::string& log, const std::string& more = "") {
        const auto result =
            result_of("filter",
                      fmt::format("{}measurements = {{ file = @{} }}\nsensor = {{ type = 'range-bearing', {} }}", radar,
                                  more, sensor),
                      log);
        return result->read_all("final_state");
    };
    const std::vector<double> wanted{2000 * std::cos(std::numbers::pi / 6), 0, 1000, 0};
    const std::string deviations = "std = [10, '0.2 deg']", in_degrees = deviations + ", angle_unit = 'deg'";
    EXPECT_LT(largest_error(state(in_degrees, "2000,30\n2000,30\n"), wanted), 1e-6);
    EXPECT_LT(largest_error(state(deviations, "bearing (degrees),snr,range_km\n30,7,2\n30,8,2\n"), wanted), 1e-6);
    EXPECT_LT(largest_error(state(in_degrees, "az [deg],r\n30,2000\n30,2000\n"), wanted), 1e-6);
    EXPECT_LT(largest_error(state(in_degrees, "2,30\n2,30\n", ", units = ['km', 'deg']"), wanted), 1e-6);

    const std::string bare =
        radar + std::string("measurements = @\nsensor = { type = 'range-bearing', std = [10, 0.2] }\n");
    EXPECT_THAT(why_refused("filter", bare, "range,azimuth (°)\n2000,30\n"), HasSubstr(R"("0.2 deg" or "0.2 rad")"));
    EXPECT_THAT(why_refused("filter", bare, "time,range,azimuth\n0,2000,1\n"), HasSubstr("times = "));
    EXPECT_THAT(why_refused("filter", bare, "id,range,azimuth\n0,2000,1\n"), HasSubstr("trajectory = "));
    result_of("filter", replace_all(bare, "0.2]", "'sigma']") + "[parameters]\nsigma = '0.2 deg'",
              "range,azimuth (°)\n2000,30\n");
}

TEST_F(UsersFiles, TheTruthAndTheMeanGoByTheNamesOfTheStates) {
    const auto result = result_of("filter", R"(motion = { type = "constant-velocity", noise_density = 0.1 }
sensor = { type = "position", std = 1 }
measurements = [[nan, nan]]
truth = @
initial = { mean = @, std = 1 })",
                                  ",x (km),y,vx,vy\n0,1,2,3,4\n");
    EXPECT_THAT(values_of(*result, "truth"), ElementsAre(1000, 3, 2, 4));
    EXPECT_THAT(values_of(*result, "final_state"), ElementsAre(1000, 3, 2, 4));
}

constexpr const char* fleet = R"(measurements = @
times = @
trajectory = @
motion = { type = "constant-velocity", noise_density = 0.1 }
sensor = { type = "position", std = 1 }
initial = { velocity_std = 30 }
)";

constexpr const char* fleet_log =
    "id,time,x,y\n=1+1,2026-03-02 00:00:00,1,2\n\"Ørsted, the second buoy\",2026-03-02 00:00:01,3,4\n=1+1,2026-03-02 "
    "00:00:02,1,2\n";

TEST_F(UsersFiles, TrajectoriesComeBackWithTheirLabelsAndDates) {
    const auto result = result_of("filter", fleet, fleet_log);
    EXPECT_THAT(result->labels("label"), ElementsAre("=1+1", "Ørsted, the second buoy"));
    EXPECT_THAT(exported({.result = result, .dataset = "final_state"}),
                ElementsAre(StartsWith("label,x (m),"), StartsWith("'=1+1,1,"),
                            StartsWith("\"Ørsted, the second buoy\",3,"), ""));
    EXPECT_THAT(exported({.result = result, .dataset = "label"}), ElementsAre("label", "'=1+1", testing::_, ""));
    EXPECT_THAT(exported({.result = result, .dataset = "time"}), Contains("'=1+1,1,2026-03-02T00:00:02Z"));
    const Layer path{.data = "state", .index = {"trajectory", along, "0"}};
    EXPECT_EQ(load_layer(*result, {}, path, {.selected = {{"trajectory", 1}}}).remarks.at(0).symbol,
              "trajectory 1: Ørsted, the second buoy");
    expect_same_bits_in_pieces(project_of("filter", with_file(fleet, fleet_log)));
}

TEST_F(UsersFiles, ASweepKeepsLabelsOfDifferentLengthsAndCounts) {
    const auto sweep = result_of(
        "assignment",
        with_file("costs = [[1]]\n[study]\nkind = 'sweep'\n[[study.axis]]\nkey = 'setup.costs'\nvalues = [@, ",
                  ",p,q\na,1,0\nb,0,1\n") +
            "@]",
        ",p,q\nthe first of three,1,0\nd,0,1\ne,5,5\n");
    EXPECT_THAT(as_shown(sweep, {.selected = {{"axis_0", 0}}})->labels("row_label"), ElementsAre("a", "b"));
    const auto second = as_shown(sweep, {.selected = {{"axis_0", 1}}});
    EXPECT_EQ(exported({.result = second, .dataset = "assignment"})[1], "the first of three,1");
    EXPECT_THAT(to_doubles(sweep->read_as_stored("row_label", {{0}, {2}, {0, 3}})), ElementsAre(0, 0, 0));
}

TEST_F(UsersFiles, TheChosenEntriesHaveTheNamesOfTheirRowsAndColumns) {
    const auto result = result_of("assignment", "costs = @", "who,weld (old),paint\nAnn,5,1\nBo,2,7\n");
    EXPECT_THAT(exported({.result = result, .view = result->views().back()}),
                ElementsAre("row,column,cost,row_label,column_label", "0,1,1,Ann,paint", "1,0,2,Bo,weld (old)", ""));
    EXPECT_THAT(why_refused("assignment", "entries = @", "cost,i,j\n1,0,0\n"), HasSubstr("`columns`"));
}

TEST_F(UsersFiles, StepFunctionsHaveTheirIdsAndGroupsAsWritten) {
    const auto result =
        result_of("step-functions",
                  "neighbors = 1\nstatistics = true\nlabels = ['ill', 'well', 'ill']\nfunctions = [{ samples = @ }]",
                  "x,id\n1,b\n4,007\n2,a\n");
    EXPECT_THAT(exported({.result = result, .dataset = "distance"}),
                ElementsAre("label,b,007,a", "b,0,3,1", "007,3,0,2", "a,1,2,0", ""));
    EXPECT_THAT(
        exported({.result = result,
                  .view = View{.layers = {{.type = Layer::Type::table, .data = "neighbor_table", .index = {"0"}}}}}),
        ElementsAre("other,label,group_label,distance", "2,a,ill,1", ""));
    EXPECT_EQ(load_layer(*result, {}, result->views()[0].layers[1], {}).value.words.legend, "well");
    EXPECT_THAT(why_refused("step-functions", "functions = [{ samples = @ }]", "east,id\n1,2\n"),
                HasSubstr("`columns`"));
}

TEST_F(UsersFiles, TheTrackerScoresAgainstNamedTargetsAtDates) {
    std::string log = "y,x,id,time\n";
    for (int k = 0; k < 12; ++k)
        log += fmt::format("{},5,{},{}\n", 900 * (k % 2), k % 2 == 0 ? "SAS12" : "KLM9", iso_date(march_2 + k - k % 2));
    const auto result = result_of(
        "tracker",
        radar + std::string("sensor = { type = 'position', std = 1 }\ndetections = @\ntruth = @\ngospa_cutoff = 9"),
        log);
    EXPECT_THAT(result->labels("label"), ElementsAre("SAS12", "KLM9"));
    EXPECT_NEAR(values_of(*result, "gospa").back(), 0, 1e-6);
    EXPECT_EQ(exported({.result = result, .dataset = "truth"})[2], "2026-03-02T00:00:00Z,1,5,900");
}

TEST_F(UsersFiles, AFitConvertsItsTargetAxisToTheUnitOfTheModel) {
    const auto result = result_of("filter", R"(motion = { type = "linear", state = ["u"], F = 1, Q = "q*dt" }
sensor = { type = "linear", H = [1], std = 1 }
initial = { mean = [0], std = 0 }
measurements = [nan, nan, nan, nan, nan, nan, nan, nan, nan, nan]
[parameters]
q = 1
[study]
kind = "fit"
dataset = "std"
index = [0]
target = { file = @, column = "sd" }
target_axis = { file = @, column = "t" }
vary = [{ key = "parameters.q", min = 0.5, max = 9 }]
)",
                                  "t (ms),sd\n1000,2\n4000,4\n9000,6\n");
    EXPECT_NEAR(values_of(*result, "fit_values")[0], 4, 1e-3);
}

}  // namespace
}  // namespace orrery::test

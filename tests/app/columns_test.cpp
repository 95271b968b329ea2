#include <fmt/format.h>

#include <random>

#include "app/data/formats/formats.hpp"
#include "compute/base/text.hpp"
#include "models/data/labels.hpp"
#include "tests/support/support.hpp"

// Which columns a key gets, and in which units.
namespace orrery::test {
namespace {

using Numbers = std::vector<double>;

DataSource geodetic() {
    WantedColumn height = column_named("height", "m");
    height.zero_if_absent = true;
    return {.wanted = {.forms = {{column_named("latitude", "deg"), column_named("longitude", "deg"), height}},
                       .is_strict = true}};
}

Numbers read(const std::string& text, const DataSource& source) {
    DataReport report;
    return to_doubles(read_text_table(text, source, report));
}

TEST(Columns, NamesDecideInAnyOrderAndUnit) {
    struct Spelling {
        std::string name, unit;
        double factor;
    };
    const std::vector<std::vector<Spelling>> spellings{
        {{"lat", "", 1}, {"Latitude", "degrees", 1}, {"LAT", "rad", 180 / std::numbers::pi}},
        {{"lon", "deg", 1}, {"Long", "", 1}, {"longitude", "mrad", 0.18 / std::numbers::pi}},
        {{"alt", "ft", 0.3048}, {"Height", "km", 1000}, {"h", "metres", 1}},
        {{"speed", "kn", 1}, {"remark", "", 1}}};
    std::mt19937 random(3);
    for (int trial = 0; trial < 500; ++trial) {
        std::vector<std::size_t> order{0, 1, 2, 3};
        std::ranges::shuffle(order, random);
        const auto style = random() % 4;
        const bool has_index = random() % 2 == 0;
        std::vector<std::vector<std::string>> rows(5, std::vector<std::string>(has_index ? 1 : 0));
        for (std::size_t row = 2; row < 5 && has_index; ++row) rows[row][0] = std::to_string(row - 2);
        for (const std::size_t k : order) {
            const auto& [name, unit, factor] = spellings[k][random() % spellings[k].size()];
            rows[0].push_back(
                unit.empty()
                    ? name
                    : fmt::format(fmt::runtime(std::array{"{} ({})", "{} [{}]", "{}_{}", "{}"}.at(style)), name, unit));
            rows[1].push_back(style == 3 ? unit : "");
            for (std::size_t row = 2; row < 5; ++row)
                rows[row].push_back(fmt::format("{:.15e}", static_cast<double>(10 * row + k) / factor));
        }
        std::string text;
        for (const auto& row : rows) text += joined(row, ",") + "\n";
        ASSERT_THAT(read(text, geodetic()),
                    testing::Pointwise(testing::DoubleNear(1e-12), Numbers{20, 21, 22, 30, 31, 32, 40, 41, 42}))
            << text;
    }
}

TEST(Columns, PositionDecidesOnlyWhereNoNameSaysOtherwise) {
    EXPECT_THAT(read("Breite,Länge,Höhe (km),note\n1,2,3,ok", geodetic()), ElementsAre(1, 2, 3000));
    EXPECT_THAT(read("ship,lon,lat,speed\nA,2,1,9", geodetic()), ElementsAre(1, 2, 0));
    EXPECT_THAT(read("lat,lon\n-,-\n1,2", geodetic()), ElementsAre(1, 2, 0));
    EXPECT_THAT(read("# lon lat\n2.5 1.5", geodetic()), ElementsAre(1.5, 2.5, 0));
    for (const auto& [text, words] : Messages{{"lon,B,h\n1,2,3", "`lon` is in the position where latitude"},
                                              {"x,y,z\n1,2,3", "`x` is in the position where latitude"},
                                              {"a,b,c,d\n1,2,3,4", "it has 4 columns"},
                                              {"lat,lon,elevation\n1,2,3", "may or may not be height"},
                                              {"lat,lon,alt (m),altitude (ft)\n1,2,3,4", "could both be height"},
                                              {"a,b,c\n2026-01-01,2,3", "holds time stamps"}})
        EXPECT_THAT(refusal([&, &own = text] { read(own, geodetic()); }),
                    AllOf(HasSubstr(words), HasSubstr("`columns`")))
            << text;
    for (const char* text : {"lat (m),lon,h\n1,2,3", "lat,lon,h (fathoms)\n1,2,3", "lat,lon,h_nm\n1,2,3"})
        EXPECT_THAT(refusal([&] { read(text, geodetic()); }), HasSubstr("`units`")) << text;
}

TEST(Columns, ASeriesKeepsItsNumbersAndFindsItsTimes) {
    DataSource source{.wanted = one_column()};
    source.wanted.with_times = true;
    DataReport report;
    EXPECT_THAT(to_doubles(read_text_table(",site,level (mV)\n1970-01-02,a,5\n1970-01-03,a,6", source, report)),
                ElementsAre(5, 6));
    EXPECT_THAT(report.info.times, ElementsAre(86400, 172800));
    EXPECT_TRUE(report.info.of_times.is_date);
    EXPECT_EQ(report.info.column(0).unit, "mV");
    EXPECT_EQ(report.columns[2].taken_as, "values, mV");
    EXPECT_THAT(refusal([&] { read("time\n1970-01-02\n1970-01-03", source); }), HasSubstr("no column of numbers"));
    source.units = {"mV"};
    EXPECT_THAT(read("level (kV)\n5\n6", source), ElementsAre(5e-3, 6e-3));
}

TEST(Columns, AnAngleIsConvertedOnce) {
    const auto latitude = [](const std::string& cell, const std::string& unit = "deg") {
        const Results results(project_of(
            "coordinates", fmt::format("points = [[{}, 0, 0]]\nfrom = 'geodetic'\nto = 'ecef'\nangle_unit = '{}'\n"
                                       "[parameters]\na = '30 deg'\nb = 'a'\nc = '2*a'\nn = 30",
                                       cell, unit)));
        return results["points"][0].real();
    };
    for (const char* cell : {"30", "'30 deg'", "'pi/6 rad'", "'a'", "'b'", "'n'", "'c/2 rad'"})
        EXPECT_NEAR(latitude(cell), 30, 1e-13) << cell;
    EXPECT_NEAR(latitude("'c/2'", "rad"), std::numbers::pi / 6, 1e-15);
    for (const char* cell : {"'c'", "'a + 1'"})
        EXPECT_THAT(refusal([&] { latitude(cell); }), HasSubstr("radians or in degrees")) << cell;
    EXPECT_THAT(refusal([&] { latitude("'3 km'"); }), HasSubstr("wrong dimension"));
}

TEST(Labels, CountAsNumbersOnlyIfNoTwoWouldMerge) {
    const auto numbers_for = [](const std::vector<std::string>& labels) {
        LabelCoder coder;
        for (const std::string& label : labels) coder.code(label);
        ColumnInfo info;
        const Numbers numbers = coder.finish(info);
        EXPECT_EQ(info.label(numbers.empty() ? 0 : numbers[0]), labels[0]);
        return numbers;
    };
    EXPECT_THAT(numbers_for({"007", "12", "007", "12.0"}), ElementsAre(7, 12, 12));
    EXPECT_THAT(numbers_for({"4000e1", "040000"}), ElementsAre());
    EXPECT_THAT(numbers_for({"1", "1.5"}), ElementsAre());
    EXPECT_THAT(numbers_for({"9007199254740993", "1"}), ElementsAre());
}

}  // namespace
}  // namespace orrery::test

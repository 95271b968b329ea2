#include <fmt/format.h>

#include <random>

#include "app/data/formats/formats.hpp"
#include "compute/base/text.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

using Numbers = std::vector<double>;
using testing::NanSensitiveDoubleEq, testing::Pointwise;

Numbers read(const std::string& text, const DataSource& source = {}) {
    DataReport report;
    return to_doubles(read_text_table(text, source, report));
}

DataSource column(const char* name) {
    return {.columns = {{name}}, .wanted = one_column()};
}

TEST(TextTable, CommonSpellingsGiveTheSameNumbers) {
    for (const char* text :
         {"1,-2.5,3e3\n4,5,6\n", "\uFEFFa,b,c\r\n1,-2.5,3e3\r\n4,5,6", "# x\n 1  -2.5 3E+3\n\n+4 5 6 \n",
          "1\t-2.5\t3000\r4\t5\t6\r", "\"a,x\";b;c;\n\"1\"; -2.5;3e3;\n4;5;6;\n;;;\n", "sep=;\n1;−2,5;3.000,0\n4;5;6",
          "1 -2,5 3D+03\n4 5 6", "1|-2.5|3'000\n4|5|6",
          "Log,,\n,,\na,b,c\ns,V,1/s\n1,-2.5,\"3,000.0\"\r\r\n4,5,6\r\r\nTotal,2.5,3006\n",
          "\"two\nlines\",b,c\n1,-2.5,3 000\n4,5,6\nEnd of data"})
        EXPECT_THAT(read(text), ElementsAre(1, -2.5, 3e3, 4, 5, 6)) << text;
}

TEST(TextTable, ColumnsAreChosenByNameOrPosition) {
    const char* text = "when,Lead 2,x\nnoon,1,2\n,3,4,\n";
    EXPECT_THAT(read(text, column("lead 2")), ElementsAre(1, 3));
    EXPECT_THAT(read(text, {.columns = {{3L}, {2L}}}), ElementsAre(2, 1, 4, 3));
    EXPECT_THAT(refusal([&] { read(text, column("y")); }), HasSubstr("when, Lead 2, x"));
    EXPECT_THAT(refusal([&] { read(text, {.wanted = one_column()}); }), HasSubstr("when, Lead 2, x"));
    EXPECT_THAT(read("t;Ho\u0308he \u03BCm\n0;1\n1;2", column(" HÖHE µm")), ElementsAre(1, 2));
    EXPECT_THAT(read("# t v\n0 1\n1 2", column("v")), ElementsAre(1, 2));
    EXPECT_THAT(read("Channel,v\nPoints,2\n\nt,v\n0,1\n1,2", column("v")), ElementsAre(1, 2));
    EXPECT_THAT(read("t,2025,2026\n0,1,7\n1,2,8", column("2026")), ElementsAre(7, 8));
    EXPECT_THAT(read("v\n1,5\n2,25", column("v")), ElementsAre(1.5, 2.25));
}

TEST(TextTable, GapsAreNaNAndTheNotesSayWhatWasSkipped) {
    DataReport report;
    const Array values = read_text_table("Scope\n\nv\n1\n\nNA\n#N/A\n-inf\n\n\nDone\n", column("v"), report);
    EXPECT_THAT(to_doubles(values), Pointwise(NanSensitiveDoubleEq(), Numbers{1, NAN, NAN, NAN, -HUGE_VAL}));
    EXPECT_THAT(joined(report.notes), AllOf(HasSubstr("`Scope`"), HasSubstr("1 empty rows"), HasSubstr("`Done`")));
    EXPECT_THAT(read("NaN\n1\n2"), Pointwise(NanSensitiveDoubleEq(), Numbers{NAN, 1, 2}));
}

TEST(TextTable, ALateFieldDisambiguatesTheWholeColumn) {
    EXPECT_THAT(read("t\tv\n0\t1,490\n1\t2,5", column("v")), ElementsAre(1.49, 2.5));
    EXPECT_THAT(read("t\tv\n0\t1,490\n1\t2,500.5", column("v")), ElementsAre(1490, 2500.5));
    EXPECT_THAT(read("t;v\n0;1.490\n1;2.500,5", column("v")), ElementsAre(1490, 2500.5));
    EXPECT_THAT(read("t;v\n0;1,490\n1;2,704", column("v")), ElementsAre(1.49, 2.704));
    EXPECT_THAT(read("d,v\n01/02/1970,1\n01/13/1970,2", column("d")), ElementsAre(86400, 12 * 86400));
    EXPECT_THAT(read("d,v\n01/02/1970,1\n13/01/1970,2", column("d")), ElementsAre(31 * 86400, 12 * 86400));
}

TEST(TextTable, AmbiguousInputIsRefusedWithTheKeyThatResolvesIt) {
    const std::map<std::string, std::string> messages{{"t,v\n1,2\n3\n4,5", "line 3 has 1 fields"},
                                                      {"t,v\n1,2\n3,4\n5", "cut off"},
                                                      {"t,v\n1,2\n3,4,5\n6,7", "line 3 has 3 fields"},
                                                      {"t,v\n1,2\n3,#DIV/0!\n4,5", "line 3, column 2"},
                                                      {"t,v\n1,high\n3,4\n5,6", "line 2, column 2"},
                                                      {"t,v\n1,2\nt,v\n3,4\n5,6", "line 3, column 2"},
                                                      {"t\tv\n0\t1,490\n1\t2,704", "`decimal`"},
                                                      {"t;v\n0,5;1.490\n1;2.704", "`decimal`"},
                                                      {"t;v\n0;1.490\n1;987", "`decimal`"},
                                                      {"t;v\n0;1,5\n1;2.5", "decimal comma"},
                                                      {"t,v\n0,03/04/2026\n1,04/04/2026", "`day_first`"},
                                                      {"v,V,v\n0,1,2\n3,4,5", "two columns are named"},
                                                      {"t,v\n", "no numbers"}};
    for (const auto& entry : messages)
        EXPECT_THAT(refusal([&] { read(entry.first, column("v")); }), HasSubstr(entry.second)) << entry.first;
    EXPECT_THAT(refusal([] { read("1,5\n2,25", {.columns = {{1L}}}); }), HasSubstr("decimal = \",\""));
    EXPECT_THAT(refusal([] { read("Points\t2\n0\t1\n1\t2", {.columns = {{2L}}}); }), HasSubstr("`skip_rows`"));
    EXPECT_THAT(read("Points\t2\n0\t1\n1\t2", {.columns = {{2L}}, .skip_rows = 1}), ElementsAre(1, 2));
    EXPECT_THAT(read("1,5\n2,25", {.decimal = ','}), ElementsAre(1.5, 2.25));
    EXPECT_THAT(read("0,1\n5,6\n7,8", {.header = true}), ElementsAre(5, 6, 7, 8));
}

TEST(TextTable, NoRowIsDroppedOnAGuess) {
    const std::string rows = "a,1.5\nb,2.5\nc,3\nd,4\ne,5\n", header = "name,v\n";
    for (const char* end : {"Total,16", "SUM:,16.0\nMean,3.2", "Average,3", "End of data", "5 rows", "# f 6"})
        EXPECT_THAT(read(header + rows + end, column("v")), ElementsAre(1.5, 2.5, 3, 4, 5)) << end;
    for (const auto& [text, words] : Messages{{header + rows + "Total,19.5", "`skip_footer`"},
                                              {header + rows + "Summe,16", "`skip_footer`"},
                                              {header + rows + "#f,6", "comment = "},
                                              {"t,v\n1,2\n2,3\nmax,3", "`skip_footer`"},
                                              {"t,v\n1,2\n####,3\n3,####", "`####` is not a number"},
                                              {"v\nERR\n2.5\n3.5", "`ERR`"},
                                              {"1\n2\nt,v\n1,2\n3,4\n5,6", "`skip_rows`"},
                                              {"t,v\n1,2,5\n2,3,5", "names 2 columns"}})
        EXPECT_THAT(refusal([&, &own = text] { read(own, column("v")); }), HasSubstr(words)) << text;
    DataSource told = column("v");
    told.skip_footer = 0;
    EXPECT_EQ(read(header + rows + "Total,16", told).size(), 6);
    told.skip_footer = 2;
    EXPECT_EQ(read(header + rows + "Total,99\r\n\r\n", told).size(), 4);
    EXPECT_THAT(read("name,v\n#1,7\n#2,8", column("v")), ElementsAre(7, 8));
    EXPECT_THAT(read("t,v\n1,7\n#2,9\n3,8", column("v")), ElementsAre(7, 8));
}

TEST(TextTable, AFirstRowThatMayNumberTheColumnsIsRefused) {
    for (const char* text : {"0,1,2\n5,6,7", "0\n1.5\n2.5", "0,1\n1.5,2.0", "site,2024,2025,2026\na,1,2,4"})
        EXPECT_THAT(refusal([&] { read(text); }), HasSubstr("`header`")) << text;
    EXPECT_THAT(read("0\n1\n2.5"), ElementsAre(0, 1, 2.5));
    EXPECT_THAT(read(",0,1\n0,5,6\n1,7,8"), ElementsAre(5, 6, 7, 8));
    EXPECT_THAT(read("0,1,2\n5,6,7", {.header = false}), ElementsAre(0, 1, 2, 5, 6, 7));
}

TEST(TextTable, NumbersAsProgramsSpellThem) {
    EXPECT_THAT(read("v\n1.#INF\n-1.#INF00\n1.#QNAN\n-1.#IND00\n-nan(ind)\n-\n2"),
                Pointwise(NanSensitiveDoubleEq(), Numbers{HUGE_VAL, -HUGE_VAL, NAN, NAN, NAN, NAN, 2}));
    DataReport report;
    const Array values = read_text_table("(1+2j),3\n1e-3-2.5e+2i,-4j", {}, report);
    using Number = std::complex<double>;
    EXPECT_THAT((std::vector{values[0], values[1], values[2], values[3]}),
                ElementsAre(Number(1, 2), 3.0, Number(1e-3, -250), Number(0, -4)));
}

TEST(Times, OfDayCrossMidnightAndJoinTheirDates) {
    EXPECT_THAT(read("t,v\n23:59:59,1\n0:00:01,2\n23:59:58,3\n00:00:02,4", column("t")),
                ElementsAre(86399, 86401, 86398, 86402));
    EXPECT_THAT(read("t,v\n25:00:00,1\n1:00:00,2\n2 days 00:00:01,3\n-0:01:00,4\n01:02.5,5", column("t")),
                ElementsAre(90000, 3600, 172801, -60, 62.5));
    EXPECT_THAT(read("d t v\n1970-01-02 0:00:05 1\n1970-01-03 0:01 2", column("t")), ElementsAre(86405, 172860));
    DataSource source = column("t");
    source.wanted.row_groups = shared({Shape{5}, Numbers{0, 0, 0, 1, 1}});
    EXPECT_THAT(read("t,v\n1:00,1\n12:00,1\n23:00,1\n1:00,1\n2:00,1", source),
                ElementsAre(3600, 43200, 82800, 3600, 7200));
    EXPECT_THAT(refusal([] { read("t,v\n26/01/14,1\n26/01/15,2", column("t")); }), HasSubstr("`year_first`"));
    EXPECT_THAT(read("t,v\n01/02/70,1\n13/01/70,2", column("t")), ElementsAre(31 * 86400, 12 * 86400));
}

TEST(Times, AllFormatsOfOneInstantAgree) {
    for (const char* text : {"2026-12-31T14:00:00Z", "2026-12-31 14:00", "2026/12/31 14:00:00.000", "20261231T140000",
                             "31.12.2026 14:00", "31/12/26 2:00 pm", "31-Dec-2026 14:00", "December 31, 2026 2:00 PM",
                             "2027-01-01T00:30:00+10:30", "2026-12-31 09:00:00 -0500"})
        EXPECT_EQ(parse_time(text, DateOrder::day_first).value().seconds, 1'798'725'600) << text;
    EXPECT_EQ(parse_time("12/31/2026 12:00:01,5 AM", DateOrder::month_first).value().seconds, 1'798'675'201.5);
    for (const char* text : {"2026-02-29", "31.12.", "14:61", "2026-12-31 14:00 CET", "1-2-3", "12"})
        EXPECT_FALSE(parse_time(text)) << text;
}

TEST(TextTable, AnyMixOfWaysToSaveItGivesTheSameNumbers) {
    std::mt19937 random(8);
    for (int trial = 0; trial < 3000; ++trial) {
        const auto one_of = [&](std::vector<std::string> choices) { return choices[random() % choices.size()]; };
        const std::string separator = one_of({",", ";", "\t", ", "}),
                          end = one_of({"", separator}) + one_of({"\n", "\r\n", "\r"}), quote = one_of({"", "\""});
        const std::string mark = separator[0] == ',' && quote.empty() ? "." : one_of({".", ","}),
                          stamp = one_of({"{}", "2026-01-05 10:00:{:02}", "run #{}"});
        const auto row = [&](const std::vector<std::string>& fields) {
            return fmt::format("{0}{1}{0}{2}", quote, joined(fields, joined({quote, quote}, separator)), end);
        };
        std::string text =
            one_of({"", "\uFEFF"}) +
            one_of({"", "Logger 7" + end, joined({"# made 2026", "", ""}, end), row({"Site: north", "", ""})}) +
            row({"Time", one_of({"Level", " LEVEL "}), "Note"}) + one_of({"", row({"s", "m", ""})});
        Numbers wanted;
        for (int k = 0; k < 6; ++k) {
            wanted.push_back(static_cast<double>(static_cast<int>(random() % 400'000) - 200'000) / 100);
            text += row({fmt::format(fmt::runtime(stamp), k), replace_all(fmt::format("{}", wanted.back()), ".", mark),
                         one_of({"", "ok", "a b"})}) +
                    one_of({"", "", end});
        }
        text += one_of({"", "End of file"});
        EXPECT_NO_THROW(EXPECT_EQ(read(text, column("Level")), wanted) << text) << text;
        if (HasFailure()) return;
    }
}

}  // namespace
}  // namespace orrery::test

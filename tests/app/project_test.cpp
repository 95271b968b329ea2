#include <random>

#include "app/data/data_source.hpp"
#include "app/project/changes.hpp"
#include "app/project/examples.hpp"
#include "app/results/result_file.hpp"
#include "app/study/study_keys.hpp"
#include "app/views/view_keys.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

constexpr const char* small = "points = [8]\nlengths = [4]\nduration = 1\ndt = 0.5\n";

TEST(TomlText, AnEditChangesOnlyItsOwnValue) {
    const std::string text = "\xEF\xBB\xBFt = 'µ'  # one\r\n[a]\r\nµ = 0\r\n";
    EXPECT_EQ(with_value(replace_all(text, "µ = 0", "b = { 'é' = 1, c = [1,\t2] }"), {"a", "b", "c", "1"}, "7"),
              replace_all(text, "µ = 0", "b = { 'é' = 1, c = [1,\t7] }"));
    EXPECT_EQ(with_value("\xEF\xBB\xBFt = 1 # one\r\n", {"t"}, "22"), "\xEF\xBB\xBFt = 22 # one\r\n");
    EXPECT_EQ(with_value("[a]\r\nb = 1 # one\r\n\r\n[c]", {"a", "d"}, "2"), "[a]\r\nb = 1 # one\r\nd = 2\r\n\r\n[c]");
    EXPECT_EQ(with_value("x = 1", {"c", "d"}, "2"), "x = 1\n\n[c]\nd = 2\n");
    EXPECT_EQ(without_value("[[s]]\na = 1\n\n[[s]]\na = 2\n\n[z]\n", {"s", "1"}), "[[s]]\na = 1\n\n[z]\n");
    EXPECT_EQ(with_table_appended("[[s]]\na = 1\n\n[z]\n", {"s"}), "[[s]]\na = 1\n\n[[s]]\n\n[z]\n");
}

TEST(TomlText, AnyKeyCanBeSetAndRemovedHoweverTheTablesAreWritten) {
    const std::vector<std::string> layouts{"[a]\nb.c = 1\n[[a.s]]\nk = 1\n[[a.s]]\nk = 2\n[a.t]\nu = [\n1, # x\n2]\n",
                                           "a = { b = { c = 1 }, s = [{ k = 1 }, { k = 2 }], t.u = [1, 2] }",
                                           "a.b.c = 1\na.s = [{ k = 1 }, { k = 2 }]\na.t.u = [1, 2]\n",
                                           "[a.b]\nc = 1\n[[a.s]]\nk = 1\n[[a.s]]\nk = 2\n[a.t]\nu = [1, 2]"};
    for (const std::string& text : layouts) {
        for (const char* dotted : {"top", "a.b.c", "a.b.d", "a.b", "a.n", "a.n.m", "a.s.1.k", "a.s.0.j", "a.s.0.j.i",
                                   "a.s", "a.t.u.1", "a.t.v", "z.y.x"}) {
            SCOPED_TRACE(text + " at " + dotted);
            const KeyPath path = split(dotted, '.');
            const std::string edited = with_value(text, path, "'new'");
            const Value before = parse_toml(text, ""), after = parse_toml(edited, "");
            EXPECT_EQ(to_toml(*after.find(path)), "\"new\"");
            EXPECT_EQ(differences(before, after).size(), 1);
            EXPECT_EQ(parse_toml(without_value(edited, path), "").find(path), nullptr);
        }
        EXPECT_EQ(to_toml(*parse_toml(with_value(text, {"a", "s", "0"}, "{ j = 5 }"), "").find(KeyPath{"a", "s"})),
                  "[{ j = 5 }, { k = 2 }]");
        EXPECT_THAT(refusal([&] { with_value(text, {"a", "s", "2", "k"}, "1"); }), HasSubstr("no entry `2`"));
    }
}

TEST(Project, AFileAsWindowsSavesItGivesTheSameResult) {
    const std::string text(find_example("soliton-collision").text);
    const std::string saved = "\xEF\xBB\xBF" + replace_all(replace_all(text, "[512]", "512.0"), "\n", "\r\n") +
                              "[compute]\r\nbackend = \"CPU\"";
    EXPECT_EQ(Results(Project(saved, "a")).last("field"), Results(Project(text, "b")).last("field"));
}

TEST(Project, AKeyOutsideItsTableGetsAHintWithItsPath) {
    const auto refusal_of = [](const std::string& flag) {
        return refusal([&] { gp_project(small + std::string("[parameters]\nb = 3"), {flag}); });
    };
    EXPECT_THAT(refusal_of("dt=0.25"), HasSubstr("`setup.dt`"));
    EXPECT_THAT(refusal_of("t_start=1"), HasSubstr("`setup.t_start`"));
    EXPECT_THAT(refusal_of("b=4"), HasSubstr("`parameters.b`"));
    EXPECT_THAT(refusal_of("seed=4"), HasSubstr("`compute.seed`"));
    EXPECT_THAT(refusal_of("titel=a"), HasSubstr("`title`"));
    EXPECT_THAT(refusal([] { Project("format = 1\nmodel = 'Matrix-Profile'\nwindow = 8\n", "p"); }),
                testing::AllOf(HasSubstr("p:3"), HasSubstr("`setup.window`")));
}

TEST(Project, ParametersUseEachOtherInAnyOrder) {
    EXPECT_EQ(
        Results(gp_project(small + std::string("t_start = 'a'\n[parameters]\na = '2*b'\nb = 3"), {"parameters.b=4"}))
            .last("time"),
        9);
    EXPECT_THAT(refusal([] { gp_project(small + std::string("[parameters]\na = 'b'\nb = 'a'")); }),
                HasSubstr("circle"));
    EXPECT_THAT(refusal([] { gp_project(small + std::string("[parameters]\na = 'b'\nb = 'c'")); }),
                HasSubstr(":10: parameters.b: `c`"));
    EXPECT_THAT(refusal([] { gp_project(small + std::string("[parameters]\nomega = 1"), {"parameters.omga=2"}); }),
                HasSubstr("`omega`"));
}

TEST(Project, AFlagOverridesTheProjectWhichOverridesTheEnvironment) {
    const Variable threads("ORRERY_THREADS", "3");
    EXPECT_EQ(gp_project(small).compute.threads, 3);
    const std::string five = small + std::string("[compute]\nthreads = 5");
    EXPECT_EQ(gp_project(five).compute.threads, 5);
    EXPECT_EQ(gp_project(five, {"compute.threads=6"}).compute.threads, 6);
    EXPECT_EQ(gp_project(small, {"compute.seed=9223372036854775807"}).compute.seed, 9223372036854775807U);
    EXPECT_THAT(refusal([] { gp_project(small, {"setup.dt=-1"}); }), HasSubstr("command line: setup.dt"));
}

TEST(Project, BadFilesAreRefusedWithTheirPlace) {
    const std::map<std::string, std::string> messages{
        {"format = 2\nnew = 1", "p:1: format: the project has format 2, and Orrery"},
        {"format = 1\nmodel = 'gross'", "p:2: model: there is no model"},
        {"model = 'gross-pitaevskii'", "format: this key is missing"},
        {"format = 1\ntitle = “x”", "p:2: not valid TOML"},
        {"format = 1\ntitle = '\xE9'", "UTF-8"},
        {gp_text("lengths = 1"), "p:3: setup.duration: this key is missing"},
        {gp_text(small + std::string("[compute]\nbackend = 'cude'")), "Did you mean `cuda`"},
        {replace_all(std::string(50'000, 'a'), "a", "a.") + "a = 1", "64 parts"},
        {std::string(17'000'000 / 100, '#') + std::string(16'000'000, ' '), "16 MB"}};
    for (const auto& entry : messages)
        EXPECT_THAT(refusal([&] { Project(entry.first, "p"); }), HasSubstr(entry.second));
}

TEST(Project, DamagedTextIsParsedOrRefused) {
    std::mt19937 random(4);
    int refused = 0;
    for (int trial = 0; trial < 1500; ++trial) {
        std::string text(examples()[random() % examples().size()].text);
        constexpr std::string_view characters = "[]{}\"'=.,#\n -0e9x";
        for (int k = 0; k < 2; ++k)
            text.replace(random() % text.size(), random() % 4, 1, characters[random() % characters.size()]);
        try {
            EXPECT_GT(Project(text, "p", {parse_override("setup.saves=3")}).problem->demand(Precision::float64).size,
                      0);
        } catch (const InputError&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 500);
}

TEST(OldFiles, EveryReleasedFormatOpensAndGivesItsStoredAnswer) {
    int opened = 0;
    for (const auto& entry : fs::recursive_directory_iterator(source_folder() / "tests/formats")) {
        if (entry.path().extension() != ".orrery") continue;
        const fs::path result = fs::path(entry.path()).replace_extension(".h5");
        const ResultHeader header = read_result_header(result);
        // The samples are tiny, and so coarse on purpose.
        const Results now(Project(read_project_text(entry.path()), entry.path(),
                                  {parse_override("compute.accept=['step', 'resolution', 'edge']")}));
        EXPECT_EQ(header.attributes.status, "complete");
        for (const auto& [name, count] : header.counts) {
            if (is_a_timing(name) || name == "study_message") continue;
            // Format 1 read a pulse's peaks and widths from its samples, without interpolation.
            const bool is_interpolated = name == "fwhm" || name == "b_integral" || name.starts_with("peak_");
            EXPECT_LT(deviation(now[name], stored(result, name)).relative, is_interpolated ? 0.01 : 1e-9) << name;
        }
        ++opened;
    }
    EXPECT_GE(opened, all_models().size());
}

TEST(Manual, NamesEveryKeyOutsideTheSetupWithItsDefault) {
    const auto expect_keys = [](const Key& table, const std::string& page) {
        for (const Key& key : table.members) {
            const std::size_t row = page.find("| `" + key.name + "` |");
            ASSERT_NE(row, std::string::npos) << key.name;
            EXPECT_THAT(page.substr(row, page.find('\n', row) - row), HasSubstr(describe_default(key)));
        }
    };
    expect_keys(project_keys().member("compute"), read_file(source_folder() / "docs/projects.md"));
    expect_keys(view_key().member("layer"), read_file(source_folder() / "docs/views.md"));
    for (const Key* table : {&study_key(), &study_key().member("axis"), &study_key().member("vary")})
        expect_keys(*table, read_file(source_folder() / "docs/studies.md"));
    expect_keys(data_table_key(), read_file(source_folder() / "docs/data.md"));
    expect_keys(view_key(), read_file(source_folder() / "docs/views.md"));
}

}  // namespace
}  // namespace orrery::test

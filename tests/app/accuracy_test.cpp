#include <nlohmann/json.hpp>

#include "app/results/result_reading.hpp"
#include "compute/system/files.hpp"
#include "models/data/text_dataset.hpp"
#include "tests/support/support.hpp"

// What all models share: `accept`, and errors that carry their fix.
namespace orrery::test {
namespace {

using Json = nlohmann::json;

/// The first step leaves NaN where `u` is below `a`.
std::string roots_text(const std::string& more = "") {
    return project_text("custom-kernel", "array = [{ name = 'u', data = [4, 1] }]\nformula.u = 'sqrt(u - a)'\n" + more +
                                             "\n[parameters]\na = 2");
}

class Accuracy : public testing::Test {
protected:
    static Json json(std::vector<std::string> arguments, int status) {
        arguments.emplace_back("--json");
        Child child(arguments);
        EXPECT_EQ(child.wait(), status) << child.errors();
        return Json::parse(child.output());
    }

    Folder folder;
    std::string file = folder.write("p.orrery", roots_text()), result = folder / "p.h5";
};

TEST_F(Accuracy, AStopKeepsItsRowsAndLocatesTheKey) {
    const Json run = json({"run", file}, 1);
    EXPECT_EQ(run["status"], "failed");
    EXPECT_EQ(run["error"]["key"], "setup.formula.u");
    EXPECT_EQ(run["error"]["file"], file);
    EXPECT_EQ(run["error"]["line"], 5);
    EXPECT_THAT(run["error"]["message"].get<std::string>(), HasSubstr("add \"range\" to `compute.accept`"));
    EXPECT_EQ(read_result_header(result).counts.at("u"), 1);
}

TEST_F(Accuracy, ARefusalCarriesItsFix) {
    const std::vector<std::string> tiny{"run", file, "--precision", "float32", "--set", "setup.formula.u=1e-68*u"};
    const Json run = json(tiny, 2);
    EXPECT_EQ(run["status"], "refused");
    EXPECT_EQ(run["error"]["fix"], Json({{"compute.precision", "float64"}}));
    EXPECT_THAT(said(tiny, 2), HasSubstr("Fix: --precision float64"));
    EXPECT_FALSE(fs::exists(result));
}

TEST_F(Accuracy, OnlyWhatIsNamedIsAccepted) {
    said({"run", file, "--accept", "edge,step"}, 1);
    EXPECT_THAT(said({"run", file, "--accept", "rnage"}, 2), AllOf(HasSubstr("compute.accept"), HasSubstr("`range`")));
    EXPECT_THAT(said({"run", file, "--force", "--set", "compute.accept=range", "--accept", "edge"}, 0),
                HasSubstr("accepted: range"));
    EXPECT_THAT(read_result_header(result).attributes.accepted,
                ElementsAre(HasSubstr("range: setup.formula.u: `u` is not")));
    EXPECT_THAT(said({"run", file, "--resume"}, 2), HasSubstr("compute.accept was"));
}

TEST_F(Accuracy, ExportedDataShowWhatWasAccepted) {
    said({"run", file, "--accept", "range"}, 0);
    EXPECT_THAT(said({"export", result, "--dataset", "u", "-o", folder / "u.csv"}, 0), HasSubstr("accepted range"));
    EXPECT_THAT(read_file(folder / "u.csv"), testing::StartsWith("# accepted range: setup.formula.u:"));
    said({"run", file, "--accept", "range", "--force", "--set", "parameters.a=0"}, 0);
    EXPECT_THAT(said({"export", result, "--dataset", "u", "-o", folder / "sound.csv"}, 0), Not(HasSubstr("accepted")));
}

TEST_F(Accuracy, TheRecordSurvivesResuming) {
    const Project project(roots_text("steps = 6\nsaves = 6"), file, {parse_override("compute.accept=range")});
    ASSERT_GT(run_in_pieces(project, result), 2);
    EXPECT_THAT(read_result_header(result).attributes.accepted, ElementsAre(HasSubstr("after step 1:")));
}

TEST_F(Accuracy, ASweepMarksEachPointAndItsShardsKeepTheRecord) {
    folder.write("p.orrery",
                 roots_text() + "\n[study]\nkind = 'sweep'\naxis = [{ key = 'parameters.a', values = [0, 2] }]");
    EXPECT_THAT(said({"run", file}, 1), HasSubstr("1 of 2 points failed"));
    for (const char* shard : {"0/2", "1/2"}) said({"run", file, "--accept", "range", "--shard", shard}, 0);
    said({"merge", folder / "p.part-0.h5", folder / "p.part-1.h5", "-o", result, "--force"}, 0);
    EXPECT_THAT(read_result_header(result).attributes.accepted, ElementsAre(HasSubstr("point 1 (parameters.a = 2")));
    const Array messages = stored(result, "study_message");
    EXPECT_EQ(text_in(sliced(messages, {{0}, {0, 10}})), "");
    EXPECT_THAT(text_in(sliced(messages, {{1}, {0, 10}})), HasSubstr("accepted range"));
}

TEST(Accepted, KeepsTheWorstForEachCheckAndKey) {
    Accepted accepted;
    EXPECT_TRUE(accepted.add({.check = Check::edge, .key = "a", .cause = "little", .size = 1}));
    EXPECT_FALSE(accepted.add({.check = Check::edge, .key = "a", .cause = "much: 3", .size = 3}));
    EXPECT_FALSE(accepted.add({.check = Check::edge, .key = "a", .cause = "some", .size = 2}));
    EXPECT_TRUE(accepted.add({.check = Check::step, .key = "a", .cause = "long"}));
    EXPECT_THAT(accepted.lines(), ElementsAre("edge: a: much: 3", "step: a: long"));
    EXPECT_EQ(Accepted::from_lines(accepted.lines()).lines(), accepted.lines());
}

TEST(ProposedValues, HaveTwoDigitsAndLieOnTheSafeSide) {
    EXPECT_EQ(rounded_up(0.07), 0.07);
    EXPECT_EQ(rounded_up(123.4), 130);
    EXPECT_EQ(rounded_up(9.95e-13), 1e-12);
    EXPECT_EQ(rounded_down(0.0299), 0.029);
    EXPECT_EQ(rounded_down(0.29), 0.29);
}

}  // namespace
}  // namespace orrery::test

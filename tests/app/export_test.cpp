#include <set>

#include "app/data/data_source.hpp"
#include "app/export/data_files.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

class Export : public testing::Test {
protected:
    void SetUp() override { ASSERT_EQ(Child({"run", project}).wait(), 0); }

    std::string exported(const std::string& name, std::vector<std::string> flags, int status = 0) {
        flags.insert(flags.begin(), {"export", result, "-o", folder / name});
        Child child(flags);
        EXPECT_EQ(child.wait(), status) << child.errors();
        std::string text = status == 0 ? read_file(folder / name) : child.errors();
        while (text.starts_with("# accepted")) text.erase(0, text.find('\n') + 1);  // The project is tiny.
        return text;
    }

    Folder folder;
    fs::path project = folder.write("p.orrery", gp_text("points = [4, 2]\nlengths = [4, 1]\ninitial = 'x + "
                                                        "i*y'\npotential = 'x'\nduration = 1\ndt = 0.5\nsaves = 2\n"
                                                        "[compute]\naccept = ['step', 'resolution', 'edge']"));
    fs::path result = folder / "p.h5";
};

TEST_F(Export, NumbersRoundTripExactly) {
    exported("all.npy", {"--dataset", "field", "--frame", "all"});
    const Array all = read_data(folder / "all.npy", {});
    EXPECT_EQ(all.shape, stored(result, "field").shape);
    EXPECT_EQ(all.bytes, stored(result, "field").bytes);
    exported("e.csv", {"--dataset", "energy"});
    EXPECT_EQ(read_data(folder / "e.csv", {.columns = {Value{"energy"}}}).bytes, stored(result, "energy").bytes);
    EXPECT_TRUE(exported("f.csv", {"--dataset", "field", "--frame", "0"})
                    .starts_with("y,x,field_real,field_imag\n-0.5,-2,-2,-0.5\n"));
    EXPECT_TRUE(
        exported("v.csv", {"--view", "0", "--frame", "0"}).starts_with("x,y,|ψ|²\n-2,-0.5,4.25\n-1,-0.5,1.25\n"));
}

TEST_F(Export, EachColumnOfAViewHasAHeadingOfItsOwn) {
    folder.write("p.orrery", read_file(project) +
                                 "\n[[view]]\nlayer = [{ data = 'x' }, { data = 'y', label = ' ' }, "
                                 "{ data = 'x', label = 'y' }, { data = 'x', label = 'y' }]");
    ASSERT_EQ(Child({"run", project, "--force"}).wait(), 0);
    const auto headings = split(split(exported("v.csv", {"--view", "0"}), '\n')[0], ',');
    EXPECT_EQ(std::set(headings.begin(), headings.end()).size(), headings.size()) << joined(headings);
    EXPECT_THAT(headings, AllOf(Not(Contains(" ")), Contains("y 2")));
}

TEST_F(Export, FieldsForParaViewHaveTheirGridAndTheirTimes) {
    const std::string image = exported("f.vti", {"--dataset", "shown_density", "--frame", "0"});
    EXPECT_THAT(image, AllOf(HasSubstr(R"(WholeExtent="0 3 0 1 0 0")"), HasSubstr(R"(Origin="-2 -0.5 0")"),
                             HasSubstr(R"(Spacing="1 0.5 1")")));
    const std::vector densities{4.25, 1.25, 0.25, 1.25, 4.0, 1.0, 0.0, 1.0};
    EXPECT_NE(image.find(as_text(std::span(densities))), std::string::npos);
    EXPECT_THAT(exported("a&b.pvd", {}), HasSubstr(R"(timestep="0.5" file="a&amp;b-0001.vti")"));
    EXPECT_TRUE(fs::exists(folder / "a&b-0002.vti"));
}

TEST_F(Export, MistakesAreExplainedAndWriteNothing) {
    EXPECT_THAT(exported("a.csv", {"--dataset", "enrgy"}, 2), HasSubstr("Did you mean `energy`?"));
    EXPECT_THAT(exported("a.csv", {"--view", "99"}, 2), HasSubstr("Momentum density"));
    EXPECT_THAT(exported("a.csv", {"--frame", "3"}, 2), HasSubstr("has 3"));
    EXPECT_THAT(exported("a.png", {"--size", "big"}, 2), HasSubstr("86mm"));
    EXPECT_THAT(exported("a.jpeg", {}, 2), HasSubstr(".png"));
    EXPECT_THAT(exported("none/a.csv", {}, 2), HasSubstr("folder"));
    EXPECT_EQ(std::distance(fs::directory_iterator(folder / ""), {}), 2);
}

TEST(CsvText, IsNeverAFormulaOrASecondCell) {
    EXPECT_EQ(csv_text("=1+1"), "'=1+1");
    EXPECT_EQ(csv_text("a, \"b\""), R"("a, ""b""")");
}

TEST_F(Export, APackRunsAnywhereToTheSameBits) {
    for (const char* name : {"own", "far"}) fs::create_directory(folder / name);
    folder.write("own/v.csv", "1\n2\n3\n4\n");
    folder.write("far/v.csv", "4\n0\n1\n2\n");
    const fs::path own = folder.write(
        "own/q.orrery",
        gp_text("points = [4]  # kept\nlengths = [4]\ninitial = 'a'\npotential = 'b'\nduration = 1\ndt = 0.5\n"
                "arrays = { a = 'v.csv', b = { file = '../far/v.csv' } }\n[compute]\naccept = ['resolution']"));
    ASSERT_EQ(Child({"run", own}).wait(), 0);
    ASSERT_EQ(Child({"pack", own, "-o", folder / "pack", "--with", folder / "own/q.h5", "--allow-outside"}).wait(), 0);
    EXPECT_EQ(Child({"pack", own, "-o", folder / "pack", "--allow-outside"}).wait(), 2);
    fs::remove_all(folder / "far");
    EXPECT_EQ(Child({"pack", own, "-o", folder / "lacking.zip", "--allow-outside"}).wait(), 2);
    EXPECT_FALSE(fs::exists(folder / "lacking.zip"));
    fs::remove_all(folder / "own");
    ASSERT_EQ(Child({"run", folder / "pack/q.orrery"}).wait(), 0);
    EXPECT_EQ(stored(folder / "pack/q.h5", "field").bytes, stored(folder / "pack/q.runs/q.h5", "field").bytes);
    EXPECT_THAT(read_file(folder / "pack/q.orrery"), HasSubstr("# kept"));
}

}  // namespace
}  // namespace orrery::test

#include "tests/support/studies.hpp"

#include "app/results/result_reading.hpp"

namespace orrery::test {

std::string study_text(const std::string& study) {
    return R"toml(format = 1
model = "gross-pitaevskii"
[parameters]
a = 1
g = 0.3
[compute]
backend = "cpu"
[setup]
points = [16]
lengths = [8]
nonlinearity = "g*abs2(psi)"
initial = "a"
duration = 1
dt = 0.25
saves = 2
[study]
)toml" + study;
}

Project study_of(const std::string& study, const std::vector<std::string>& assignments) {
    std::vector<Override> overrides;
    for (const std::string& assignment : assignments) overrides.push_back(parse_override(assignment));
    return {study_text(study), "p.orrery", overrides};
}

void expect_same_datasets(const fs::path& got, const fs::path& wanted) {
    const Counts counts = read_result_header(wanted).counts;
    ASSERT_EQ(read_result_header(got).counts, counts);
    const auto own = read_result_datasets(got, counts), theirs = read_result_datasets(wanted, counts);
    for (std::size_t k = 0; k < own.size(); ++k) {
        SCOPED_TRACE(own[k].name);
        ASSERT_EQ(own[k].shape, theirs[k].shape);
        EXPECT_EQ(std::tie(own[k].units, own[k].scales), std::tie(theirs[k].units, theirs[k].scales));
        EXPECT_TRUE(read_result_slab(got, own[k], whole(own[k].shape)).bytes ==
                    read_result_slab(wanted, theirs[k], whole(own[k].shape)).bytes);
    }
}

}  // namespace orrery::test

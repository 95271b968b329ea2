#include <random>

#include "compute/system/files.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

bool is_understood(Parser parse, const std::string& bytes) {
    try {
        parse(bytes);
        return true;
    } catch (const InputError&) {
        return false;
    }
}

TEST(Parsers, AcceptOrRefuseTheFuzzCorpusAndItsMutations) {
    for (const auto& [name, parse] : parsers()) {
        int understood = 0;
        for (const auto& entry : fs::directory_iterator(source_folder() / "tests/fuzz/inputs" / name)) {
            const std::string kept = read_file(entry.path());
            EXPECT_NO_THROW(understood += is_understood(parse, kept) ? 1 : 0) << entry.path();
            std::mt19937 random(kept.size());
            for (int trial = 0; trial < (name == "result" ? 5 : 200); ++trial) {
                std::string bytes = kept;
                bytes.replace(random() % (kept.size() + 1), random() % 3, kept, random() % (kept.size() + 1), 2);
                EXPECT_NO_THROW(is_understood(parse, bytes)) << name << ": " << testing::PrintToString(bytes);
            }
        }
        EXPECT_GT(understood, 0) << name;
    }
}

}  // namespace
}  // namespace orrery::test

// For libFuzzer. PARSER names the one that it tries.

#include <cstdlib>

#include "compute/base/error.hpp"
#include "parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t count) {
    static const auto parse = orrery::test::parsers().at(std::getenv("PARSER"));
    try {
        parse({bytes, count});
    } catch (const orrery::InputError&) {
        return 0;
    }
    return 0;
}

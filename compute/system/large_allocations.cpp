// liborrery is linked so that its own calls of `operator new` come here. A large vector then gets huge pages, which
// avoid 511 of 512 page faults; those can be half of the host's time in a GPU run. Other code in the process keeps its
// allocator, and the memory is freed as usual.

#include "compute/system/machine.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" void* __real__Znwm(std::size_t bytes);

extern "C" [[gnu::visibility("hidden")]] void* __wrap__Znwm(std::size_t bytes) {
    constexpr std::size_t large = std::size_t{4} << 20U;
    void* const memory = __real__Znwm(bytes);
    if (bytes >= large) orrery::prefer_huge_pages(memory, bytes);
    return memory;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#include "compute/system/handover.hpp"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace orrery {

void hand_over([[maybe_unused]] const void* token) {
#ifdef __SANITIZE_THREAD__
    __tsan_release(const_cast<void*>(token));
#endif
}

void take_over([[maybe_unused]] const void* token) {
#ifdef __SANITIZE_THREAD__
    __tsan_acquire(const_cast<void*>(token));
#endif
}

}  // namespace orrery

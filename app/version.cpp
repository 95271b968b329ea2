#include "app/version.hpp"

namespace orrery {

const char* program_version() {
    return ORRERY_VERSION;
}

}  // namespace orrery

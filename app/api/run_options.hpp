#pragma once

#include "app/run/run.hpp"

namespace orrery::api {

/// The `options` of `orrery_run` or `orrery_start`.
struct CallOptions {
    /// Throws InputError.
    CallOptions(const char* json, bool is_online);

    RunOptions run;
    Value::Table compute;
};

}  // namespace orrery::api

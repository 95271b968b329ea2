#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace orrery::cli {

using Json = nlohmann::ordered_json;

/// Numbers that are not finite become null, and bytes of a path that are not UTF-8 become U+FFFD.
inline void print_json(const Json& object) {
    fmt::print("{}\n", object.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace orrery::cli

#pragma once

#include <nlohmann/json.hpp>

namespace orrery {

using Json = nlohmann::ordered_json;

/// Numbers that are not finite become null, and bytes of a path that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& object) {
    return object.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace orrery

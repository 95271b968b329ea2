#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace orrery {

/// The root attributes of a result.
struct Attributes {
    std::int64_t format = 0;
    std::string version, model;
    std::string status = "interrupted";  ///< Or "complete" or "failed".
    std::string backend, device, precision;
    std::int64_t seed = 0;
    double compute_seconds = 0, startup_seconds = 0;
    std::vector<std::string> notes;
    std::vector<std::string> accepted;  ///< Accepted violations, as "check: key: description".
    std::vector<std::string> inputs;    ///< In the format of sha256sum.

    bool operator==(const Attributes&) const = default;
};

/// Calls `visit(name, member)` for each attribute, with the status last.
template <class Any, class Visit>
void for_each_attribute(Any& attributes, Visit visit) {
    visit("format", attributes.format);
    visit("version", attributes.version);
    visit("model", attributes.model);
    visit("backend", attributes.backend);
    visit("device", attributes.device);
    visit("precision", attributes.precision);
    visit("seed", attributes.seed);
    visit("compute_seconds", attributes.compute_seconds);
    visit("startup_seconds", attributes.startup_seconds);
    visit("notes", attributes.notes);
    visit("accepted", attributes.accepted);
    visit("inputs", attributes.inputs);
    visit("status", attributes.status);
}

}  // namespace orrery

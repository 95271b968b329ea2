#pragma once

#include "models/settings/setting.hpp"

namespace orrery::pulse {

double read_omega(const Setting& wavelength);

inline double number_or(const Setting& key, double otherwise) {
    return key.given ? key.number() : otherwise;
}

/// Throws InputError if the key is not given. `user` names what needs it, as in "A crystal".
const Setting& required(const Setting& key, const std::string& user);
const Setting& required(Setting&& key, const std::string& user) = delete;

/// Throws InputError unless exactly one of the two is given, or with `optional` at most one.
void require_one_of(const Setting& keys, const char* first, const char* second, bool optional = false);

/// Throws InputError for the first of these keys that is given.
void forbid(const Setting& keys, std::initializer_list<const char*> names, const std::string& cause,
            const std::string& hint);

}  // namespace orrery::pulse

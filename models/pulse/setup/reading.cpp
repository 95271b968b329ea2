#include "models/pulse/setup/reading.hpp"

#include <fmt/format.h>

#include "models/pulse/physics/constants.hpp"

namespace orrery::pulse {

const Setting& required(const Setting& key, const std::string& user) {
    if (!key.given) key.refuse("this key is missing", user + " needs it.");
    return key;
}

double read_omega(const Setting& wavelength) {
    if (wavelength.number() > longest_wavelength)
        wavelength.refuse(fmt::format("a wavelength of {} m is far too long for light", wavelength.number()),
                          R"(Give its unit, as in "1550 nm".)");
    return omega_of(wavelength.number());
}

void require_one_of(const Setting& keys, const char* first, const char* second, bool optional) {
    if (keys[first].given && keys[second].given)
        keys[second].refuse(fmt::format("both `{}` and `{}` are given", first, second), "Keep one.");
    if (!optional && !keys[first].given && !keys[second].given)
        keys[first].refuse(fmt::format("neither `{}` nor `{}` is given", first, second), "Give one.");
}

void forbid(const Setting& keys, std::initializer_list<const char*> names, const std::string& cause,
            const std::string& hint) {
    for (const char* name : names) {
        if (keys[name].given) keys[name].refuse(cause, hint);
    }
}

}  // namespace orrery::pulse

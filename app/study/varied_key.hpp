#pragma once

#include "app/project/project.hpp"

namespace orrery {

/// The declaration of the key at a dotted path. Throws InputError unless a study can vary it.
Key key_at(const Value& tree, const std::string& path);

/// Whether a study can give the key evenly spaced values.
bool takes_a_number(const Key& key);

/// The value written for one of `keys_read_by_others`; absent if it is not given.
Value written_for(const Project& project, const Setting& setting);

/// Parses a number or a constant formula, with an optional unit, into SI. `unit` is the required unit; if it is empty,
/// it receives the value's unit.
double number_in(const Value& value, std::optional<std::string>& unit, const Scope& parameters, const Place& place);

/// The project key that a `[[study.axis]]` or a `[[study.vary]]` names.
struct VariedKey {
    /// `earlier` lists the paths that the study already varies. This path is appended to it.
    VariedKey(const Project& project, const Setting& key, std::vector<std::string>& earlier);

    /// In SI. For a parameter, the first value with a unit fixes the unit.
    double number(const Value& value, const Place& where);

    [[nodiscard]] std::string units() const { return unit && !unit->empty() ? *unit : "1"; }

    std::string path;
    Place place;
    Key declared;
    std::optional<std::string> unit;
    Scope parameters;
};

}  // namespace orrery

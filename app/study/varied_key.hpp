#pragma once

#include "app/project/project.hpp"

namespace orrery {

/// The declaration of what stands at a dotted path of a project. Throws InputError unless a study can vary that.
Key key_at(const Value& tree, const std::string& path);

/// Whether a study can give the key evenly spaced values.
bool takes_a_number(const Key& key);

/// What the study says for one of `keys_read_by_others`; absent if it is not given.
Value written_for(const Project& project, const Setting& setting);

/// A number, or a constant formula with perhaps a unit, in SI. `unit` is the one it must have; without one, it is set
/// to the one it has.
double number_in(const Value& value, std::optional<std::string>& unit, const Scope& parameters, const Place& place);

/// The project key that a `[[study.axis]]` or a `[[study.vary]]` names.
struct VariedKey {
    /// `earlier` are the paths that the study varies already, to which this one is added.
    VariedKey(const Project& project, const Setting& key, std::vector<std::string>& earlier);

    /// In SI. The first that has a unit fixes that of a parameter.
    double number(const Value& value, const Place& where);

    [[nodiscard]] std::string units() const { return unit && !unit->empty() ? *unit : "1"; }

    std::string path;
    Place place;
    Key declared;
    std::optional<std::string> unit;
    Scope parameters;
};

}  // namespace orrery

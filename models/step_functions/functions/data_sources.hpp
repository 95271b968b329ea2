#pragma once

#include "models/settings/setting.hpp"
#include "models/step_functions/functions/collection.hpp"

namespace orrery::step_functions {

/// An item of `functions` or `against`.
struct Source {
    const Setting& keys;
    std::size_t index;
    std::string kind;  ///< The key that holds its data or its formula.
    std::string name;  ///< For messages.

    [[noreturn]] void refuse(const std::string& key, const std::string& cause, const std::string& hint) const {
        keys[key].refuse(name + ": " + cause, hint);
    }
};

/// Reads the functions of any source except a formula. Throws InputError.
Collection read_functions(const Source& source, std::vector<std::string>& warnings);

}  // namespace orrery::step_functions

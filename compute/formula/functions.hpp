#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "compute/formula/formula.hpp"

namespace orrery {

/// A function or operator of the formula language.
struct Function {
    std::size_t arity;
    bool real_only;  ///< Whether a complex argument is an error.
    std::function<Typed(const std::vector<Typed>&)> apply;
};

/// By name or symbol; negation is "-x".
const std::map<std::string_view, Function>& formula_functions();

}  // namespace orrery

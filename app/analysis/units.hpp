#pragma once

#include "compute/formula/formula.hpp"
#include "models/settings/value.hpp"

/// Units as datasets write them, such as "J/Hz" and "√W". An empty one is unknown, and so is any product with it.
namespace orrery::analysis {

/// a bᵖᵒʷᵉʳ
std::string product_of_units(const std::string& a, const std::string& b, double power = 1);

/// Of an elementwise formula. A name that `of_names` lacks has an unknown unit.
std::string units_of(const Formula::Syntax& formula, const std::map<std::string, std::string>& of_names);

/// The SI unit of each of a project's `[parameters]`, which have these values. A bare number's is unknown.
std::map<std::string, std::string> units_of_parameters(const Value& project, const Scope& values);

}  // namespace orrery::analysis

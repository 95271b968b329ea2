#include "models/online.hpp"

#include <fmt/format.h>

#include <cmath>

#include "compute/base/text.hpp"

namespace orrery {

void StepArgument::refuse(const std::string& cause, const std::string& hint) const {
    throw InputError(cause, hint, {.key = std::string(name)});
}

double StepArgument::number() const {
    if (values.size() != 1) refuse(fmt::format("there are {} values", values.size()), "Give one number.");
    if (!std::isfinite(values[0])) refuse("the value is not finite", "Give a finite number.");
    return values[0];
}

std::size_t StepArgument::count() const {
    const double value = number();
    if (value < 0 || value != std::floor(value) || value > 0x1p53)
        refuse(fmt::format("{} is not a whole number of at least 0", value), "Give such a number.");
    return static_cast<std::size_t>(value);
}

const StepArgument* StepArguments::find(std::string_view name) const {
    const auto found = std::ranges::find(all, name, &StepArgument::name);
    return found == all.end() ? nullptr : &*found;
}

const StepArgument& StepArguments::operator[](std::string_view name) const {
    if (const StepArgument* found = find(name)) return *found;
    throw InputError("this argument is missing", "Give it with each step.", {.key = std::string(name)});
}

void refuse_change_of(const std::string& what) {
    throw InputError(fmt::format("this would change {}, which must stay the same between steps", what),
                     "Start again with the new value.");
}

}  // namespace orrery

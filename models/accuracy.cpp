#include "models/accuracy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "models/settings/value.hpp"

namespace orrery {
namespace {

template <class Round>
double to_two_digits(double value, Round round) {
    if (!std::isnormal(value)) return value;
    const double unit = std::pow(10.0, std::floor(std::log10(std::abs(value))) - 1);
    const double digits = std::round(value / unit * 1e9) / 1e9;  // So that 0.07 is 70 units, and no more.
    return std::stod(fmt::format("{:.2g}", round(digits) * unit));
}

}  // namespace

Edit number_edit(std::string key, double value) {
    return {std::move(key), to_toml(Value{value})};
}

Edit count_edit(std::string key, std::size_t value) {
    return {std::move(key), std::to_string(value)};
}

Edit text_edit(std::string key, std::string_view value) {
    return {std::move(key), toml_string(value)};
}

Edit numbers_edit(std::string key, const std::vector<double>& values) {
    Value::List items;
    // Without the rounding error of a conversion, as in 4.9999999999999996e-06.
    for (const double value : values) items.push_back({std::stod(fmt::format("{:.15g}", value))});
    return {std::move(key), to_toml(Value{items})};
}

Edit counts_edit(std::string key, const std::vector<std::size_t>& values) {
    return {std::move(key), fmt::format("[{}]", fmt::join(values, ", "))};
}

double rounded_up(double value) {
    return to_two_digits(value, [](double digits) { return std::ceil(digits); });
}

double rounded_down(double value) {
    return to_two_digits(value, [](double digits) { return std::floor(digits); });
}

}  // namespace orrery

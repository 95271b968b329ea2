#include "app/study/fit/fit_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compute/base/text.hpp"

namespace orrery {

FittedKey::FittedKey(const Project& project, const Setting& keys, std::vector<std::string>& earlier) {
    VariedKey key(project, keys["key"], earlier);
    path = key.path;
    start_key = keys["start"].place.key;
    if (!takes_a_number(key.declared) || key.declared.type == Key::Type::integer || path.starts_with("compute."))
        keys["key"].refuse(fmt::format("`{}` is not a continuous number", path),
                           "Fit a real-valued setup key or a parameter, or sweep this key instead.");
    const auto number = [&](const char* name, double otherwise) {
        return keys[name].given ? key.number(written_for(project, keys[name]), keys[name].place) : otherwise;
    };
    const Value* own = project.tree.find(split(path, '.'));
    const Value& otherwise = own != nullptr ? *own : key.declared.fallback;
    if (!keys["start"].given && otherwise.is_absent())
        keys["start"].refuse(fmt::format("the project has no value of `{}` to start from", path), "Add `start`.");
    const double start = keys["start"].given ? number("start", 0) : key.number(otherwise, keys["start"].place);
    unknown = {start, number("min", key.declared.least), number("max", key.declared.most)};
    units = key.units();
    if (unknown.least >= unknown.most) keys["max"].refuse("this must be greater than `min`", "Change one of them.");
    if (start < unknown.least || start > unknown.most)
        keys["start"].refuse(fmt::format("the start, {}, lies outside {} to {}", start, unknown.least, unknown.most),
                             "Change the start or the bounds.");
    for (const double size : {unknown.least, unknown.most, start}) {
        if (std::isfinite(size) && size != 0) unknown.size = std::abs(size);
    }
}

std::vector<Dataset> FitSettings::datasets() const {
    std::vector<Heading> names;
    for (const FittedKey& key : keys) names.push_back({key.path, key.units});
    const std::size_t n = keys.size(), m = comparison.target.size();
    const std::string& units = comparison.target_units;
    return {Dataset{.name = "fit_values", .shape = {n}}.headed(names),
            Dataset{.name = "fit_errors", .shape = {n}, .diagnostic = true}.headed(names),
            {.name = "fit_covariance", .shape = {n, n}, .units = "", .diagnostic = true},
            {.name = "fit_cost", .shape = {0}, .open_ended = true, .diagnostic = true},
            {.name = "fit_reduced_chi2",
             .shape = {1},
             .units = comparison.sigma.empty() ? "" : "1",
             .diagnostic = true,
             .scalar = true},
            {.name = "fit_scale", .shape = {1}, .scalar = true},
            {.name = "fit_offset", .shape = {1}, .units = units == "dB" ? "1" : units, .scalar = true},
            {.name = "fit_axis", .shape = {m}, .units = comparison.axis_units},
            {.name = "fit_target", .shape = {m}, .scales = {"fit_axis"}, .units = units},
            {.name = "fit_model", .shape = {m}, .scales = {"fit_axis"}, .units = units}};
}

Value::Table changes_for(const std::vector<FittedKey>& keys, std::span<const double> values, Value::Table held) {
    for (std::size_t k = 0; k < keys.size(); ++k) held.push_back({keys[k].path, {values[k]}});
    return held;
}

Numbers starts_of(const std::vector<FittedKey>& keys) {
    Numbers starts;
    for (const FittedKey& key : keys) starts.push_back(key.unknown.start);
    return starts;
}

}  // namespace orrery

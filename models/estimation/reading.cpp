#include "models/estimation/reading.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compute/base/text.hpp"
#include "models/settings/units.hpp"

namespace orrery::estimation {
namespace {

std::span<const Setting> items_of(const Setting& key) {
    return key.is_list ? std::span(key.items) : std::span(&key, 1);
}

std::vector<std::string> names_of(const std::vector<Heading>& components) {
    std::vector<std::string> names;
    for (const Heading& component : components) names.push_back(component.name);
    return names;
}

std::string shape_hint(std::size_t rows, std::size_t columns) {
    return fmt::format("Give {} rows of {} entries.", rows, columns);
}

/// 1 if root · root' equals the matrix, which holds if the matrix is symmetric and positive semidefinite.
Real is_root_of(const RealMatrix& root, const RealMatrix& matrix) {
    constexpr double tolerance = 1e-6;  // Allows for a matrix typed with few digits.
    const RealMatrix again = symmetric_product(root, root);
    Real all = 1;
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        for (std::size_t j = 0; j < matrix.size(); ++j) {
            const Real error = abs(again[i][j] - matrix[i][j]), scale = sqrt(matrix[i][i] * matrix[j][j]);
            all = all * less_equal(error, tolerance * scale);
        }
    }
    return all;
}

}  // namespace

const Setting& require_key(const Setting& key, const std::string& reason) {
    if (!key.given) key.refuse("this key is missing", "Add it: " + reason + ".");
    return key;
}

const Setting& one_of(const Setting& keys, const char* first, const char* second) {
    if (keys[first].given == keys[second].given)
        keys[first].refuse(fmt::format(fmt::runtime(keys[first].given ? "both `{}` and `{}` are given"
                                                                      : "neither `{}` nor `{}` is given"),
                                       first, second),
                           "Give exactly one of the two.");
    return keys[keys[first].given ? first : second];
}

Real read_formula(const Setting& key, const Scope& names, const std::string& units) {
    const Complex value = key.lower(names).value;
    if (!value.is_real()) key.refuse("the value is complex", "Give a real one.");
    if (value.re.constant() && !std::isfinite(value.re->value))
        key.refuse("the value is not finite", "Give a finite one.");
    try {
        if (!key.unit.empty() && !units.empty()) in_unit({1, parse_unit(key.unit), key.unit}, units);
    } catch (const InputError& error) {
        throw error.at(key.place);
    }
    return value.re;
}

Reals read_list(const Setting& key, const std::vector<Heading>& components, const Scope& names, bool broadcasts) {
    const auto items = items_of(key);
    if (items.size() != components.size() && (!broadcasts || items.size() != 1))
        key.refuse(fmt::format("there are {} values for {} components", items.size(), components.size()),
                   "Give one for each of: " + joined(names_of(components)) + ".");
    Reals values;
    for (const Heading& component : components)
        values.push_back(read_formula(items[values.size() % items.size()], names, component.units));
    return values;
}

std::size_t rows_of(const Setting& key) {
    if (key.is_data()) return key.data()->shape.size() > 1 ? key.data()->shape[0] : 1;
    const bool is_one_row = key.name != "h" && std::ranges::none_of(key.items, &Setting::is_list);
    return is_one_row ? 1 : key.items.size();
}

std::span<const double> read_matrix_data(const Setting& key, std::size_t rows, std::size_t columns) {
    const auto numbers = key.reals();
    if (numbers.size() != rows * columns || (rows > 1 && key.data()->shape[0] != rows))
        key.refuse("the data have the shape " + format_shape(key.data()->shape), shape_hint(rows, columns));
    if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
        key.refuse("an entry is missing or not finite", shape_hint(rows, columns));
    return numbers;
}

RealMatrix read_matrix(const Setting& key, std::size_t rows, std::size_t columns, const Scope& names) {
    const std::string hint = shape_hint(rows, columns);
    RealMatrix matrix;
    if (key.is_data()) {
        const auto numbers = read_matrix_data(key, rows, columns);
        for (std::size_t row = 0; row < rows; ++row)
            matrix.emplace_back(&numbers[row * columns], &numbers[row * columns] + columns);
        return matrix;
    }
    const bool is_one_row = rows == 1 && std::ranges::none_of(key.items, &Setting::is_list);
    for (const Setting& row : is_one_row ? std::span(&key, 1) : items_of(key)) {
        Reals& entries = matrix.emplace_back();
        for (const Setting& entry : items_of(row)) entries.push_back(read_formula(entry, names));
        if (entries.size() != columns)
            key.refuse(fmt::format("row {} has {} entries", matrix.size(), entries.size()), hint);
    }
    if (matrix.size() != rows) key.refuse(fmt::format("there are {} rows", matrix.size()), hint);
    return matrix;
}

std::vector<Heading> numbered_names(const Setting& key, char letter, std::size_t count) {
    if (count == 0 || count > max_linear_components)
        key.refuse(fmt::format("there are {} components", count), fmt::format("Give 1 to {}.", max_linear_components));
    std::vector<Heading> components;
    while (components.size() < count) components.push_back({fmt::format("{}{}", letter, components.size() + 1), ""});
    return components;
}

std::vector<Heading> read_names(const Setting& key, const Scope& names) {
    if (key.items.empty() || key.items.size() > max_linear_components)
        key.refuse(fmt::format("there are {} names", key.items.size()),
                   fmt::format("Give 1 to {}.", max_linear_components));
    std::vector<Heading> components;
    for (const Setting& item : key.items) {
        const std::string name(trimmed(item.text()));
        if (!is_identifier(name))
            item.refuse("`" + abridged(name) + "` is not a valid name", "Use ASCII letters, digits and _.");
        if (names.contains(name) || std::ranges::count(reserved_names(), name) > 0 ||
            std::ranges::count(components, name, &Heading::name) > 0)
            item.refuse("the name `" + name + "` is taken",
                        "Choose one that is not a parameter, an input, another component, t, dt, pi, i or a function.");
        components.push_back({name, ""});
    }
    return components;
}

Scope with_names(Scope names, const std::vector<Heading>& components, const Reals& variables) {
    for (std::size_t k = 0; k < components.size(); ++k) names.emplace(components[k].name, variables[k]);
    return names;
}

std::vector<Heading> with_angles(const Setting& key, std::vector<Heading> components) {
    for (const Setting& item : key.items) {
        const auto found = std::ranges::find(components, trimmed(item.text()), &Heading::name);
        if (found == components.end())
            item.refuse("`" + abridged(item.text()) + "` is not one of the components",
                        "Name one of: " + joined(names_of(components)) + ".");
        found->units = "rad";
    }
    return components;
}

std::vector<bool> angles_among(const std::vector<Heading>& components) {
    std::vector<bool> angles;
    for (const Heading& component : components) angles.push_back(component.units == "rad");
    return angles;
}

bool is_built_in(const Setting& keys) {
    return keys["type"].text() != "linear" && keys["type"].text() != "formula";
}

void set_noise_source(const Setting& key, NoisyFunction& function) {
    const bool is_std = key.name == "std";
    function.noise_place = key.place;
    function.noise_error =
        is_std ? "a standard deviation is negative or not finite, so the covariance is not positive semidefinite"
               : "the matrix is not symmetric and positive semidefinite";
    function.noise_hint = is_std ? "Give values of at least 0."
                                 : "Give one that is positive definite or singular: variances go on the diagonal, and "
                                   "each correlation lies between -1 and 1.";
}

void require_graph_size(const Setting& key, std::size_t components) {
    if (components <= max_components) return;
    key.refuse(fmt::format("there are {} components", components),
               fmt::format("Give 1 to {}. Up to {} are possible with `kf` or `ekf` and a `linear` motion and sensor, "
                           "without angles or a simulation.",
                           max_components, max_linear_components));
}

void read_noise(const Setting& keys, const char* matrix, const Scope& names, NoisyFunction& function) {
    const Setting& key = one_of(keys, matrix, "std");
    set_noise_source(key, function);
    if (key.name == "std") {
        function.noise = diagonal(read_list(key, function.components, names, true));
    } else {
        const RealMatrix covariance = read_matrix(key, function.size(), function.size(), names);
        function.noise = cholesky(covariance, 1e-14);
        function.noise_is_valid = is_root_of(function.noise, covariance);
    }
    for (std::size_t k = 0; k < function.size(); ++k) {
        // Only the square of a formula matters, so noise may be proportional to a speed of either sign.
        Real& deviation = function.noise[k][k];
        if (!deviation.constant() && key.name == "std") deviation = abs(deviation);
        function.noise_is_valid = function.noise_is_valid * batch::is_finite(deviation) * less_equal(0, deviation);
    }
}

}  // namespace orrery::estimation

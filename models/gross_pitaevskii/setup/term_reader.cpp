#include "models/gross_pitaevskii/setup/term_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compute/base/text.hpp"

namespace orrery::gp {
namespace {

/// On any grid, so that a project keeps its meaning when it gains an axis or a component.
bool names_a_variable(const std::string& name) {
    static const auto fixed = split("x y z kx ky kz k2 t ts dV psi psi1 psi2 psi3 psi4 psi5 psi6 psi7 psi8", ' ');
    return std::ranges::count(fixed, name) > 0;
}

}  // namespace

void require_finite(const Setting& data) {
    const ArrayView& values = *data.data();
    for (std::size_t j = 0; j < values.size(); ++j) {
        if (std::isfinite(values[j].real()) && std::isfinite(values[j].imag())) continue;
        Shape index = values.shape;
        for (std::size_t d = index.size(), rest = j; d-- > 0; rest /= values.shape[d])
            index[d] = rest % values.shape[d];
        data.refuse(fmt::format("the data is not finite at index {}", format_shape(index)),
                    "Fill that entry with a number.");
    }
}

TermReader::TermReader(const Box& box, std::size_t components, const Parameters& parameters, const Setting& arrays)
    : components_(components), everywhere_(parameters.values) {
    for (const auto& [name, place] : parameters.places) {
        if (names_a_variable(name))
            throw InputError(fmt::format("`{}` is a variable of this model", name), "Rename the parameter.", place);
    }
    everywhere_["dV"] = Real(box.volume_element());
    groups_['t'] = {{"t", uniform(0)}, {"ts", uniform(1)}};

    Real k2;
    for (std::size_t axis = 0; axis < box.axes(); ++axis) {
        groups_['r'][axis_name(axis)] = box.position(axis);
        if (axis < 2) groups_['c'][axis_name(axis)] = uniform(2 + axis);
        groups_['k']["k" + axis_name(axis)] = box.wave_number(axis);
        k2 = k2 + box.wave_number(axis) * box.wave_number(axis);
    }
    groups_['k']["k2"] = k2;

    const Vector psi = input(0, components);
    groups_['p']["psi"] = psi[0];
    for (std::size_t c = 0; c < components; ++c) groups_['p'][fmt::format("psi{}", c + 1)] = psi[c];

    for (const Setting& array : arrays.items) {
        const std::string& name = array.name;
        if (names_a_variable(name) || everywhere_.contains(name) || std::ranges::count(reserved_names(), name) > 0) {
            array.refuse(fmt::format("`{}` is already a variable, a parameter or a function", name),
                         "Rename the array.");
        }
        if (!is_identifier(name)) array.refuse("no formula could use this name", "Use ASCII letters, digits and _.");
        if (array.data()->shape != box.shape()) {
            array.refuse(fmt::format("the data has the shape {}, but the grid has {}",
                                     format_shape(array.data()->shape), format_shape(box.shape())),
                         "Arrays are indexed [z, y, x]: a row of a table is one y.");
        }
        require_finite(array);
        groups_['r'][name] = box.map_from(*array.data());
    }
}

Scope TermReader::scope(std::string_view variables) const {
    Scope all = everywhere_;
    for (const char group : variables) all.insert(groups_.at(group).begin(), groups_.at(group).end());
    return all;
}

void TermReader::require_one_each(const Setting& list) const {
    if (list.is_list && list.items.size() == components_) return;
    const std::string found =
        list.is_list ? fmt::format("the list has {} entries", list.items.size()) : "this is not a row";
    list.refuse(fmt::format("{}, but components = {}", found, components_),
                "Give one entry for each component, or change `components`.");
}

Term<Vector> TermReader::vector(const Setting& key, std::string_view variables) const {
    if (!key.has_value()) return {Vector(components_), key.place};
    const Scope names = scope(variables);
    if (!key.is_list) return {Vector(components_, key.lower(names).value), key.place};
    require_one_each(key);
    Vector entries;
    for (const Setting& item : key.items) entries.push_back(item.lower(names).value);
    return {entries, key.place};
}

Term<Matrix> TermReader::matrix(const Setting& key, std::string_view variables) const {
    Matrix entries(components_);
    if (std::ranges::none_of(key.items, &Setting::is_list)) {
        const Vector diagonal = vector(key, variables).value;
        for (std::size_t c = 0; c < components_; ++c) entries(c, c) = diagonal[c];
        return {entries, key.place};
    }
    require_one_each(key);
    for (std::size_t a = 0; a < components_; ++a) {
        require_one_each(key.items[a]);
        const Vector row = vector(key.items[a], variables).value;
        for (std::size_t b = 0; b < components_; ++b) entries(a, b) = row[b];
    }
    return {entries, key.place};
}

Term<Real> TermReader::real(const Setting& key, std::string_view variables) const {
    const Complex value = key.has_value() ? key.lower(scope(variables)).value : Complex();
    if (!value.is_real()) key.refuse("the formula is complex", "Give a real one.");
    return {value.re, key.place};
}

}  // namespace orrery::gp

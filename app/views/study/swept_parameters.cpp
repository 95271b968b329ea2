#include "app/views/study/swept_parameters.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "app/analysis/units.hpp"
#include "app/project/project.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/study/study_result.hpp"
#include "app/views/study/sweep_presentation.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

constexpr std::string_view table_prefix = "parameters.";

/// A value may have a unit and so need not parse as a formula. Any matching word counts.
bool mentions(const Value& value, const std::set<std::string>& names) {
    std::string text = value.as<std::string>() != nullptr ? *value.as<std::string>() : "";
    std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
    return std::ranges::any_of(split(text, ' '), [&](const std::string& word) { return names.contains(word); });
}

std::set<std::string> varying_names(const Result& sweep) {
    const Value& tree = sweep.catalogue().tree;
    std::set<std::string> names;
    for (std::size_t k = 0; sweep.find(study_axis(k)) != nullptr; ++k) {
        if (const std::string key = key_of_axis(tree, k); key.starts_with(table_prefix))
            names.insert(key.substr(table_prefix.size()));
    }
    const Value* table = tree.find("parameters");
    if (table == nullptr || table->as<Value::Table>() == nullptr) return {};
    add_dependents(*table, names);
    return names;
}

/// NaN if the parameters are invalid at this point.
double value_at(const Result& sweep, Value& tree, const std::vector<std::size_t>& indices, const std::string& name) {
    try {
        for (const auto& [key, value] : values_at(sweep, indices)) {
            if (key.starts_with(table_prefix)) set_in(tree, key, value);
        }
        return parameters_in(tree, sweep.path()).at(name).value.re.constant().value_or(NAN);
    } catch (const InputError&) {
        return NAN;
    }
}

}  // namespace

void add_dependents(const Value& table, std::set<std::string>& names) {
    for (std::size_t known = 0; std::exchange(known, names.size()) < names.size();) {
        for (const auto& [name, value] : *table.as<Value::Table>()) {
            if (mentions(value, names)) names.insert(name);
        }
    }
}

Scope parameters_in(const Value& tree, const std::string& file) {
    const Value* table = tree.find("parameters");
    return bind_parameters(table != nullptr ? *table : Value(), file, model_named_in(tree)->physical_units).values;
}

std::vector<Derived> swept_parameters(const std::shared_ptr<const Result>& sweep) {
    const Dataset& done = sweep->dataset(study_done);
    std::vector<Derived> all;
    const Value& project = sweep->catalogue().tree;
    auto units = analysis::units_of_parameters(project, parameters_in(project, sweep->path()));
    for (const std::string& name : varying_names(*sweep)) {
        if (sweep->find(name) != nullptr) continue;  // A dataset shadows a parameter of the same name.
        const auto read = [sweep, name](const ResultReader&, const Slab& slab) {
            const auto held = sweep->path().empty() ? nullptr : hold_result_open(sweep->path());
            const Shape shape = shape_of(slab);
            Value tree = sweep->catalogue().tree;
            std::vector<double> values(count_of(shape));
            for (std::size_t point = 0; point < values.size(); ++point) {
                std::vector<std::size_t> indices = indices_of(point, shape);
                for (std::size_t d = 0; d < indices.size(); ++d) indices[d] = slab[d].at(indices[d]);
                values[point] = value_at(*sweep, tree, indices, name);
            }
            return Array(shape, values);
        };
        all.push_back(
            {{.name = "all_" + name, .shape = done.shape, .scales = done.scales, .units = units[name]}, read});
    }
    return all;
}

}  // namespace orrery

#include "models/custom_kernel/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compute/base/text.hpp"

namespace orrery::custom_kernel {
namespace {

using Kind = Operand::Kind;
constexpr std::size_t max_axes = 6;

/// The names that a formula may use, each bound to an operand.
class FormulaScope {
public:
    FormulaScope(Scope parameters, std::size_t axes) : scope_(std::move(parameters)) {
        for (std::size_t axis = 0; axis < axes; ++axis) add(fmt::format("i{}", axis), {Kind::index, 0, axis});
    }

    void add(const std::string& name, Operand operand) {
        scope_.insert_or_assign(name, leaf(Op::input, static_cast<int>(operands_.size())));
        operands_.push_back(operand);
    }

    void add_array(const NamedArray& array, std::size_t number) {
        add(array.name, {Kind::element, number});
        for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
            add(fmt::format("{}_before{}", array.name, axis), {Kind::before, number, axis});
            add(fmt::format("{}_after{}", array.name, axis), {Kind::after, number, axis});
        }
    }

    [[nodiscard]] UpdateRule rule_for(std::size_t array, const Setting& formula) const {
        const Complex value = formula.lower(scope_).value;
        if (!value.is_real())
            formula.refuse("the formula is complex, and arrays are real", "Take its real() or abs().");
        return {array, value.re, operands_};
    }

private:
    Scope scope_;
    std::vector<Operand> operands_;
};

Shape read_shape(const Setting& keys) {
    if (keys["data"].given == keys["shape"].given)
        keys.refuse("an array needs either `data` or `shape`", "Give one of them, and not both.");
    if (keys["data"].given && keys["fill"].given)
        keys["fill"].refuse("the array has both `data` and `fill`", "Remove one of them.");
    const Setting& key = keys[keys["data"].given ? "data" : "shape"];
    Shape shape = key.is_data() ? key.data()->shape : (key.on_device ? key.on_device->shape : Shape());
    for (const Setting& extent : key.items) shape.push_back(extent.count());
    if (key.is_data() && shape.empty()) shape = {key.data()->size()};
    double size = 1;
    for (const std::size_t extent : shape) size *= static_cast<double>(extent);
    if (shape.empty() || shape.size() > max_axes || size == 0 || size >= 0x1p31)
        key.refuse(fmt::format("the shape is {}", format_shape(shape)),
                   "An array has 1 to 6 axes, and from 1 to 2^31 − 1 elements.");
    if (key.is_data() ? is_complex(key.data()->element) : key.on_device && key.on_device->is_complex)
        key.refuse("the data are complex", "Give real numbers.");
    return shape;
}

/// Formulas, source code and the result share one namespace.
class NameRegistry {
public:
    explicit NameRegistry(const Parameters& parameters) : taken_(reserved_names().begin(), reserved_names().end()) {
        for (const char* name : {"i0", "i1", "i2", "i3", "i4", "i5", "step_number"}) {
            if (parameters.places.contains(name))
                throw InputError("this name is reserved by the model", "Rename the parameter.",
                                 parameters.places.at(name));
            taken_.insert(name);
        }
        taken_.insert({"step", "step_seconds"});
        for (const auto& [name, value] : parameters.values) taken_.insert(name);
    }

    void claim(const Setting& key, std::size_t axes) {
        if (!is_identifier(key.text()) || key.text().size() > 64)
            key.refuse(fmt::format("`{}` is not a valid array name", abridged(key.text())),
                       "Use up to 64 ASCII letters, digits and _, starting with a letter.");
        std::vector<std::string> endings{"", "_next", "_size"};
        for (std::size_t axis = 0; axis < axes; ++axis) {
            for (const char* word : {"_n", "_before", "_after"}) endings.push_back(word + std::to_string(axis));
        }
        for (const std::string& ending : endings) {
            if (!taken_.insert(key.text() + ending).second)
                key.refuse(fmt::format("`{}{}` is already in use", key.text(), ending), "Give the array another name.");
        }
    }

private:
    std::set<std::string> taken_;
};

UpdateRule read_rule(const Setting& formula, const std::vector<NamedArray>& arrays, const Scope& parameters) {
    const auto changed = std::ranges::find(arrays, formula.name, &NamedArray::name);
    if (changed == arrays.end()) {
        std::vector<std::string> names;
        for (const NamedArray& array : arrays) names.push_back(array.name);
        formula.refuse("there is no such array",
                       suggestion(formula.name, names) + "The arrays are: " + joined(names) + ".");
    }
    FormulaScope words(parameters, changed->shape.size());
    words.add("step_number", {Kind::step_number});
    for (std::size_t k = 0; k < arrays.size(); ++k) {
        if (arrays[k].shape == changed->shape) {
            words.add_array(arrays[k], k);
        } else if (formula.uses(arrays[k].name)) {
            formula.refuse(fmt::format("`{}` has the shape {}, and `{}` has {}", arrays[k].name,
                                       format_shape(arrays[k].shape), changed->name, format_shape(changed->shape)),
                           "A formula works element by element, on arrays of one shape.");
        }
    }
    return words.rule_for(static_cast<std::size_t>(changed - arrays.begin()), formula);
}

}  // namespace

Setup::Setup(Setting given, const Parameters& given_parameters)
    : keys(std::move(given)), steps(keys["steps"].count()), saves(keys["saves"].count()) {
    for (const auto& [name, number] : given_parameters.values)
        parameters.emplace_back(name, *number.value.re.constant());
    if (saves > steps)
        keys["saves"].refuse(fmt::format("there are only {} steps", steps), "Lower `saves`, or raise `steps`.");
    if (keys["array"].items.empty()) keys["array"].refuse("there is no array", "Add a [[setup.array]].");
    NameRegistry names(given_parameters);
    for (const Setting& array : keys["array"].items) {
        const Shape shape = read_shape(array);
        names.claim(array["name"], shape.size());
        arrays.push_back({array["name"].text(), shape, array["data"].is_data() ? array["data"].data() : nullptr,
                          FormulaScope(given_parameters.values, shape.size()).rule_for(arrays.size(), array["fill"]),
                          array["data"].on_device});
    }
    for (const Setting& formula : keys["formula"].items)
        rules.push_back(read_rule(formula, arrays, given_parameters.values));
    if (rules.empty() && source_for("cuda") == nullptr && source_for("vulkan") == nullptr)
        keys.refuse("no update is given for the arrays", "Give a `formula`, or source in `cuda` or `glsl`.");
}

const Setting* Setup::source_for(const std::string& backend) const {
    if (backend == "cpu") return nullptr;
    const Setting& key = keys[backend == "cuda" ? "cuda" : "glsl"];
    return key.is_text() && !trimmed(key.text()).empty() ? &key : nullptr;
}

}  // namespace orrery::custom_kernel

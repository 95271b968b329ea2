#include "app/analysis/formulas.hpp"

#include <fmt/format.h>

#include <utility>
#include "app/analysis/entries.hpp"
#include "app/analysis/lines.hpp"
#include "app/analysis/reductions.hpp"
#include "app/analysis/units.hpp"
#include "compute/base/text.hpp"
#include "compute/cpu/elementwise.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery::analysis {
namespace {

using Kind = Formula::Syntax::Kind;

constexpr std::array reduction_names{"sum_over", "mean_over", "max_over", "min_over", "integral"};  // By `Reduction`.

std::string described(const Expression& operand) {
    std::vector<std::string> parts;
    for (const Dimension& one : operand.dimensions)
        parts.push_back(one.scale.empty() ? std::to_string(one.extent) : one.scale);
    return "(" + joined(parts) + ")";
}

[[noreturn]] void refuse_call(const Formula::Syntax& call, const std::string& cause, const std::string& hint) {
    throw InputError(fmt::format("`{}` (column {}) {}", call.name, call.column, cause), hint);
}

std::optional<ArrayView> contiguous_part(const ArrayView& all, const Slab& slab) {
    const Indices strides = strides_of(all.shape);
    std::size_t first = 0, last = 0;
    for (std::size_t d = 0; d < slab.size(); ++d) {
        first += slab[d].first * strides[d];
        last += slab[d].at(slab[d].count - 1) * strides[d];
    }
    if (last >= all.size() || last - first + 1 != count_of(shape_of(slab))) return std::nullopt;
    return ArrayView(all.element, shape_of(slab), &all.bytes[first * bytes_of(all.element)]);
}

Values planes_of(const ArrayView& array) {
    if (array.element != ElementType::complex128)
        return {to_doubles(array), is_complex(array.element) ? to_doubles(array, true) : std::vector<double>()};
    Values values{std::vector<double>(array.size()), std::vector<double>(array.size())};
    const auto* const parts = reinterpret_cast<const double*>(array.bytes.data());
    double *const re = values.re.data(), *const im = values.im.data();
    for (std::size_t j = 0, count = values.re.size(); j < count; ++j) {
        re[j] = parts[2 * j];
        im[j] = parts[2 * j + 1];
    }
    return values;
}

struct Broadcast {
    Operand operand;
    Indices places;

    [[nodiscard]] Values read(const Slab& slab) const {
        Slab own;
        for (const std::size_t place : places) own.push_back(place == SIZE_MAX ? Slice() : slab[place]);
        Values values = operand->read(own);
        const Shape shape = shape_of(slab);
        if (values.re.size() == count_of(shape)) return values;
        const Indices own_strides = strides_of(shape_of(own));
        Indices strides(slab.size());
        for (std::size_t d = 0; d < places.size(); ++d) {
            if (places[d] != SIZE_MAX) strides[places[d]] = own_strides[d];
        }
        return gathered(values, 0, shape, strides);
    }
};

/// Operand k is read by the input leaves 2k and 2k + 1.
Operand elementwise(const Typed& value, const std::vector<Broadcast>& operands, std::vector<Dimension> dimensions,
                    std::string units) {
    std::vector<Real> outputs{value.value.re};
    if (value.complex) outputs.push_back(value.value.im);
    std::size_t size = 1;
    for (const Dimension& dimension : dimensions) size *= dimension.extent;
    auto read = [=, program = std::shared_ptr<cpu::Elementwise>()](const Slab& slab) mutable {
        if (!program) program = std::make_shared<cpu::Elementwise>(outputs, size);
        cpu::Elementwise::Columns inputs;
        for (const Broadcast& operand : operands) {
            Values values = operand.read(slab);
            inputs.push_back(std::move(values.re));
            inputs.push_back(std::move(values.im));
        }
        auto results = program->columns(inputs, count_of(shape_of(slab)));
        results.resize(2);
        return Values{std::move(results[0]), std::move(results[1])};
    };
    return computed(std::move(dimensions), value.complex, std::move(units), std::move(read));
}

}  // namespace

const std::vector<std::string>& function_names() {
    static const auto names = [] {
        std::vector<std::string> all{reduction_names.begin(), reduction_names.end()};
        all.insert(all.end(), {"first", "last", "at", "size"});
        for (const auto& [name, function] : line_functions()) all.push_back(name);
        return all;
    }();
    return names;
}

Operand Formulas::of(const std::string& formula) {
    return of(Formula(formula, function_names()).syntax());
}

Operand Formulas::named(const std::string& name) {
    if (const auto found = known_.find(name); found != known_.end()) return found->second;
    if (const auto entry = entries_.find(name); entry != entries_.end()) {
        constexpr std::size_t deepest = 100;
        if (begun_.contains(name) || begun_.size() > deepest)
            throw InputError(fmt::format("`{}` depends on itself, or on a chain of over {} entries", name, deepest),
                             "Break the chain.");
        try {
            begun_.insert(name);
            known_[name] = cached(of(entry->second));
            begun_.erase(name);
        } catch (const InputError& error) {
            begun_.erase(name);
            throw error.at({.key = "analysis." + name});
        }
        return known_[name];
    }
    const auto dataset = std::ranges::find(source_.datasets, name, &Dataset::name);
    if (dataset != source_.datasets.end() && !holds_text(*dataset)) return known_[name] = of_dataset(*dataset);
    if (!name.ends_with(conjugate_suffix)) return nullptr;
    const std::string own = name.substr(0, name.size() - conjugate_suffix.size());
    const Operand axis = named(own);
    return axis && axis->dimensions.size() == 1 && !axis->is_complex ? known_[name] = conjugate_of(axis, own) : nullptr;
}

Operand Formulas::of_dataset(const Dataset& dataset) const {
    std::vector<Dimension> dimensions;
    for (std::size_t d = 0; d < dataset.shape.size(); ++d)
        dimensions.push_back(
            {dataset.shape[d], d < dataset.scales.size() ? dataset.scales[d] : "", d == 0 && dataset.open_ended});
    const bool is_axis = source_.axes.other_scales.contains(dataset.name) || dataset.name == source_.axes.frames ||
                         std::ranges::any_of(source_.datasets, [&](const Dataset& other) {
                             return std::ranges::count(other.scales, dataset.name) > 0;
                         });
    if (is_axis && dimensions.size() == 1 && dimensions[0].scale.empty()) dimensions[0].scale = dataset.name;
    if (dataset.scalar) dimensions.clear();
    return computed(std::move(dimensions), is_complex(dataset.element), dataset.units,
                    [&source = source_, &dataset](const Slab& slab) {
                        if (const auto all = source.view && !slab.empty() ? source.view(dataset.name) : std::nullopt) {
                            if (const auto part = contiguous_part(*all, slab)) return planes_of(*part);
                        }
                        return planes_of(source.read(dataset.name, slab.empty() ? Slab(1) : slab));
                    });
}

Formula::Syntax Formulas::separate(const Syntax& formula, Operands& operands) {
    if (formula.kind == Kind::name && formula.name != "pi" && formula.name != "i") {
        if (const Operand operand = named(formula.name)) {
            operands[formula.name] = operand;
        } else if (!source_.parameters.contains(formula.name)) {
            std::vector<std::string> names;
            for (const Dataset& dataset : source_.datasets) {
                if (!holds_text(dataset)) names.push_back(dataset.name);
            }
            for (const auto& [name, text] : entries_) names.push_back(name);
            for (const auto& [name, value] : source_.parameters) names.push_back(name);
            throw InputError(fmt::format("`{}` (column {}) is not known here", abridged(formula.name), formula.column),
                             suggestion(formula.name, names) + "Use one of: " + joined(names) + ".");
        }
    }
    if (formula.kind != Kind::call) return formula;
    if (std::ranges::count(function_names(), formula.name) > 0) {
        const std::string name = fmt::format("{}(…) at column {}", formula.name, formula.column);
        operands[name] = cached(of_call(formula));
        return {.kind = Kind::name, .name = name};
    }
    Syntax rest{.kind = Kind::call, .name = formula.name, .column = formula.column};
    for (const Syntax& argument : formula.arguments) rest.arguments.push_back(separate(argument, operands));
    return rest;
}

Operand Formulas::of(const Syntax& formula) {
    Operands operands;
    const Syntax rest = separate(formula, operands);
    if (rest.kind == Kind::name && !operands.empty()) return operands.begin()->second;

    // The operand that has the dimensions of all the others gives the result its own.
    const auto weight = [&](const Operands::value_type& one) {
        const auto& own = one.second->dimensions;
        return std::tuple(
            std::ranges::count_if(own, [](const Dimension& d) { return !d.scale.empty() || d.extent != 1; }),
            std::ranges::count(own, source_.axes.frames, &Dimension::scale), own.size());
    };
    const auto lead = std::ranges::max_element(operands, {}, weight);
    std::vector<Dimension> dimensions = operands.empty() ? std::vector<Dimension>() : lead->second->dimensions;
    Scope scope = source_.parameters;
    std::map<std::string, std::string> units = source_.parameter_units;
    std::vector<Broadcast> inputs;
    for (const auto& [name, given] : operands) {
        const Operand operand = at_frames_of(*lead->second, given);
        const auto places = places_in(*lead->second, *operand);
        if (!places)
            throw InputError(fmt::format("`{}` has the axes {}, which do not fit those of `{}`, {}", name,
                                         described(*operand), lead->first, described(*lead->second)),
                             "Combine arrays of which one has the axes of all, or reduce an axis first.");
        for (std::size_t d = 0; d < places->size(); ++d) {
            if (const std::size_t place = (*places)[d]; place != SIZE_MAX)
                dimensions[place].extent = std::min(dimensions[place].extent, operand->dimensions[d].extent);
        }
        const int slot = 2 * static_cast<int>(inputs.size());
        const Real real = leaf(Op::input, slot);
        scope.insert_or_assign(name,
                               operand->is_complex ? Typed(Complex(real, leaf(Op::input, slot + 1))) : Typed(real));
        units[name] = operand->units;
        inputs.push_back({operand, *places});
    }
    return elementwise(Formula(rest).lower(scope), inputs, std::move(dimensions), units_of(rest, units));
}

Operand Formulas::of_call(const Syntax& call) {
    const Operand operand = of(call.arguments[0]);
    const auto require_real = [&] {
        if (operand->is_complex)
            refuse_call(call, "is given complex values", "Take real(…), abs(…) or abs2(…) of them first.");
    };
    if (const auto* name = std::ranges::find(reduction_names, call.name); name != reduction_names.end()) {
        const auto reduction = static_cast<Reduction>(name - reduction_names.begin());
        if (reduction == Reduction::max || reduction == Reduction::min) require_real();
        std::vector<Axis> axes;
        for (const Syntax& argument : std::span(call.arguments).subspan(1)) {
            axes.push_back(axis_of(operand, argument));
            if (std::ranges::count(axes, axes.back().dimension, &Axis::dimension) > 1)
                refuse_call(call, "is given an axis twice", "Give each once.");
        }
        if (axes.empty() && reduction == Reduction::integral)
            refuse_call(call, "is given no axis", "Name some of: " + joined(axis_names(*operand)) + ".");
        for (std::size_t d = 0; d < operand->dimensions.size() && call.arguments.size() == 1; ++d) axes.push_back({d});
        return reduced(reduction, operand, axes);
    }

    const bool is_at = call.name == "at";
    if (call.arguments.size() != (is_at ? 3 : 2))
        refuse_call(call, fmt::format("is given {} values", call.arguments.size()),
                    fmt::format("Write {}(f, AXIS{}), with one of: {}.", call.name, is_at ? ", VALUE" : "",
                                joined(axis_names(*operand))));
    const Axis axis = axis_of(operand, call.arguments[1]);
    if (call.name == "first" || call.name == "last") return end_of(operand, axis.dimension, call.name == "last");
    if (call.name == "size") {
        const auto extent = static_cast<double>(operand->dimensions[axis.dimension].extent);
        return computed({}, false, "1", [extent](const Slab&) { return Values{{extent}}; });
    }
    if (is_at) {
        const Operand number = of(call.arguments[2]);
        if (number->is_complex || count_of(number->shape()) != 1)
            refuse_call(call, "is given several values or a complex one", "Give one real VALUE.");
        return interpolated(operand, axis, number);
    }
    const LineFunction& function = line_functions().at(call.name);
    if (function.needs_real) require_real();
    Operand target;
    if (function.prepare == nullptr) {
        if (!axis.coordinates) refuse_call(call, "is given an axis without coordinates", "Name the axis.");
        const bool goes_back = call.name == "ifft" && axis.name.ends_with(conjugate_suffix);
        const std::string name = goes_back ? axis.name.substr(0, axis.name.size() - conjugate_suffix.size())
                                           : axis.name + std::string(conjugate_suffix);
        const Operand own = named(name);
        // The frames' times are not those of all rows, so their conjugate has another name.
        const bool is_of_frames = axis.coordinates != named(axis.name);
        if (is_of_frames) known_["frame_" + axis.name] = axis.coordinates;
        target = is_of_frames ? named("frame_" + name) : own;
    }
    return along_lines(function, operand, axis, target);
}

Axis Formulas::axis_of(const Operand& operand, const Syntax& name) {
    const auto rank = static_cast<double>(operand->dimensions.size());
    if (name.kind == Kind::number && name.number < rank && name.number == std::floor(name.number))
        return {static_cast<std::size_t>(name.number), fmt::format("dimension {}", name.number)};
    if (Operand scale = name.kind == Kind::name ? named(name.name) : nullptr;
        scale && scale->dimensions.size() == 1 && !scale->is_complex) {
        scale = at_frames_of(*operand, scale);
        const bool is_periodic =
            name.name.ends_with(conjugate_suffix) || std::ranges::count(source_.axes.periodic, name.name) > 0;
        if (const auto places = places_in(*operand, *scale); places && places->front() != SIZE_MAX)
            return {places->front(), name.name, scale, is_periodic};
    }
    const std::vector<std::string> names = axis_names(*operand);
    throw InputError(
        fmt::format("{} is not an axis of these values, which have {}",
                    name.kind == Kind::name ? "`" + abridged(name.name) + "`" : "an argument", described(*operand)),
        names.empty() ? "They are one number already."
                      : suggestion(name.name, names) + "Use one of: " + joined(names) + ".");
}

std::vector<std::string> Formulas::axis_names(const Expression& operand) const {
    const Model::Axes& axes = source_.axes;
    std::vector<std::string> names;
    for (std::size_t d = 0; d < operand.dimensions.size(); ++d) {
        const std::string& scale = operand.dimensions[d].scale;
        names.push_back(scale.empty() ? std::to_string(d) : scale);
        if (!scale.empty() && scale == axes.frames) names.back() = axes.rows;
        for (const auto& [other, usual] : axes.other_scales) {
            if (scale == other || scale == usual) names.push_back(scale == usual ? other : usual);
        }
    }
    return names;
}

bool Formulas::are_alike(const Dimension& a, const Dimension& b) const {
    const auto& others = source_.axes.other_scales;
    const auto usual = [&](const Dimension& one) {
        return others.contains(one.scale) ? others.at(one.scale) : one.scale;
    };
    return usual(a) == usual(b) && (!a.scale.empty() || a.extent == b.extent);
}

Operand Formulas::at_frames_of(const Expression& other, const Operand& operand) {
    const Model::Axes& axes = source_.axes;
    if (axes.frames.empty() || other.dimensions.empty() || operand->dimensions.empty() ||
        other.dimensions[0].scale != axes.frames || operand->dimensions[0].scale != axes.rows)
        return operand;
    const Operand rows = named(axes.frames);
    std::vector<Dimension> dimensions = operand->dimensions;
    dimensions[0] = rows->dimensions[0];
    return computed(std::move(dimensions), operand->is_complex, operand->units, [=](Slab slab) {
        Values all;
        for (const double row : rows->read({slab[0]}).re) {
            if (row < 0 || row >= static_cast<double>(operand->dimensions[0].extent))
                throw InputError("a frame has no row", "Run the project to its end.");
            slab[0] = {static_cast<std::size_t>(row)};
            const Values values = operand->read(slab);
            all.re.insert(all.re.end(), values.re.begin(), values.re.end());
            all.im.insert(all.im.end(), values.im.begin(), values.im.end());
        }
        return all;
    });
}

std::optional<Indices> Formulas::places_in(const Expression& lead, const Expression& operand) const {
    Indices places(operand.dimensions.size(), SIZE_MAX);
    std::size_t end = lead.dimensions.size();
    for (std::size_t d = places.size(); d-- > 0;) {
        const Dimension& own = operand.dimensions[d];
        if (own.scale.empty() && own.extent == 1 && !own.is_open_ended) continue;
        while (end > 0 && !are_alike(own, lead.dimensions[end - 1])) --end;
        if (end == 0) return std::nullopt;
        places[d] = --end;
    }
    return places;
}

Dataset dataset_of(const Expression& expression, const std::string& name) {
    const auto& dimensions = expression.dimensions;
    Dataset dataset{.name = name,
                    .element = expression.is_complex ? ElementType::complex128 : ElementType::float64,
                    .shape = dimensions.empty() ? Shape{1} : expression.shape(),
                    .units = expression.units,
                    .open_ended = !dimensions.empty() && dimensions[0].is_open_ended,
                    .diagnostic = true,
                    .scalar = dimensions.empty()};
    for (const Dimension& dimension : dimensions)
        dataset.scales.push_back(dimension.scale == name ? "" : dimension.scale);
    return dataset;
}

void write_blocks(const Expression& expression, const Slab& slab,
                  const std::function<void(std::size_t, std::span<const std::byte>)>& write) {
    constexpr std::size_t blocks_at_once = 16;
    std::size_t first = 0;
    std::vector<Slab> waiting;
    std::vector<std::vector<double>> numbers(blocks_at_once);
    const auto write_waiting = [&] {
        divide_among_threads(expression, waiting.size(), [&](std::size_t k) {
            Values values = expression.read(waiting[k]);
            numbers[k].resize(2 * values.im.size());
            for (std::size_t j = 0; j < values.im.size(); ++j)
                std::tie(numbers[k][2 * j], numbers[k][2 * j + 1]) = std::pair(values.re[j], values.im[j]);
            if (!expression.is_complex) numbers[k] = std::move(values.re);
        });
        for (std::size_t k = 0; k < waiting.size(); ++k)
            write(std::exchange(first, first + count_of(shape_of(waiting[k]))), std::as_bytes(std::span(numbers[k])));
        waiting.clear();
    };
    for_each_block(slab, [&](const Slab& block) {
        waiting.push_back(block);
        if (waiting.size() == blocks_at_once) write_waiting();
    });
    write_waiting();
}

}  // namespace orrery::analysis

#include "models/settings/inline_data.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compute/base/text.hpp"
#include "models/data/labels.hpp"
#include "models/settings/units.hpp"

namespace orrery {
namespace {

void flatten(const Value& value, std::size_t depth, Shape& shape, std::vector<const Value*>& cells) {
    const auto* list = value.as<Value::List>();
    if (list != nullptr && depth == shape.size() && cells.empty()) shape.push_back(list->size());
    if (list == nullptr ? depth != shape.size() : depth >= shape.size() || shape[depth] != list->size())
        throw InputError("the rows of the array differ in length", "Give every row the same number of entries.");
    if (list == nullptr) {
        cells.push_back(&value);
        return;
    }
    for (const Value& item : *list) flatten(item, depth + 1, shape, cells);
}

/// The expected columns for rows of this width. A single entry applies to all columns.
std::vector<WantedColumn> form_for(const WantedColumns& wanted, std::size_t width) {
    for (const auto& form : wanted.forms) {
        if (form.size() == width || form.size() == 1 || (form.size() == width + 1 && form.back().zero_if_absent))
            return form;
    }
    return {{}};
}

bool is_angle(const std::string& unit) {
    return unit == "deg" || unit == "rad";
}

/// Parameters hold angles in radians, while the column's bare numbers may be in degrees.
void give_unit_of_parameter(Quantity& quantity, const std::string& text, const WantedColumn& column,
                            const BindContext& context) {
    const std::vector<std::string> names = Formula(text).names();
    if (std::ranges::none_of(names, [&](const std::string& name) { return context.angles.contains(name); })) return;
    const auto parameter = context.angles.find(std::string(trimmed(replace_all(text, "-", ""))));
    if (column.unit != "rad" && (parameter == context.angles.end() || !parameter->second))
        throw InputError(fmt::format("`{}` has an angle in it, and may be in radians or in degrees", abridged(text)),
                         fmt::format(R"(Parameters hold angles in radians. Add the unit after the formula: "{} rad".)",
                                     abridged(text)));
    quantity = {quantity.value, parse_unit("rad"), "rad"};
}

double number_in(const Value& cell, const WantedColumn& column, const BindContext& context, ColumnInfo& info) {
    if (const auto* number = cell.as<double>()) return *number;
    if (const auto* integer = cell.as<std::int64_t>()) return static_cast<double>(*integer);
    const auto* text = cell.as<std::string>();
    if (text == nullptr)
        throw InputError(fmt::format("{} does not fit here", abridged(to_toml(cell))), "Give a number.");
    Quantity quantity = parse_quantity(*text, context.parameters);
    if (!quantity.unit && is_angle(column.unit)) give_unit_of_parameter(quantity, *text, column, context);
    if (!quantity.unit || column.unit.empty()) return quantity.value;
    info.unit = quantity.unit_text;
    return in_unit(quantity, column.unit) / parse_unit(column.unit).value_or(Unit()).factor;
}

/// Text is a label, unless it is a formula of parameters.
std::string label_in(const Value& cell, const BindContext& context) {
    const auto* text = cell.as<std::string>();
    if (text == nullptr) return to_toml(cell);
    try {
        return Formula(*text).names().empty() ? *text
                                              : fmt::format("{}", parse_quantity(*text, context.parameters).value);
    } catch (const InputError&) {
        return *text;
    }
}

}  // namespace

LabelledData read_inline_data(const Key& key, const Value& lists, const BindContext& context) {
    Shape shape;
    std::vector<const Value*> cells;
    flatten(lists, 0, shape, cells);
    const std::vector<WantedColumn> form = form_for(key.columns, shape.back());
    const std::size_t given = std::min(form.size(), std::max<std::size_t>(shape.back(), 1)),
                      rows = cells.size() / given;
    if (form.size() > 1) shape.back() = form.size();

    std::vector<double> numbers(rows * form.size());
    DataInfo info{std::vector<ColumnInfo>(form.size())};
    for (std::size_t k = 0; k < given; ++k) {
        const auto cell = [&](std::size_t row) -> const Value& { return *cells[row * given + k]; };
        const auto number = [&](std::size_t row) -> double& { return numbers[row * form.size() + k]; };
        bool has_text = false;
        for (std::size_t row = 0; row < rows; ++row) has_text = has_text || cell(row).as<std::string>() != nullptr;
        if (form[k].type != WantedColumn::Type::label || !has_text) {
            for (std::size_t row = 0; row < rows; ++row)
                number(row) = number_in(cell(row), form[k], context, info.columns[k]);
            continue;
        }
        LabelCoder labels;
        for (std::size_t row = 0; row < rows; ++row) number(row) = labels.code(label_in(cell(row), context));
        const std::vector<double> values = labels.finish(info.columns[k]);
        for (std::size_t row = 0; row < rows && !values.empty(); ++row)
            number(row) = values[static_cast<std::size_t>(number(row))];
    }
    return {shared({shape, numbers}), std::make_shared<const DataInfo>(std::move(info))};
}

}  // namespace orrery

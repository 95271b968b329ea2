#include "app/study/fit/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "app/data/column_units.hpp"
#include "app/study/fit/resampling.hpp"
#include "compute/base/text.hpp"
#include "models/settings/units.hpp"

namespace orrery {
namespace {

/// Drops extents of 1, so that a column and a vector of n numbers have the same shape.
Shape squeezed(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

/// Converted here, because the unit of the model's axis is known only after the data have been read.
double factor_to(const std::string& units, const Setting& key) {
    if (units == "1" || !parse_unit(units)) return 1;
    try {
        return convert_found_unit(key.info().column(0).unit, {.unit = units}, "the column", false).factor;
    } catch (const InputError& error) {
        throw error.at(key.place);
    }
}

const Dataset& real_dataset(const std::vector<Dataset>& datasets, const std::string& name, const Setting& key) {
    std::vector<std::string> known;
    for (const Dataset& dataset : datasets) known.push_back(dataset.name);
    if (!has_dataset(datasets, name))
        key.refuse(fmt::format("the run has no dataset `{}`", abridged(name)),
                   suggestion(name, known) + "Its datasets are: " + joined(known) + ".");
    const Dataset& dataset = dataset_named(datasets, name);
    if (is_complex(dataset.element))
        key.refuse(fmt::format("`{}` is complex", name), "Fit a real dataset, such as a spectrum or an observable.");
    return dataset;
}

/// The part of `shape` at the leading indices.
Slab slab_at(const Setting& index, const Shape& shape) {
    if (index.items.size() > shape.size())
        index.refuse(
            fmt::format("the dataset has the shape {}, and the index has too many entries", format_shape(shape)),
            "Shorten it.");
    Slab slab = whole(shape);
    for (std::size_t d = 0; d < index.items.size(); ++d) {
        const auto given = std::get<std::int64_t>(index.items[d].content);
        slab[d] = {static_cast<std::size_t>(given) + (given < 0 ? shape[d] : 0)};
        if (slab[d].first >= shape[d])
            index.refuse(fmt::format("the dataset has the shape {}, and so no entry {} in dimension {}",
                                     format_shape(shape), given, d),
                         "Indices count from 0, or from -1 at the end.");
    }
    return slab;
}

}  // namespace

Comparison::Comparison(const Project& project, const Setting& keys, const std::vector<Dataset>& datasets)
    : index_(keys["index"]),
      target_key_(keys["target"]),
      axis_key_(keys["target_axis"]),
      in_decibels_(keys["residual"].text() == "dB") {
    for (const char* name : {"dataset", "target"}) {
        if (!keys[name].given) keys[name].refuse("this key is missing", "A fit compares a `dataset` with a `target`.");
    }
    for (const char* name : {"against", "range", "resolution"}) {
        if (keys[name].given && !axis_key_.given)
            keys[name].refuse("this requires `target_axis`", "Add `target_axis`, or remove this key.");
    }
    find_dataset(keys, datasets);

    const auto along_axis = [&](const Value& value, const Setting& key) {
        std::optional<std::string> unit = axis_units == "1" ? "" : axis_units;
        return number_in(value, unit, project.parameters, key.place);
    };
    if (keys["resolution"].given)
        resolution_ = along_axis(written_for(project, keys["resolution"]), keys["resolution"]);
    if (resolution_ < 0) keys["resolution"].refuse("this is negative", "Give a width of 0 or more.");
    Numbers range{-HUGE_VAL, HUGE_VAL};
    if (const Value written = written_for(project, keys["range"]); !written.is_absent()) {
        range.clear();
        for (const Value& end : written.as<Value::List>() != nullptr ? *written.as<Value::List>() : Value::List())
            range.push_back(along_axis(end, keys["range"]));
        if (range.size() != 2 || range[0] >= range[1])
            keys["range"].refuse("this is not a valid range", "Give [low, high].");
    }
    for (const auto& [name, part] : {std::pair{"scale", &scale}, {"offset", &offset}}) {
        const Value written = written_for(project, keys[name]);
        std::optional<std::string> any_unit;
        if (written.as<std::string>() != nullptr && lower_case(trimmed(*written.as<std::string>())) == "free") {
            part->reset();
        } else if (!written.is_absent()) {
            *part = number_in(written, any_unit, project.parameters, keys[name].place);
        }
    }
    if (in_decibels_ || scale != 1.0) target_units = in_decibels_ ? "dB" : "1";
    choose_points(keys, range[0], range[1]);
}

void Comparison::find_dataset(const Setting& keys, const std::vector<Dataset>& datasets) {
    const Dataset& found = real_dataset(datasets, keys["dataset"].text(), keys["dataset"]);
    dataset = found.name;
    target_units = found.units.empty() ? "1" : found.units;
    if (axis_key_.given) find_axis(keys, datasets);
    if (!found.open_ended) refuse_other_shape(shape_of(slab_at(index_, found.shape)));
}

void Comparison::find_axis(const Setting& keys, const std::vector<Dataset>& datasets) {
    const Dataset& found = dataset_named(datasets, dataset);
    for (std::size_t d = index_.items.size(); d < found.shape.size(); ++d) {
        if (found.shape[d] != 1) against = d < found.scales.size() ? found.scales[d] : "";
    }
    if (keys["against"].given) against = keys["against"].text();
    if (against.empty())
        keys["against"].refuse(fmt::format("`{}` has no axis of its own", dataset),
                               "Name the dataset that holds its positions.");
    const Dataset& axis = real_dataset(datasets, against, keys["against"]);
    axis_units = axis.units.empty() ? "1" : axis.units;
    if (found.open_ended || axis.open_ended) return;
    const Shape curve = squeezed(shape_of(slab_at(index_, found.shape)));
    const Shape own = squeezed(axis.shape == found.shape ? curve : axis.shape);
    if (curve.size() == 1 && own != curve)
        keys["against"].refuse(fmt::format("`{}` has the shape {}, and the curve has {} points", against,
                                           format_shape(axis.shape), curve[0]),
                               "Name a dataset with one position for each point.");
}

void Comparison::refuse_other_shape(const Shape& shape) const {
    const Shape& measured = target_key_.data()->shape;
    if (axis_key_.given) {
        if (squeezed(shape).size() == 1) return;
        index_.refuse(fmt::format("the selected part of `{}` has the shape {}, but only a curve can be interpolated",
                                  dataset, format_shape(shape)),
                      "Select one curve with `index`.");
    }
    if (squeezed(shape) == squeezed(measured)) return;
    target_key_.refuse(fmt::format("the target has the shape {}, and `{}` has {}", format_shape(measured), dataset,
                                   format_shape(std::span(shape).subspan(index_.items.size()))),
                       "Pick a part with `index` or the target's `column`, or give `target_axis`.");
}

void Comparison::choose_points(const Setting& keys, double low, double high) {
    const Shape& shape = target_key_.data()->shape;
    const auto measured = target_key_.reals();
    if (axis_key_.given && squeezed(shape).size() > 1)
        target_key_.refuse(fmt::format("the target has the shape {}, and is not a curve", format_shape(shape)),
                           "Pick one `column`.");
    for (const Setting* other : {&keys["target_axis"], &keys["sigma"]}) {
        if (other->is_data() && squeezed(other->data()->shape) != squeezed(shape))
            other->refuse(fmt::format("this has the shape {}, and the target has {}",
                                      format_shape(other->data()->shape), format_shape(shape)),
                          "Give one number for each value of the target.");
    }
    Numbers where(measured.size());
    std::iota(where.begin(), where.end(), 0.0);
    if (axis_key_.given)
        std::ranges::transform(axis_key_.reals(), where.begin(),
                               [factor = factor_to(axis_units, axis_key_)](double place) { return factor * place; });
    std::vector<std::size_t> used;
    for (std::size_t j = 0; j < measured.size(); ++j) {
        if (std::isfinite(measured[j]) && where[j] >= low && where[j] <= high) used.push_back(j);
    }
    if (used.empty())
        (keys["range"].given ? keys["range"] : target_key_)
            .refuse("this leaves no value of the target", "Check the numbers, and their `units`.");
    std::ranges::stable_sort(used, {}, [&](std::size_t j) { return where[j]; });
    for (const std::size_t j : used) {
        positions.push_back(where[j]);
        target.push_back(measured[j]);
        if (!keys["sigma"].given) continue;
        sigma.push_back(keys["sigma"].is_data() ? keys["sigma"].reals()[j] : keys["sigma"].number());
        if (!std::isfinite(sigma.back()) || sigma.back() <= 0)
            keys["sigma"].refuse(fmt::format("value number {} is {}", j + 1, sigma.back()),
                                 "Every uncertainty must be positive and finite.");
    }
    // Where the model is 0 or its spline goes negative, clamp it to 60 dB below the smallest measured value.
    if (in_decibels_) floor_ = 1e-6 * size_of_offset();
}

std::vector<std::string> Comparison::needs() const {
    return against.empty() ? std::vector{dataset} : std::vector{dataset, against};
}

Array Comparison::indexed(const Array& array) const {
    return sliced(array, slab_at(index_, array.shape));
}

Numbers Comparison::model_positions(const Array& array) const {
    return to_doubles(squeezed(array.shape).size() > 1 ? indexed(array) : array);
}

void Comparison::refuse_positions_outside(const Array& array) const {
    const Numbers own = model_positions(array);
    const SampledCurve reach(own, own);
    const double slack = 1e-6 * (reach.last() - reach.first()) / static_cast<double>(own.size());
    if (positions.front() >= reach.first() - slack && positions.back() <= reach.last() + slack) return;
    const auto shown = [&](double value) { return format_quantity(value, axis_units); };
    axis_key_.refuse(
        fmt::format("the target spans {} to {}, outside `{}`, which spans {} to {}", shown(positions.front()),
                    shown(positions.back()), against, shown(reach.first()), shown(reach.last())),
        "Give the file's `units`, restrict the target with `range`, or widen the model's grid.");
}

Numbers Comparison::curve(const std::map<std::string, Array>& arrays) const {
    const Array part = indexed(arrays.at(dataset));
    refuse_other_shape(part.shape);
    const Numbers values = to_doubles(part);
    Numbers seen;
    if (against.empty()) {
        for (const double index : positions) seen.push_back(values[static_cast<std::size_t>(index)]);
        return seen;
    }
    const Numbers own = model_positions(arrays.at(against));
    if (own.size() != values.size())
        axis_key_.refuse(
            fmt::format("`{}` has {} positions, and the curve has {} points", against, own.size(), values.size()),
            "Name another dataset in `against`.");
    refuse_positions_outside(arrays.at(against));
    const SampledCurve model(own, values);
    for (const double position : positions)
        seen.push_back(model.at(std::clamp(position, model.first(), model.last()), resolution_));
    return seen;
}

double Comparison::linear(double measured) const {
    return in_decibels_ ? std::pow(10, measured / 10) : measured;
}

double Comparison::size_of_offset() const {
    const auto [least, most] = std::ranges::minmax(target);
    const double size = in_decibels_ ? linear(least) : std::max(-least, most);
    return size > 0 ? size : 1;
}

Numbers Comparison::as_measured(Numbers curve, const Gain& gain) const {
    for (double& value : curve) {
        value = gain.scale * value + gain.offset;
        if (in_decibels_) value = 10 * std::log10(std::max(value, floor_));
    }
    return curve;
}

Numbers Comparison::residuals(const Numbers& curve, const Gain& gain) const {
    Numbers differences = as_measured(curve, gain);
    for (std::size_t j = 0; j < differences.size(); ++j) {
        differences[j] = (differences[j] - target[j]) / (sigma.empty() ? 1 : sigma[j]);
        if (!std::isfinite(differences[j] * differences[j])) return {};
    }
    return differences;
}

// If the curve does not overlap the target, a regression gives a scale near or below 0, and the fit loses its gradient.
// So the initial gain matches the ranges of the two instead.
Gain Comparison::best_gain(const Numbers& curve) const {
    const auto [least, most] = std::ranges::minmax(curve);
    const double low = linear(std::ranges::min(target)), high = linear(std::ranges::max(target));
    Gain gain{scale.value_or(1), offset.value_or(0)};
    if (!scale) {
        const double model = offset ? std::max(-least, most) : most - least;
        const double measured = offset ? std::max(*offset - low, high - *offset) : high - low;
        if (model > 0 && measured > 0) gain.scale = measured / model;
    }
    if (!offset) gain.offset = low - std::min(gain.scale * least, gain.scale * most);
    return gain;
}

}  // namespace orrery

#include "app/views/layer_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "app/views/layer_datasets.hpp"
#include "compute/base/text.hpp"
#include "compute/cpu/elementwise.hpp"
#include "models/data/dates.hpp"
#include "models/settings/units.hpp"

namespace orrery {
namespace {

using Part = Layer::Part;

/// An axis is its own scale.
std::string identity_of(const Dataset& dataset, std::size_t dimension) {
    return dataset.shape.size() == 1 && dataset.scales[0].empty() ? dataset.name : dataset.scales[dimension];
}

/// Broadcasts `values` to `shape`. `places` gives the position in `shape` of each of its dimensions.
std::vector<double> broadcast(std::vector<double> values, const std::vector<std::size_t>& places, const Shape& shape) {
    if (places.size() == shape.size()) return values;
    std::vector<std::size_t> strides(shape.size());
    for (std::size_t d = places.size(), stride = 1; d-- > 0; stride *= shape[places[d]]) strides[places[d]] = stride;
    std::vector<double> all(count_of(shape));
    for (std::size_t j = 0; j < all.size(); ++j) {
        std::size_t from = 0;
        for (std::size_t d = shape.size(), rest = j; d-- > 0; rest /= shape[d]) from += rest % shape[d] * strides[d];
        all[j] = values[from];
    }
    return all;
}

std::vector<Real> outputs_for(Part part, const Complex& value) {
    switch (part) {
    case Part::imag: return {value.im};
    case Part::abs: return {abs(value)};
    case Part::abs2: return {abs2(value)};
    case Part::phase: return {atan2(value.im, value.re), abs2(value)};
    default: return {value.re};
    }
}

}  // namespace

bool lies_over_points(const Result& result, const Dataset& dataset) {
    return result.study() && identity_of(dataset, 0).starts_with("study_");
}

std::size_t Position::of(const Selector& selector) const {
    const std::size_t last = selector.summary.empty() ? selector.count - 1 : selector.count;
    const auto found = selected.find(selector.name);
    if (found == selected.end()) return selector.summary.empty() ? selector.start : last;
    return std::min(found->second, last);
}

LayerSource::LayerSource(const Result& result, const Layer& layer, const Position& position, std::size_t axes)
    : extended_(with_datasets_for(result, layer)),
      result_(*extended_),
      position_(position),
      index_(layer.index),
      is_plain_(result_.find(layer.data) != nullptr) {
    std::vector<const Dataset*> used = parse(layer.data).datasets;
    if (used.empty() && !layer.x.empty()) used = parse(layer.x).datasets;  // A constant.
    if (used.empty())
        throw InputError(fmt::format("`{}` names no dataset", abridged(layer.data)),
                         "The datasets are: " + joined(result.names()) + ".");
    lead_ = *std::ranges::max_element(used, {}, [](const Dataset* dataset) { return dataset->shape.size(); });
    for (const std::string* formula : {&layer.x, &layer.error, &layer.colour_by}) {
        if (!formula->empty()) std::ranges::copy(parse(*formula).datasets, std::back_inserter(used));
    }
    complete_index(axes);

    // A run commits its datasets one by one, so only the entries that all of them have can be drawn.
    Shape extents = result_.shape(lead_->name);
    for (const Dataset* dataset : used) {
        const std::size_t place = places_of(*dataset)[0];
        extents[place] = std::min(extents[place], result_.shape(dataset->name)[0]);
    }
    for (std::size_t d = 0; d < extents.size(); ++d) {
        if (!scale_of(d).empty()) extents[d] = std::min(extents[d], result_.shape(scale_of(d))[0]);
        slab_.push_back(resolve(d, extents[d]));
        if (index_[d] == along) free_.insert(free_.begin(), d);
    }
}

LayerSource::Parsed LayerSource::parse(const std::string& formula) const {
    Parsed parsed;
    const auto leaves_for = [&](const Dataset& dataset) {
        const int slot = 2 * static_cast<int>(parsed.datasets.size());
        parsed.datasets.push_back(&dataset);
        const Real real = leaf(Op::input, slot);
        return orrery::is_complex(dataset.element) ? Typed(Complex(real, leaf(Op::input, slot + 1))) : Typed(real);
    };
    if (const Dataset* dataset = result_.find(formula)) {
        parsed.value = leaves_for(*dataset);
        return parsed;
    }
    const Formula syntax(formula);
    Scope scope = result_.catalogue().parameters;
    const std::vector<std::string> names = syntax.names();
    const auto is_over_points = [&](const std::string& name) {
        return result_.find(name) != nullptr && lies_over_points(result_, result_.dataset(name));
    };
    // In a plot across a sweep, a parameter or an axis takes each point's own values, not those of the selected point.
    const bool is_across = lead_ != nullptr ? is_over_points(lead_->name) : std::ranges::any_of(names, is_over_points);
    for (const std::string& name : names) {
        const Dataset *own = result_.find(name), *of_points = result_.find("all_" + name);
        const bool follows_points = is_across && is_over_points("all_" + name) &&
                                    (own == nullptr ? scope.contains(name)
                                                    : of_points->scales.back() == "all_" + name ||
                                                          of_points->scales.back() == "common_" + name);
        if (follows_points || own != nullptr || !scope.contains(name))
            scope.insert_or_assign(name, leaves_for(follows_points ? *of_points : result_.dataset(name)));
    }
    parsed.value = syntax.lower(scope);
    return parsed;
}

std::vector<std::size_t> LayerSource::places_of(const Dataset& dataset) const {
    std::vector<std::size_t> places(dataset.shape.size());
    std::size_t place = lead_->shape.size();
    for (std::size_t d = places.size(); d-- > 0;) {
        const auto matches = [&](std::size_t k) {
            const std::string own = identity_of(dataset, d), other = identity_of(*lead_, k);
            const bool alike = dataset.shape.size() == lead_->shape.size() || own == other ||
                               (result_.has_frames(dataset) && result_.has_frames(*lead_) && d == 0 && k == 0);
            return alike && dataset.shape[d] == lead_->shape[k];
        };
        while (place > 0 && !matches(place - 1)) --place;
        if (place == 0) {
            throw InputError(fmt::format("`{}` {} does not fit `{}` {}", dataset.name, format_shape(dataset.shape),
                                         lead_->name, format_shape(lead_->shape)),
                             "Combine datasets that have the same shape, or share their axes.");
        }
        places[d] = --place;
    }
    return places;
}

std::string LayerSource::scale_of(std::size_t dimension) const {
    if (dimension == 0 && result_.has_frames(*lead_)) return result_.presentation().frame_time;
    const Dataset* scale = result_.find(lead_->scales[dimension]);
    return scale != nullptr && scale->shape.size() == 1 ? scale->name : "";
}

// Completes the index. Open dimensions are plotted, or else sliced: frames at the timeline, axes at their middle.
void LayerSource::complete_index(std::size_t axes) {
    const std::size_t rank = lead_->shape.size(), given = index_.size();
    const auto misfit = [&](const std::string& cause) {
        return InputError(
            fmt::format("`{}` has the shape {}: {}", lead_->name, format_shape(result_.shape(lead_->name)), cause),
            "Change the layer's `index` or `type`.");
    };
    if (given > rank) throw misfit("the index has too many entries");
    index_.resize(rank, along);
    const bool frames_are_open = given == 0 && rank > 1 && result_.has_frames(*lead_);
    if (axes == 0 && frames_are_open) index_[0] = at_frame;

    std::vector<std::size_t> open(rank - given);
    std::iota(open.begin(), open.end(), given);
    std::ranges::stable_sort(open, {}, [&](std::size_t d) {
        const bool is_axis = !lead_->scales[d].empty();
        return is_axis ? std::pair{1, d} : std::pair{0, lead_->shape[d] == 0 ? live_frame : lead_->shape[d]};
    });
    const auto drawn = [&] { return static_cast<std::size_t>(std::ranges::count(index_, along)); };
    for (const std::size_t d : open) {
        if (axes == 0 || drawn() <= axes) break;
        index_[d] =
            d == 0 && frames_are_open ? at_frame : std::to_string(lead_->scales[d].empty() ? 0 : lead_->shape[d] / 2);
    }
    if (axes == 0 ? drawn() == 0 : drawn() != axes)
        throw misfit(fmt::format("this layer is drawn along {} of its dimensions, not {}",
                                 std::max<std::size_t>(axes, 1), drawn()));
}

Slice LayerSource::resolve(std::size_t dimension, std::size_t extent) const {
    const std::string& entry = index_[dimension];
    if (entry == along) return {0, extent};
    if (entry == at_frame && (dimension > 0 || !result_.has_frames(*lead_)))
        throw InputError(fmt::format("dimension {} of `{}` is not the frame dimension", dimension, lead_->name),
                         "Change the layer's `index`.");
    if (extent == 0 && (entry != at_frame || !result_.picture(lead_->name))) throw NoDataYet(lead_->name);
    if (entry == at_frame) return {position_.frame < extent ? position_.frame : live_frame};

    if (entry.starts_with('@') && !scale_of(dimension).empty()) {
        const double wanted = parse_quantity(entry.substr(1), result_.catalogue().parameters).value;
        const auto points = to_doubles(result_.read(scale_of(dimension), {{0, extent}}));
        return {static_cast<std::size_t>(
            std::ranges::min_element(points, {}, [&](double point) { return std::abs(point - wanted); }) -
            points.begin())};
    }

    std::vector<std::string> words{along, at_frame};
    std::optional<std::int64_t> index;
    for (const Selector& selector : result_.presentation().selectors) {
        words.push_back(selector.name);
        // Data without a summary show their first entry instead.
        if (selector.name == entry)
            index = static_cast<std::int64_t>(extent == selector.count ? position_.of(selector) % extent
                                                                       : position_.of(selector));
    }
    if (!index && std::from_chars(entry.data(), entry.data() + entry.size(), index.emplace()).ptr !=
                      entry.data() + std::max<std::size_t>(entry.size(), 1)) {
        throw InputError(fmt::format("`{}` is not a valid index entry", abridged(entry)),
                         suggestion(entry, words) + "Use a number or one of: " + joined(words) + ".");
    }
    const std::size_t from_start = static_cast<std::size_t>(*index) + (*index < 0 ? extent : 0);
    if (from_start < extent) return {from_start};
    throw InputError(
        fmt::format("dimension {} of `{}` has {} entries, so none at {}", dimension, lead_->name, extent, *index),
        "Change the layer's `index`, or the selector.");
}

Slab LayerSource::all() const {
    Slab window;
    for (const std::size_t d : free_) window.push_back(slab_[d]);
    return window;
}

std::string LayerSource::label_scale(std::size_t axis) const {
    const auto& scales = result_.catalogue().label_scales;
    const auto found = scales.find({lead_->name, free_[axis]});
    return found != scales.end() ? found->second : "";
}

std::vector<std::string> LayerSource::column_names() const {
    const auto found = result_.presentation().columns.find(lead_->name);
    const bool named =
        found != result_.presentation().columns.end() && index_.back() == along && found->second.size() == extent(0);
    return named ? found->second : std::vector<std::string>();
}

std::string LayerSource::column_units(std::size_t column, const std::string& otherwise) const {
    return is_plain_ && index_.back() == along && column < lead_->headings.size() ? lead_->headings[column].units
                                                                                  : otherwise;
}

Series LayerSource::coordinates(std::size_t axis, const Slice& part) const {
    const std::string scale = scale_of(free_[axis]);
    if (!scale.empty())
        return {scale, result_.symbol(scale), result_.dataset(scale).units, to_doubles(result_.read(scale, {part}))};
    // If an axis differs between the points of a sweep, its scale holds all versions, and is usable when one point is
    // drawn.
    if (const Dataset* of_points = result_.find(scale_name(axis));
        of_points != nullptr && free_.back() + 1 >= of_points->shape.size()) {
        Slab line(free_.size());
        line[axis] = part;
        return read(of_points->name, Part::automatic, line);
    }
    Series indices{.symbol = lead_->shape.size() == 1 ? "index" : fmt::format("index {}", free_[axis]), .units = "1"};
    indices.values.resize(part.count);
    for (std::size_t j = 0; j < part.count; ++j) indices.values[j] = static_cast<double>(part.at(j));
    return indices;
}

std::string LayerSource::units_of(const std::string& formula, const Parsed& parsed) const {
    if (const Dataset* dataset = result_.find(formula)) return dataset->units;
    // A number in a view's formula often converts a unit, as in `1e9*wavelength`, so only a sum keeps one.
    const auto differs = [&](const Dataset* dataset) { return dataset->units != parsed.datasets[0]->units; };
    const bool is_sum = formula.find_first_of("*/^(<>=") == std::string::npos;
    return is_sum && !parsed.datasets.empty() && std::ranges::none_of(parsed.datasets, differs) &&
                   !is_dated(parsed.datasets[0]->units)
               ? parsed.datasets[0]->units
               : "1";
}

Series LayerSource::read(const std::string& formula, Part part, const Slab& window) const {
    const Parsed parsed = parse(formula);
    Slab slab = slab_;
    for (std::size_t axis = 0; axis < window.size(); ++axis) slab[free_[axis]] = window[axis];
    Shape shape = shape_of(slab);
    std::vector<std::vector<double>> planes;
    Words words;
    for (const Dataset* dataset : parsed.datasets) {
        const auto places = places_of(*dataset);
        Slab own;
        for (const std::size_t place : places) own.push_back(slab[place]);
        const Array array = result_.read(dataset->name, own);
        if (array.shape != shape_of(own) && parsed.datasets.size() > 1)
            throw InputError(fmt::format("`{}` varies in length", dataset->name), "Draw it on its own.");
        if (dataset == lead_) {
            shape = array.shape;
            words = result_.words(dataset->name, own, array);
        }
        planes.push_back(broadcast(to_doubles(array), places, shape));
        planes.push_back(orrery::is_complex(array.element) ? broadcast(to_doubles(array, true), places, shape)
                                                           : std::vector<double>());
    }

    if (part == Part::automatic && parsed.value.complex) part = Part::abs;
    const bool is_dataset = result_.find(formula) != nullptr;
    constexpr std::array forms{"{}", "Re {}", "Im {}", "|{}|", "|{}|²", "arg {}"};
    Series series{.name = formula,
                  .symbol = fmt::format(fmt::runtime(forms[static_cast<std::size_t>(part)]), result_.symbol(formula)),
                  .units = part < Part::abs2 ? units_of(formula, parsed) : "1",
                  .is_phase = part == Part::phase,
                  .words = words};
    if (is_dataset && part <= Part::real && index_.back() != along && !parsed.datasets[0]->headings.empty()) {
        const Heading& heading = parsed.datasets[0]->headings.at(slab.back().first);
        series.symbol = heading.name;
        series.units = heading.units;
    }
    auto outputs = is_dataset && part <= Part::real
                       ? std::move(planes)
                       : cpu::evaluate_elementwise(outputs_for(part, parsed.value.value), planes, count_of(shape));
    series.values = std::move(outputs[0]);
    if (series.is_phase) series.weights = std::move(outputs[1]);
    return series;
}

std::vector<Remark> LayerSource::remarks() const {
    std::vector<Remark> found;
    const auto& selectors = result_.presentation().selectors;
    for (std::size_t d = 0; d < index_.size(); ++d) {
        const std::size_t at = slab_[d].first;
        const std::string scale = scale_of(d);
        const auto selector = std::ranges::find(selectors, index_[d], &Selector::name);
        if (selector != selectors.end() && selector->count > 1 && scale.empty()) {
            const std::string label = result_.label_of(*selector, at);
            found.push_back({at == selector->count
                                 ? selector->summary
                                 : fmt::format("{} {}{}{}", selector->name, at + selector->counts_from,
                                               label.empty() ? "" : ": ", label)});
        } else if (index_[d] != along && !scale.empty() && at != live_frame) {
            found.push_back(
                {result_.symbol(scale), result_.dataset(scale).units, result_.read(scale, {{at}})[0].real()});
        }
    }
    return found;
}

}  // namespace orrery

#include "app/study/sweep/sweep_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/study/sweep/padding.hpp"
#include "compute/base/copy.hpp"
#include "models/data/text_dataset.hpp"
#include "models/views/presentation.hpp"

namespace orrery {
namespace {

constexpr std::size_t backend_bytes = 8, message_bytes = 320;

bool is_bookkeeping(const std::string& name) {
    return name == study_done || name == study_backend || name == study_message || name == study_shapes ||
           name == study_point || name.starts_with("study_axis_");
}

bool have_same_headings(const Dataset& a, const Dataset& b) {
    return std::ranges::equal(a.headings, b.headings, [](const Heading& x, const Heading& y) {
        return x.name == y.name && x.units == y.units;
    });
}

Array integers(const std::vector<std::int64_t>& values) {
    Array array(ElementType::int64, {values.size()});
    bulk_copy(std::as_bytes(std::span(values)), array.bytes.begin());
    return array;
}

}  // namespace

std::string study_axis(std::size_t number) {
    return fmt::format("study_axis_{}", number);
}

bool is_sweep(const std::vector<Dataset>& datasets) {
    return has_dataset(datasets, study_message) && holds_text(dataset_named(datasets, study_message));
}

std::string failure_of_points(std::size_t failed, std::size_t all) {
    return fmt::format("{} of {} points failed; `{}` says why", failed, all, study_message);
}

std::vector<std::size_t> indices_of(std::size_t flat, const Shape& shape) {
    std::vector<std::size_t> indices(shape.size());
    for (std::size_t d = shape.size(); d-- > 0; flat /= shape[d]) indices[d] = flat % shape[d];
    return indices;
}

SweepLayout::SweepLayout(std::vector<Dataset> axes, bool together, std::optional<std::size_t> shard_points)
    : axes_(std::move(axes)), is_shard_(shard_points) {
    for (const Dataset& axis : std::span(axes_).first(together ? 1 : axes_.size())) {
        points_.push_back(axis.shape[0]);
        scales_.push_back(axis.name);
    }
    if (shard_points) {
        points_ = {*shard_points};
        scales_ = {study_point};
    }
    make_stored();
}

SweepLayout::SweepLayout(const std::vector<Dataset>& stored)
    : points_(dataset_named(stored, study_done).shape),
      scales_(dataset_named(stored, study_done).scales),
      is_shard_(has_dataset(stored, study_point)) {
    while (has_dataset(stored, study_axis(axes_.size())))
        axes_.push_back(dataset_named(stored, study_axis(axes_.size())));
    const auto leading = static_cast<std::ptrdiff_t>(points_.size());
    for (Dataset dataset : stored) {
        if (is_bookkeeping(dataset.name)) continue;
        if (std::ranges::mismatch(points_, dataset.shape).in1 != points_.end() || axes_.size() < points_.size())
            throw InputError(fmt::format("`{}` does not fit the points of the sweep", dataset.name),
                             "Run the project again.");
        dataset.scales.resize(dataset.shape.size());
        dataset.shape.erase(dataset.shape.begin(), dataset.shape.begin() + leading);
        dataset.scales.erase(dataset.scales.begin(), dataset.scales.begin() + leading);
        dataset.mask.clear();
        dataset.scalar = dataset.shape.empty();
        if (dataset.scalar) dataset.shape = {1};
        dataset.scales.resize(dataset.shape.size());
        own_.push_back(std::move(dataset));
    }
    make_stored();
}

void SweepLayout::make_stored() {
    std::ranges::sort(own_, {}, &Dataset::name);
    stored_ = axes_;
    if (is_shard_) stored_.push_back({.name = study_point, .element = ElementType::int64, .shape = points_});
    stored_.push_back({.name = study_done, .element = ElementType::int64, .shape = points_, .scales = scales_});
    for (Dataset text :
         {text_dataset(study_backend, points_, backend_bytes), text_dataset(study_message, points_, message_bytes)}) {
        text.scales = scales_;
        stored_.push_back(std::move(text));
    }
    std::vector<Heading> extents;
    for (const Dataset& dataset : own_) {
        for (std::size_t d = 0; d < dataset.shape.size(); ++d)
            extents.push_back({fmt::format("{}.{}", dataset.name, d), "1"});
    }
    std::vector<Dataset> per_point = own_;
    per_point.push_back(
        {.name = study_shapes, .element = ElementType::int64, .shape = {extents.size()}, .headings = extents});
    for (Dataset& dataset : per_point) {
        if (dataset.scalar) dataset.shape.clear();
        dataset.scales.resize(dataset.shape.size());
        dataset.shape.insert(dataset.shape.begin(), points_.begin(), points_.end());
        dataset.scales.insert(dataset.scales.begin(), scales_.begin(), scales_.end());
        dataset.scalar = false;
        dataset.mask = study_done;
        stored_.push_back(std::move(dataset));
    }
}

bool SweepLayout::holds(const std::vector<Dataset>& found) const {
    return std::ranges::all_of(found, [&](const Dataset& dataset) {
        const auto known = std::ranges::find(own_, dataset.name, &Dataset::name);
        return known != own_.end() && known->scalar == dataset.scalar &&
               std::ranges::equal(known->shape, dataset.shape, std::greater_equal()) &&
               common_element(known->element, dataset.element) == known->element &&
               (known->headings.empty() || have_same_headings(*known, dataset));
    });
}

void SweepLayout::widen(const std::vector<Dataset>& found, double growth) {
    for (const Dataset& dataset : found) {
        if (is_bookkeeping(dataset.name))
            throw InputError(fmt::format("the name `{}` is reserved in a sweep", dataset.name), "Rename that result.");
        const auto known = std::ranges::find(own_, dataset.name, &Dataset::name);
        if (known == own_.end()) {
            own_.emplace_back(dataset).open_ended = false;
            continue;
        }
        if (known->shape.size() != dataset.shape.size() || known->scalar != dataset.scalar)
            throw InputError(fmt::format("`{}` has a different number of dimensions at different points", dataset.name),
                             "Name the other datasets in `collect`.");
        known->element = common_element(known->element, dataset.element);
        for (std::size_t d = 0; d < dataset.shape.size(); ++d) {
            if (dataset.shape[d] > known->shape[d])
                known->shape[d] = static_cast<std::size_t>(growth * static_cast<double>(dataset.shape[d]));
        }
        if (!have_same_headings(*known, dataset)) known->headings.clear();
    }
    make_stored();
}

SweepLayout SweepLayout::trimmed(const ReadEntry& read) const {
    SweepLayout least = *this;
    least.own_.clear();
    Bytes last;
    for (std::size_t point = 0; point < count_of(points_); ++point) {
        if (!is_done(point, read)) continue;
        const Array shapes = read_entry(study_shapes, point, read);
        if (shapes.bytes != std::exchange(last, shapes.bytes)) least.widen(datasets_by(shapes));
    }
    return least.own_.empty() ? *this : least;
}

std::vector<Dataset> SweepLayout::datasets_by(const Array& shapes) const {
    std::vector<Dataset> present;
    std::size_t column = 0;
    for (Dataset dataset : own_) {
        bool is_there = true;
        for (std::size_t& extent : dataset.shape) {
            const double own = column < shapes.size() ? shapes[column++].real() : -1;
            is_there = is_there && own >= 0;
            extent = std::min(extent, static_cast<std::size_t>(std::max(own, 0.0)));
        }
        if (!dataset.headings.empty()) dataset.headings.resize(dataset.shape.back());
        if (is_there) present.push_back(std::move(dataset));
    }
    return present;
}

Array SweepLayout::read_entry(const std::string& name, std::size_t point, const ReadEntry& read) const {
    const Dataset& dataset = dataset_named(stored_, name);
    Shape shape(dataset.shape.begin() + static_cast<std::ptrdiff_t>(points_.size()), dataset.shape.end());
    Array entry(dataset.element, shape.empty() ? Shape{1} : shape);
    if (entry.size() > 0) read(dataset, point, entry.bytes);
    return entry;
}

bool SweepLayout::is_done(std::size_t point, const ReadEntry& read) const {
    return read_entry(study_done, point, read)[0].real() != 0;
}

std::optional<SweepPoint> SweepLayout::read_point(std::size_t point, const ReadEntry& read) const {
    SweepPoint contents{is_done(point, read), text_in(read_entry(study_backend, point, read)),
                        text_in(read_entry(study_message, point, read))};
    if (!contents.is_done) return contents.message.empty() ? std::nullopt : std::optional(contents);
    for (const Dataset& dataset : datasets_by(read_entry(study_shapes, point, read))) {
        Array entry = read_entry(dataset.name, point, read);
        contents.arrays[dataset.name] =
            entry.shape == dataset.shape ? std::move(entry) : sliced(entry, whole(dataset.shape));
    }
    return contents;
}

void SweepLayout::write_point(std::size_t point, const SweepPoint& contents, const Write& write) const {
    const auto put = [&](const std::string& name, const Array& entry) {
        if (entry.size() > 0) write(name, point * entry.size(), entry.bytes);
    };
    std::vector<std::int64_t> extents;
    for (const Dataset& dataset : own_) {
        const auto found = contents.arrays.find(dataset.name);
        if (found == contents.arrays.end()) {
            put(dataset.name, padding(dataset));
            extents.insert(extents.end(), dataset.shape.size(), -1);
            continue;
        }
        const Array& array = found->second;
        if (array.shape == dataset.shape && array.element == dataset.element) {
            put(dataset.name, array);
        } else {
            put(dataset.name, padded(array, padding(dataset)));
        }
        for (const std::size_t extent : array.shape) extents.push_back(static_cast<std::int64_t>(extent));
    }
    put(study_shapes, integers(extents));
    put(study_backend, text_entry(dataset_named(stored_, study_backend), contents.backend));
    put(study_message, text_entry(dataset_named(stored_, study_message), contents.message));
    put(study_done, integers({contents.is_done ? 1 : 0}));
}

}  // namespace orrery

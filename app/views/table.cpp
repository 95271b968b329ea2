#include "app/views/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compute/system/machine.hpp"
#include "models/data/dates.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_columns = 64, max_cached = std::size_t{1} << 22U;

}  // namespace

std::string Table::Column::label(double cell) const {
    return cell >= 0 && cell < static_cast<double>(labels->size()) ? (*labels)[static_cast<std::size_t>(cell)] : "";
}

Table::Table(std::shared_ptr<const Result> result, Layer layer, const Position& position)
    : result_(std::move(result)),
      layer_(std::move(layer)),
      source_(*result_, layer_, position, 0),
      parts_{layer_.part} {
    if (layer_.part == Layer::Part::automatic && source_.is_complex(layer_.data))
        parts_ = {Layer::Part::real, Layer::Part::imag};
    if (source_.axis_count() > 1 && !source_.has_scale(0) && source_.extent(0) <= max_columns) {
        first_row_axis_ = 1;
        width_ = source_.extent(0);
    }
    coordinates_.resize(source_.axis_count());
    const auto names = source_.column_names(),
               across = first_row_axis_ == 1 ? names_across() : std::vector<std::string>();
    for (std::size_t axis = source_.axis_count(); axis-- > first_row_axis_;) {
        const std::size_t extent = source_.extent(axis);
        rows_ *= extent;
        const std::string labels = source_.label_scale(axis);
        if (!source_.has_scale(axis) && labels.empty() &&
            (extent == 1 || (!names.empty() && source_.axis_count() == 2)))
            continue;
        Series points = source_.coordinates(axis, {0, extent <= max_cached ? extent : 0});
        shown_axes_.push_back(axis);
        if (!labels.empty()) points.name = labels;
        columns_.push_back({points.name.empty() ? points.symbol : points.name, points.units});
        coordinates_[axis] = std::move(points.values);
    }
    const Dataset* dataset = result_->find(layer_.data);
    for (std::size_t k = 0; k < width_; ++k) {
        const std::string name =
            !across.empty() ? across[k] : (width_ > 1 ? fmt::format("{}[{}]", layer_.data, k) : layer_.data);
        for (const Layer::Part part : parts_) {
            const char* suffix = parts_.size() == 1 ? "" : (part == Layer::Part::real ? "_real" : "_imag");
            columns_.push_back({name + suffix, dataset != nullptr && part < Layer::Part::abs2
                                                   ? source_.column_units(k, dataset->units)
                                                   : "1"});
        }
    }
    const bool length_varies = dataset != nullptr && !dataset->open_ended && source_.axis_count() == 2 &&
                               first_row_axis_ == 1 && width_ > 0 && dataset->shape[dataset->shape.size() - 2] == 0 &&
                               shown_axes_.empty();
    if (length_varies || (rows_ > 0 && rows_ <= max_cached / std::max<std::size_t>(width_, 1)))
        kept_ = read_parts(source_.all());
    if (length_varies) rows_ = kept_[0].size() / width_;
    find_labels_and_dates();
}

std::vector<std::string> Table::names_across() const {
    if (source_.label_scale(0).empty()) return source_.column_names();
    std::vector<std::string> labels = result_->labels(source_.label_scale(0));
    labels.resize(width_);
    return labels;
}

void Table::find_labels_and_dates() {
    // If labels head the columns, a heading may match a label dataset's name by accident.
    const bool has_own_headings = first_row_axis_ == 0 || source_.label_scale(0).empty();
    for (std::size_t k = 0; k < columns_.size(); ++k) {
        Column& column = columns_[k];
        const bool holds_indices =
            k < shown_axes_.size() || (has_own_headings && !has_dataset(result_->catalogue().datasets, layer_.data));
        if (holds_indices && result_->has_labels(column.name))
            column.labels = std::make_shared<const std::vector<std::string>>(result_->labels(column.name));
        if (!is_dated(column.units)) continue;
        const std::vector<double> cells = read(0, std::min<std::size_t>(rows_, 1024));
        for (std::size_t j = k; j < cells.size(); j += columns_.size())
            column.decimals = std::max(column.decimals, date_decimals({&cells[j], 1}));
    }
}

std::vector<std::vector<double>> Table::read_parts(const Slab& window) const {
    std::vector<std::vector<double>> parts;
    for (const Layer::Part part : parts_) parts.push_back(source_.read(layer_.data, part, window).values);
    return parts;
}

std::vector<double> Table::read(std::size_t first, std::size_t count) const {
    std::vector<double> cells;
    cells.reserve(count * columns_.size());
    const auto extent = [&](std::size_t axis) { return source_.extent(axis) > 0 ? source_.extent(axis) : rows_; };
    for (std::size_t row = first; row < first + count;) {
        // A run of rows along the innermost axis.
        Slab window = source_.all();
        for (std::size_t axis = first_row_axis_, rest = row; axis < window.size(); rest /= extent(axis++))
            window[axis] = {rest % extent(axis)};
        Slice& run = window[first_row_axis_];
        run.count = std::min(first + count - row, extent(first_row_axis_) - run.first);
        const auto fresh = kept_.empty() ? read_parts(window) : std::vector<std::vector<double>>();
        std::vector<std::vector<double>> points(window.size());
        for (const std::size_t axis : shown_axes_) {
            const auto all = std::span(coordinates_[axis]).subspan(coordinates_[axis].empty() ? 0 : window[axis].first);
            points[axis] = all.empty() ? source_.coordinates(axis, window[axis]).values
                                       : std::vector(all.data(), all.data() + window[axis].count);
        }
        for (std::size_t j = 0; j < run.count; ++j, ++row) {
            for (const std::size_t axis : shown_axes_) cells.push_back(points[axis][axis == first_row_axis_ ? j : 0]);
            for (std::size_t k = 0; k < width_; ++k) {
                for (std::size_t part = 0; part < parts_.size(); ++part)
                    cells.push_back(kept_.empty() ? fresh[part][j * width_ + k] : kept_[part][row * width_ + k]);
            }
        }
    }
    return cells;
}

std::vector<std::size_t> Table::sorted_by(std::size_t column, bool falling) const {
    if (rows_ > memory_limit_bytes() / 64)
        throw InputError("the table is too large to sort in this machine's memory",
                         "Select a smaller part with `index`.");
    constexpr std::size_t rows_at_once = 1U << 16U;
    std::vector<double> keys;
    keys.reserve(rows_);
    for (std::size_t first = 0; first < rows_; first += rows_at_once) {
        const auto cells = read(first, std::min(rows_at_once, rows_ - first));
        for (std::size_t j = column; j < cells.size(); j += columns_.size())
            keys.push_back(falling ? -cells[j] : cells[j]);
    }
    std::vector<std::size_t> order(rows_);
    std::iota(order.begin(), order.end(), 0);
    if (const Column& own = columns_[column]; own.labels) {
        const auto label = [&](std::size_t row) { return own.label(falling ? -keys[row] : keys[row]); };
        std::ranges::stable_sort(
            order, [&](std::size_t a, std::size_t b) { return falling ? label(b) < label(a) : label(a) < label(b); });
        return order;
    }
    std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) {
        return keys[a] < keys[b] || (std::isnan(keys[b]) && !std::isnan(keys[a]));
    });
    return order;
}

}  // namespace orrery

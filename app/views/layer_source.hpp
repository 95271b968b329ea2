#pragma once

#include "app/views/result.hpp"

namespace orrery {

/// The current frame and selector values.
struct Position {
    std::size_t frame = live_frame;
    std::map<std::string, std::size_t> selected;

    [[nodiscard]] std::size_t of(const Selector& selector) const;
    bool operator==(const Position&) const = default;
};

/// Real values with their labels for a figure.
struct Series {
    std::string name;  ///< Matches this coordinate to a column of a selected table row.
    std::string symbol, units;
    std::vector<double> values;
    bool is_phase = false;
    std::vector<double> weights;  ///< For a phase: the squared modulus.
    Words words;
};

/// A number with its symbol, as in "t = 2".
struct Remark {
    std::string symbol, units;
    std::optional<double> value;
};

/// Whether the dataset spans the points of a sweep.
bool lies_over_points(const Result& result, const Dataset& dataset);

/// Resolves a layer's `index` against a result, and evaluates formulas over the remaining, plotted dimensions. Those
/// axes are numbered from x, which is last in C order. All methods throw InputError.
class LayerSource {
public:
    /// `axes` is the number of dimensions to plot. 0 means all that the index does not fix.
    LayerSource(const Result& result, const Layer& layer, const Position& position, std::size_t axes);

    [[nodiscard]] std::size_t axis_count() const { return free_.size(); }
    [[nodiscard]] std::size_t extent(std::size_t axis) const { return slab_[free_[axis]].count; }

    /// How many points apart the values are known along this axis: 1, except in a reduced live picture.
    [[nodiscard]] std::size_t spacing(std::size_t axis) const {
        return result_.spacing(lead_->name, slab_)[free_[axis]];
    }

    [[nodiscard]] bool has_scale(std::size_t axis) const { return !scale_name(axis).empty(); }
    [[nodiscard]] const std::string& scale_name(std::size_t axis) const { return lead_->scales[free_[axis]]; }

    /// The name of the label dataset for this axis, or an empty string.
    [[nodiscard]] std::string label_scale(std::size_t axis) const;

    /// The names of the last dimension's entries, if it is plotted and the model names them.
    [[nodiscard]] std::vector<std::string> column_names() const;

    /// The unit of one such column, if the columns have their own.
    [[nodiscard]] std::string column_units(std::size_t column, const std::string& otherwise) const;

    /// The values of the axis's scale, or else its indices.
    [[nodiscard]] Series coordinates(std::size_t axis, const Slice& part) const;

    /// `window` has a slice for each axis, x first. x varies fastest in the result.
    [[nodiscard]] Series read(const std::string& formula, Layer::Part part, const Slab& window) const;
    [[nodiscard]] Slab all() const;
    [[nodiscard]] bool is_complex(const std::string& formula) const { return parse(formula).value.complex; }

    /// The frame, the selectors and the coordinates at which the other dimensions are sliced.
    [[nodiscard]] std::vector<Remark> remarks() const;
    /// With an entry for every dimension.
    [[nodiscard]] const std::vector<std::string>& index() const { return index_; }
    [[nodiscard]] bool follows_timeline() const { return index_[0] == at_frame; }

private:
    struct Parsed {
        std::vector<const Dataset*> datasets;  ///< Dataset k is read by input leaves 2k and 2k + 1.
        Typed value;
    };

    [[nodiscard]] Parsed parse(const std::string& formula) const;
    [[nodiscard]] std::string units_of(const std::string& formula, const Parsed& parsed) const;
    [[nodiscard]] std::vector<std::size_t> places_of(const Dataset& dataset) const;
    [[nodiscard]] std::string scale_of(std::size_t dimension) const;
    void complete_index(std::size_t axes);
    [[nodiscard]] Slice resolve(std::size_t dimension, std::size_t extent) const;

    std::shared_ptr<const Result> extended_;
    const Result& result_;
    Position position_;
    const Dataset* lead_ = nullptr;  ///< The dataset with the most dimensions. Others are broadcast to it.
    std::vector<std::string> index_;
    bool is_plain_;  ///< The layer shows a dataset, not a formula.
    Slab slab_;
    std::vector<std::size_t> free_;
};

}  // namespace orrery

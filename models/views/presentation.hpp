#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>

#include "models/data/slab.hpp"
#include "models/settings/value.hpp"
#include "models/sink.hpp"
#include "models/views/view.hpp"

namespace orrery {

/// As a frame number: the solver's latest picture if it has sent one, and otherwise the newest frame.
constexpr std::size_t live_frame = std::numeric_limits<std::size_t>::max();

/// What a model's derived datasets may read of a result. Reads throw InputError.
class ResultReader : public Polymorphic {
public:
    /// Null if the result has none of that name.
    [[nodiscard]] virtual const Dataset* find(std::string_view name) const = 0;

    /// The shape of its valid entries.
    [[nodiscard]] virtual Shape shape(const std::string& name) const = 0;

    /// The slab must lie within `shape(name)`, but may start at `live_frame` along the frames.
    [[nodiscard]] virtual Array read(const std::string& name, const Slab& slab) const = 0;

    /// Reads a stored dataset, ignoring its count of valid entries and any derived dataset of the same name.
    [[nodiscard]] virtual Array read_as_stored(const std::string& name, const Slab& slab) const = 0;

    /// Null if the solver has sent none.
    [[nodiscard]] virtual std::shared_ptr<const Array> picture(const std::string& name) const = 0;

    [[nodiscard]] Array read_all(const std::string& name) const { return read(name, whole(shape(name))); }
};

/// Thrown by a view whose data the run has not produced yet.
struct NoDataYet : InputError {
    explicit NoDataYet(const std::string& name)
        : InputError("there is nothing in `" + name + "` yet", "It is filled as the project runs.") {}
};

/// Text that a view shows with its data. Either may be empty.
struct Words {
    std::string caption, legend;
};

/// A dataset that is computed from a result on demand. One extent may be 0, for a dimension of varying length that is
/// always read whole.
struct Derived {
    Dataset dataset;

    std::function<Array(const ResultReader&, const Slab&)> read;
    std::function<Words(const ResultReader&, const Slab&, const Array& values)> words;  ///< May be empty.

    /// For each dimension of this part, how many points apart the values are known, as they are in a reduced picture.
    /// If it is empty, or returns nothing, all are.
    std::function<Shape(const ResultReader&, const Slab&)> spacing;
};

/// An index that the user picks for all views at once.
struct Selector {
    std::string name;
    std::size_t count = 1;
    std::string summary;            ///< If set, names an extra index, `count`, where the views start.
    std::size_t counts_from = 0;    ///< The number shown for index 0.
    std::vector<std::string> axes;  ///< A click in a chart along one of these datasets picks the index under it.
    std::size_t start = 0;          ///< The initial index, if there is no summary.

    /// A click in a map with one of these axes picks the index that the other dataset has at that place. A click on a
    /// point picks the one in its column of this selector's name.
    std::map<std::string, std::string> lookups;
};

/// Picking a table row whose `column` holds an index into the dataset `axis` zooms the linked views to that place.
struct RowZoom {
    std::string link, column;
    std::size_t length = 0;  ///< Of the range to show, in such indices.
    std::string axis;
};

/// A number of the summary. It is left out if the run lacks a dataset that it needs.
struct Headline {
    std::string name, label;
    std::string formula;  ///< As in `[analysis]`. It may give a few numbers, such as one for each component.
};

/// How a model's results are shown.
struct Presentation {
    std::vector<View> views;
    std::vector<Headline> headlines;  ///< Beside the model's, for datasets that the project names.
    bool leads_with_summary = false;  ///< The numbers say more than the views.
    std::vector<Derived> derived;
    std::vector<Selector> selectors;
    RowZoom row_zoom;

    /// A first dimension with the scale `frames` lies along the timeline, at the values of `frame_time`.
    std::string frames, frame_time;

    /// The table columns that identify a frame, each with the dataset that holds that value for every frame.
    std::map<std::string, std::string> frame_keys;

    /// How a view of a dataset is tied to the timeline and the selectors, if no default view shows it.
    std::map<std::string, std::vector<std::string>> indices;

    /// Names for the last dimension of some datasets, and symbols for others.
    std::map<std::string, std::vector<std::string>> columns;
    std::map<std::string, std::string> symbols;

    /// For views that crop: the part of an axis where the data are not negligible, if the model knows it.
    std::function<std::optional<Slice>(const ResultReader&, const std::string& axis)> occupied;

    /// Puts the view on that page, in that cell. Without a cell it takes the next free one.
    void add(std::string page, std::vector<double> cell, View view);
};

/// Throws InputError if there is none.
const Dataset& dataset_named(const std::vector<Dataset>& datasets, const std::string& name);

bool has_dataset(const std::vector<Dataset>& datasets, const std::string& name);

/// The value of a choice key in a stored project, or `otherwise` if it is not set.
std::string choice_in(const Value& setup, const std::vector<std::string>& path, const std::string& otherwise);

/// Empty until it has been written.
std::vector<double> values_of(const ResultReader& result, const std::string& name);

/// Applies the last two slices of the slab to a table that was computed for its leading indices.
Array rows_within(const std::vector<double>& cells, std::size_t columns, const Slab& slab);

/// These give the values of a derived dataset at the indices `at` of its leading dimensions, in C order: all of them,
/// or the `part` of the other dimensions that is being read.
using ComputeAll = std::function<std::vector<double>(const ResultReader&, const Indices& at)>;
using ComputePart = std::function<std::vector<double>(const ResultReader&, const Indices& at, const Slab& part)>;

/// A float64 dataset that is computed separately for each index into its first `leading` dimensions.
Derived computed(const Dataset& dataset, std::size_t leading, const ComputeAll& compute);
Derived computed_in_parts(const Dataset& dataset, std::size_t leading, const ComputePart& compute);

/// A dataset whose last two dimensions are a table of points, of varying length: its shape is (leading, 0, columns).
Derived point_table(const Dataset& dataset, const ComputeAll& compute);
Derived point_table(std::string name, Shape leading, std::size_t columns, const ComputeAll& compute);
Derived point_table(std::string name, Shape leading, const std::vector<Heading>& columns, const ComputeAll& compute);

}  // namespace orrery

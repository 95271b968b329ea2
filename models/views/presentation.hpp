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

/// In place of a frame's number: the state of this moment if the solver has sent a picture, else the newest frame.
constexpr std::size_t live_frame = std::numeric_limits<std::size_t>::max();

/// What a model's derived datasets may read of a result. Reads throw InputError.
class ResultReader {
public:
    ResultReader() = default;
    virtual ~ResultReader() = default;
    ResultReader(const ResultReader&) = delete;
    ResultReader& operator=(const ResultReader&) = delete;

    /// Null if the result has none of that name.
    [[nodiscard]] virtual const Dataset* find(std::string_view name) const = 0;

    /// Its shape, as far as it is valid.
    [[nodiscard]] virtual Shape shape(const std::string& name) const = 0;

    /// The slab must lie within `shape(name)`, but may start at `live_frame` along the frames.
    [[nodiscard]] virtual Array read(const std::string& name, const Slab& slab) const = 0;

    /// Of a stored dataset, whatever its count says and whatever is derived under its name.
    [[nodiscard]] virtual Array read_as_stored(const std::string& name, const Slab& slab) const = 0;

    /// Null if the solver has sent none.
    [[nodiscard]] virtual std::shared_ptr<const Array> picture(const std::string& name) const = 0;

    [[nodiscard]] Array read_all(const std::string& name) const { return read(name, whole(shape(name))); }
};

/// What a view throws while the run has not yet made its data.
struct NothingYet : InputError {
    explicit NothingYet(const std::string& name)
        : InputError("there is nothing in `" + name + "` yet", "It is filled as the project runs.") {}
};

/// What a view says of data. Either may be empty.
struct Words {
    std::string caption, legend;
};

/// A dataset that is computed from a result as it is looked at. One of its extents may be 0: that varies, and is
/// always read whole.
struct Derived {
    Dataset dataset;

    std::function<Array(const ResultReader&, const Slab&)> read;
    std::function<Words(const ResultReader&, const Slab&, const Array& values)> words;  ///< May be empty.
};

/// An index that the user picks for all views at once.
struct Selector {
    std::string name;
    std::size_t count = 1;
    std::string summary;            ///< If there is one, it names index `count`, with which the views start.
    std::size_t counts_from = 0;    ///< As the user sees it.
    std::vector<std::string> axes;  ///< A click in a chart along one of these datasets picks the index under it.
    std::size_t start = 0;          ///< Where there is no summary.

    /// A click in a map with one of these axes picks the index that the other dataset has at that place. A click on a
    /// point picks the one in its column of this selector's name.
    std::map<std::string, std::string> lookups;
};

/// A picked row whose `column` holds an index into the dataset `axis` zooms the views of a link to there.
struct RowZoom {
    std::string link, column;
    std::size_t length = 0;  ///< Of what the row tells of, in such indices.
    std::string axis;
};

/// How a model's results are shown.
struct Presentation {
    std::vector<View> views;
    std::vector<Derived> derived;
    std::vector<Selector> selectors;
    RowZoom row_zoom;

    /// A first dimension with the scale `frames` lies along the timeline, at the values of `frame_time`.
    std::string frames, frame_time;

    /// What a picked row may name a frame by, and the dataset that holds that for each frame.
    std::map<std::string, std::string> frame_keys;

    /// How a view of a dataset is tied to the timeline and the selectors, unless the default views tell.
    std::map<std::string, std::vector<std::string>> indices;

    /// Names for the last dimension of some datasets, and symbols for others.
    std::map<std::string, std::vector<std::string>> columns;
    std::map<std::string, std::string> symbols;

    /// For views that crop: the part of an axis where there is something to see, if the model can tell.
    std::function<std::optional<Slice>(const ResultReader&, const std::string& axis)> occupied;
};

/// Throws InputError if there is none.
const Dataset& dataset_named(const std::vector<Dataset>& datasets, const std::string& name);

bool has_dataset(const std::vector<Dataset>& datasets, const std::string& name);

/// A choice of a stored project, or `otherwise` if it has none there.
std::string choice_in(const Value& setup, const std::vector<std::string>& path, const std::string& otherwise);

/// Empty until it has been written.
std::vector<double> values_of(const ResultReader& result, const std::string& name);

/// The part that a slab asks of rows that have been made for its leading indices.
Array rows_within(const std::vector<double>& cells, std::size_t columns, const Slab& slab);

/// A dataset whose last two dimensions are a table of points, of varying length. `make` gets the indices before them.
Derived point_table(std::string name, Shape leading, std::size_t columns,
                    std::function<std::vector<double>(const ResultReader&, const std::vector<std::size_t>&)> make);

}  // namespace orrery

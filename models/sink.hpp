#pragma once

#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <type_traits>

#include "compute/base/error.hpp"
#include "compute/base/polymorphic.hpp"
#include "models/accuracy.hpp"
#include "models/data/array.hpp"

namespace orrery {

class Buffer;
class Stream;

/// The label of one index of a dataset's last dimension.
struct Heading {
    std::string name, units;
};

/// One of a run's `/results`.
struct Dataset {
    std::string name;
    ElementType element = ElementType::float64;
    Shape shape;
    std::vector<std::string> scales;  ///< For each dimension, the dataset that is its axis, or nothing.
    std::string units = "1";
    bool open_ended = false;  ///< Its length is known only at the end; `shape[0]` is 0.
    bool diagnostic = false;  ///< Sensitive to rounding, as a convergence history is: not compared.

    bool scalar = false;  ///< Its shape is {1}, and the file stores it without a dimension.

    /// For values that may all vanish by symmetry: the scale against which their errors are measured.
    double magnitude = 0;
    std::string magnitude_from;  ///< Or the dataset whose largest value is that scale.

    /// For a dataset that is filled tile by tile: an earlier dataset that holds 1 for each finished tile. The count of
    /// valid entries stays 0 until all tiles are done.
    std::string mask;

    std::vector<Heading> headings;

    /// Makes the dataset ragged. Entry b has `row_starts[b + 1] - row_starts[b]` rows along the second dimension. The
    /// rest is padding, which takes no space and reads as NaN, or as 0 in integers. A solver writes the rows one after
    /// another, as if there were no padding.
    std::shared_ptr<const std::vector<std::size_t>> row_starts;

    /// With these headings, and their units if they all have the same.
    [[nodiscard]] Dataset headed(std::vector<Heading> names) && {
        headings = std::move(names);
        units = headings.front().units;
        for (const Heading& heading : headings) units = heading.units == units ? units : "";
        return std::move(*this);
    }

    [[nodiscard]] std::size_t entry_size() const { return count_of(std::span(shape).subspan(1)); }
    [[nodiscard]] std::size_t row_size() const { return count_of(std::span(shape).subspan(2)); }

    /// The elements of the first `entries` entries, without padding.
    [[nodiscard]] std::size_t stored_size(std::size_t entries) const {
        return row_starts ? (*row_starts)[entries] * row_size() : entries * entry_size();
    }
    [[nodiscard]] std::size_t stored_size() const { return stored_size(shape[0]); }
};

/// Consecutive elements of a dataset, starting at element `first` in C order.
struct DatasetPart {
    std::size_t first;
    std::span<const std::byte> values;
};

/// Reads a dataset's values, starting at element `first`.
using ReadValues = std::function<void(const Dataset& dataset, std::size_t first, std::span<std::byte> values)>;

/// Sets all of these values.
using FillValues = std::function<void(std::span<std::byte> values)>;

/// Writes a new result, copying what it needs from the earlier one.
using Refill = std::function<void(const ReadValues& earlier)>;

/// Where a solver puts its results, notes and warnings. Solvers read no file and print nothing.
/// An entry of a dataset is one index of its first dimension, such as a row or a frame.
///
/// Writes and commits take effect in their order, but perhaps after the call has returned. A later call then throws
/// their error. What was passed to a call may be reused at once.
class Sink : public Polymorphic {
public:
    /// `first` counts elements in C order. Nothing written is valid until it is committed.
    virtual void write(const std::string& dataset, std::size_t first, std::span<const std::byte> values) = 0;

    /// The same for many parts that do not overlap, so that several threads can copy them.
    virtual void write_parts(const std::string& dataset, std::span<const DatasetPart> parts) = 0;

    /// The same for values that the solver has yet to put together. `fill` gets `bytes` of the memory that they are
    /// stored in or written from, which saves a copy. It is called at once, and must not use the sink.
    virtual void write_in_place(const std::string& dataset, std::size_t first, std::size_t bytes,
                                const FillValues& fill) = 0;

    /// The same for the first `bytes` of a device's buffer, as the stream's work so far leaves them. Unless they are
    /// few, neither the caller nor the stream's later work waits for the transfer.
    virtual void write_from_device(const std::string& dataset, std::size_t first, Stream& stream, const Buffer& values,
                                   std::size_t bytes) = 0;

    /// The same for a dataset of reals or complex numbers in this precision.
    void write_rounded(const std::string& dataset, std::size_t first, std::span<const double> values,
                       Precision precision);

    /// Declares the first `entries` entries valid.
    virtual void commit(const std::string& dataset, std::size_t entries) = 0;

    /// Reads back what was written to a dataset of fixed size, also before the run was resumed.
    virtual void read(const std::string& dataset, std::size_t first, std::span<std::byte> values) = 0;

    /// A note that is already there is not repeated.
    virtual void note(const std::string& text) = 0;

    /// Only for something about the user's model or data that leaves the computation correct. Whatever would make the
    /// result wrong is a `Violation`.
    virtual void warn(const std::string& text) = 0;

    /// Throws ProjectError, unless the project accepts the check. Then it is recorded, and the solver continues.
    virtual void stop_unless_accepted(const Violation& violation) = 0;

    /// For `--verbose`: the time from now on is counted under this name.
    virtual void begin_stage(const std::string& name) = 0;

    /// A picture is the current state, for live views; see `Solver::show`. It is not stored.
    virtual void picture(const std::string& name, Array values) = 0;

    /// Writes entry number `entry`, and commits up to and including it.
    template <class T>
    void append(const std::string& dataset, std::size_t entry, const std::vector<T>& values) {
        static_assert(!std::is_same_v<T, std::byte>,
                      "bytes do not tell the length of an entry: pass reals and a precision");
        write(dataset, entry * values.size(), std::as_bytes(std::span(values)));
        commit(dataset, entry + 1);
    }

    /// The same for a dataset of `real_element(precision)`.
    void append(const std::string& dataset, std::size_t entry, const std::vector<double>& values, Precision precision) {
        write_rounded(dataset, entry * values.size(), values, precision);
        commit(dataset, entry + 1);
    }

    /// Writes and commits a whole dataset, with `values_an_entry` values in each entry.
    template <class T>
    void publish(const std::string& dataset, const std::vector<T>& values, std::size_t values_an_entry = 1) {
        write(dataset, 0, std::as_bytes(std::span(values)));
        commit(dataset, values.size() / values_an_entry);
    }

    void publish(const std::string& dataset, const std::vector<double>& values, std::size_t values_an_entry,
                 Precision precision) {
        write_rounded(dataset, 0, values, precision);
        commit(dataset, values.size() / values_an_entry);
    }
};

}  // namespace orrery

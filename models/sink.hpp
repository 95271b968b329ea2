#pragma once

#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <type_traits>

#include "compute/base/error.hpp"
#include "models/accuracy.hpp"
#include "models/data/array.hpp"

namespace orrery {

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
    bool open_ended = false;  ///< Its first extent is known only at the end; `shape` has 0 there.
    bool diagnostic = false;  ///< Rounding may change it: the path of an iteration, a choice among near ties.

    bool scalar = false;  ///< Its shape is {1}, and the file stores it without a dimension.

    /// Of values that may all vanish by symmetry: the size against which their errors count.
    double magnitude = 0;
    std::string magnitude_from;  ///< Or the dataset whose largest value is that size.

    /// Of one that is filled tile by tile: the dataset, declared before it, that has a 1 for each finished tile. Its
    /// own count stays 0 until all are.
    std::string mask;

    std::vector<Heading> headings;

    /// With these headings, and their units if they all have the same.
    [[nodiscard]] Dataset headed(std::vector<Heading> names) && {
        headings = std::move(names);
        units = headings.front().units;
        for (const Heading& heading : headings) units = heading.units == units ? units : "";
        return std::move(*this);
    }

    [[nodiscard]] std::size_t entry_size() const { return count_of(std::span(shape).subspan(1)); }
};

/// All that a run needs to go on, as named parts.
class Checkpoint {
public:
    std::map<std::string, Bytes> parts;

    template <class T>
        requires std::is_trivially_copyable_v<T>
    void put(const std::string& name, const std::vector<T>& values) {
        const auto bytes = std::as_bytes(std::span(values));
        parts[name].assign(bytes.begin(), bytes.end());
    }

    template <class T>
    [[nodiscard]] std::vector<T> get(const std::string& name) const {
        const Bytes& bytes = part(name);
        std::vector<T> values(bytes.size() / sizeof(T));
        if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
        return values;
    }

    [[nodiscard]] const Bytes& part(const std::string& name) const {
        const auto found = parts.find(name);
        if (found == parts.end()) throw RunError("the checkpoint lacks " + name + "; start again with --force");
        return found->second;
    }
};

/// Consecutive elements of a dataset, from the `first` in C order on.
struct DatasetPart {
    std::size_t first;
    std::span<const std::byte> values;
};

/// Reads a dataset's values, from the element `first` on.
using ReadValues = std::function<void(const Dataset& dataset, std::size_t first, std::span<std::byte> values)>;

/// Writes a new result, with what it needs from the one before.
using Refill = std::function<void(const ReadValues& earlier)>;

/// Where a solver puts what it makes, and how it hears of the world. Solvers read no file and print nothing.
class Sink {
public:
    enum class Request : std::uint8_t { go_on, checkpoint, checkpoint_and_stop };

    Sink() = default;
    virtual ~Sink() = default;
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;

    /// `first` counts elements in C order. Nothing written is valid until it is committed.
    virtual void write(const std::string& dataset, std::size_t first, std::span<const std::byte> values) = 0;

    /// The same for many parts that do not overlap, which several threads may then copy.
    virtual void write_parts(const std::string& dataset, std::span<const DatasetPart> parts) = 0;

    /// Declares this many leading entries valid.
    virtual void commit(const std::string& dataset, std::size_t entries) = 0;

    /// What has been written to a dataset of known size, also before the run was resumed.
    virtual void read(const std::string& dataset, std::size_t first, std::span<std::byte> values) = 0;

    /// The solver goes on as that of `Problem::revised(revision)`, whose datasets take the place of these. `fill`
    /// writes and commits what is to be kept, and `checkpoint` then gives the state on the new grid, if one is wanted.
    virtual void revise(const std::vector<double>& revision, const Refill& fill,
                        const std::function<Checkpoint()>& checkpoint) = 0;

    virtual void note(const std::string& text) = 0;

    /// Only for a true finding about the user's model or data, which leaves the computation right.
    virtual void warn(const std::string& text) = 0;

    /// Throws ProjectError, unless the project accepts the check. Then it is recorded, and the solver goes on.
    virtual void stop_unless_accepted(const Violation& violation) = 0;

    virtual void progress(double fraction, const std::string& activity) = 0;

    /// The time from now on counts under this name.
    virtual void begin_stage(const std::string& name) = 0;

    /// Says that most of the work was done there, although the target has a stream.
    virtual void credit_cpu() = 0;

    /// A picture is the state of this moment, for live views. It is not stored.
    [[nodiscard]] virtual bool is_watched() const = 0;
    virtual bool wants_picture() = 0;
    virtual void picture(const std::string& name, Array values) = 0;

    /// To be asked a few times a second, between steps.
    virtual Request poll() = 0;
    virtual void keep(Checkpoint checkpoint) = 0;

    /// Polls, and keeps what `checkpoint()` gives if one is wanted. Returns false if the solver is to stop.
    template <class Make>
    bool may_go_on(Make checkpoint) {
        const Request request = poll();
        if (request != Request::go_on) keep(checkpoint());
        return request != Request::checkpoint_and_stop;
    }

    /// Writes entry number `entry` whole, and commits up to it.
    template <class T>
    void append(const std::string& dataset, std::size_t entry, const std::vector<T>& values) {
        static_assert(!std::is_same_v<T, std::byte>,
                      "bytes do not tell the length of an entry: pass reals and a precision");
        write(dataset, entry * values.size(), std::as_bytes(std::span(values)));
        commit(dataset, entry + 1);
    }

    /// The same for a dataset of `real_element(precision)`.
    void append(const std::string& dataset, std::size_t entry, const std::vector<double>& values, Precision precision) {
        write(dataset, entry * values.size(), rounded_to(precision, values));
        commit(dataset, entry + 1);
    }

    /// Writes and commits a whole dataset, of which an entry takes this many of the values.
    template <class T>
    void publish(const std::string& dataset, const std::vector<T>& values, std::size_t values_an_entry = 1) {
        write(dataset, 0, std::as_bytes(std::span(values)));
        commit(dataset, values.size() / values_an_entry);
    }

    void publish(const std::string& dataset, const std::vector<double>& values, std::size_t values_an_entry,
                 Precision precision) {
        publish(dataset, rounded_to(precision, values), values_an_entry * real_bytes(precision));
    }
};

}  // namespace orrery

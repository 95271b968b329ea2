#pragma once

#include <functional>
#include <optional>

#include "models/sink.hpp"

namespace orrery {

constexpr const char *study_done = "study_done", *study_backend = "study_backend", *study_message = "study_message",
                     *study_shapes = "study_shapes", *study_point = "study_point";

std::string study_axis(std::size_t number);

/// Whether these are the datasets of a sweep, or of a shard of one.
bool is_sweep(const std::vector<Dataset>& datasets);

/// The stored data of one sweep point.
struct SweepPoint {
    bool is_done = false;
    std::string backend, message;
    std::map<std::string, Array> arrays;  ///< Without padding.
};

/// The layout of a sweep's result: each dataset of a run gains the leading dimensions `points`, and is padded to the
/// largest shape of any point.
class SweepLayout {
public:
    /// Reads one point's entry of a stored dataset. Points are numbered in C order.
    using ReadEntry = std::function<void(const Dataset& stored, std::size_t point, std::span<std::byte> values)>;
    using Write = std::function<void(const std::string& name, std::size_t first, std::span<const std::byte> values)>;

    /// A layout with no run datasets yet. A shard has one leading dimension, for its own points.
    SweepLayout(std::vector<Dataset> axes, bool together, std::optional<std::size_t> shard_points = std::nullopt);

    /// The layout of an existing result. Throws InputError if these are not the datasets of a sweep.
    explicit SweepLayout(const std::vector<Dataset>& stored);

    [[nodiscard]] const std::vector<Dataset>& axes() const { return axes_; }
    [[nodiscard]] const Shape& points() const { return points_; }

    /// A run's datasets, sorted by name, with their padded shapes.
    [[nodiscard]] const std::vector<Dataset>& own() const { return own_; }
    [[nodiscard]] const std::vector<Dataset>& stored() const { return stored_; }

    /// Enlarges the layout for a point with these datasets. An extent that must grow becomes `growth` times the needed
    /// size. Throws InputError if they cannot be stored.
    void widen(const std::vector<Dataset>& found, double growth = 1);
    [[nodiscard]] bool holds(const std::vector<Dataset>& found) const;

    /// The smallest layout that holds the completed points.
    [[nodiscard]] SweepLayout trimmed(const ReadEntry& read) const;

    /// A point's datasets with their unpadded shapes, from its entry in `study_shapes`.
    [[nodiscard]] std::vector<Dataset> datasets_by(const Array& shapes) const;

    [[nodiscard]] bool is_done(std::size_t point, const ReadEntry& read) const;

    /// Empty if the point has not been run.
    [[nodiscard]] std::optional<SweepPoint> read_point(std::size_t point, const ReadEntry& read) const;

    /// Marks the point as done last.
    void write_point(std::size_t point, const SweepPoint& contents, const Write& write) const;

private:
    void make_stored();
    [[nodiscard]] Array read_entry(const std::string& name, std::size_t point, const ReadEntry& read) const;

    std::vector<Dataset> axes_, own_, stored_;
    Shape points_;
    std::vector<std::string> scales_;  ///< Of the leading dimensions.
    bool is_shard_ = false;
};

/// The error message of a sweep in which some points failed.
std::string failure_of_points(std::size_t failed, std::size_t all);

/// Converts a flat index in C order to an index for each dimension.
std::vector<std::size_t> indices_of(std::size_t flat, const Shape& shape);

}  // namespace orrery

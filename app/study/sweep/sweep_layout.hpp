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

/// What is known of one point of a sweep.
struct Point {
    bool is_done = false;
    std::string backend, message;
    std::map<std::string, Array> arrays;  ///< In their own shapes.
};

/// How the points of a sweep lie in its result: each dataset of a run gains the leading dimensions `points`, and is
/// padded to the largest shape that any point has.
class SweepLayout {
public:
    /// All that a stored dataset has for one point, which counts in C order.
    using ReadEntry = std::function<void(const Dataset& stored, std::size_t point, std::span<std::byte> values)>;
    using Write = std::function<void(const std::string& name, std::size_t first, std::span<const std::byte> values)>;

    /// With no dataset of a run yet. A shard has one dimension, for its own points.
    SweepLayout(std::vector<Dataset> axes, bool together, std::optional<std::size_t> shard_points = std::nullopt);

    /// That of a result. Throws InputError if these are not the datasets of a sweep.
    explicit SweepLayout(const std::vector<Dataset>& stored);

    [[nodiscard]] const std::vector<Dataset>& axes() const { return axes_; }
    [[nodiscard]] const Shape& points() const { return points_; }

    /// A run's datasets, by name, at their padded shapes.
    [[nodiscard]] const std::vector<Dataset>& own() const { return own_; }
    [[nodiscard]] const std::vector<Dataset>& stored() const { return stored_; }

    /// Makes room for a point with these datasets; an extent that must grow becomes `growth` times what is needed.
    /// Throws InputError if they cannot be stored.
    void widen(const std::vector<Dataset>& found, double growth = 1);
    [[nodiscard]] bool holds(const std::vector<Dataset>& found) const;

    /// With room for the points that are done, and no more.
    [[nodiscard]] SweepLayout trimmed(const ReadEntry& read) const;

    /// The datasets that a point has, at its shapes, from its entry of `study_shapes`.
    [[nodiscard]] std::vector<Dataset> datasets_by(const Array& shapes) const;

    [[nodiscard]] bool is_done(std::size_t point, const ReadEntry& read) const;

    /// Nothing if the point has not been tried.
    [[nodiscard]] std::optional<Point> read_point(std::size_t point, const ReadEntry& read) const;

    /// It is marked as done last of all.
    void write_point(std::size_t point, const Point& contents, const Write& write) const;

private:
    void make_stored();
    [[nodiscard]] Array read_entry(const std::string& name, std::size_t point, const ReadEntry& read) const;

    std::vector<Dataset> axes_, own_, stored_;
    Shape points_;
    std::vector<std::string> scales_;  ///< Of the leading dimensions.
    bool is_shard_ = false;
};

/// What a sweep says of itself when some points have failed.
std::string failure_of_points(std::size_t failed, std::size_t all);

/// The indices along each dimension of the entry that is number `flat` in C order.
std::vector<std::size_t> indices_of(std::size_t flat, const Shape& shape);

}  // namespace orrery

#include "models/tracker/views/plan.hpp"

#include <cmath>
#include <numeric>

#include "models/estimation/ellipses.hpp"
#include "models/estimation/system.hpp"

namespace orrery::tracker {
namespace {

using Rows = std::vector<double>;

/// Reads the part of a result that belongs to one scan.
class ScanReader {
public:
    ScanReader(const ResultReader& result, std::size_t frame)
        : result_(result), times_(values_of(result, "time")), is_live_(frame == live_frame) {
        if (times_.empty()) throw NoDataYet("confirmed_count");
        scan_ = std::min(frame, times_.size() - 1);
        const Dataset* states = result.find("track_state");
        if (states == nullptr) throw NoDataYet("track_state");
        axes_ = estimation::position_among(states->headings);
        plain_.resize(axes_.size());
        std::iota(plain_.begin(), plain_.end(), 0);
    }

    [[nodiscard]] Rows detections() const { return points(read("plots", rows_of("detection_count", 1)), plain_); }
    [[nodiscard]] Rows sensor() const { return points(read("sensor_position", {scan_}), plain_); }

    [[nodiscard]] Rows tentative() const {
        const auto picture = result_.picture("tentative");
        return is_live_ && picture && result_.shape("time")[0] < result_.find("time")->shape[0]
                   ? points(*picture, plain_)
                   : Rows();
    }

    /// The positions of this scan's tracks that have a detection, or of those that are coasting.
    [[nodiscard]] Rows heads(bool coasting) const {
        const Slice part = rows_of("confirmed_count", 1);
        const Array states = read("track_state", part), taken = read("track_detection", part);
        Rows rows;
        for (std::size_t k = 0; k < part.count; ++k) {
            if ((taken[k].real() < 0) == coasting) add_point(rows, states, k, axes_, times_[scan_]);
        }
        return rows;
    }

    [[nodiscard]] Rows labels() const {
        const Slice part = rows_of("confirmed_count", 1);
        const Array states = read("track_state", part), ids = read("track_id", part);
        Rows rows;
        for (std::size_t k = 0; k < part.count; ++k) {
            add_point(rows, states, k, axes_, times_[scan_]);
            rows.push_back(ids[k].real());
        }
        return rows;
    }

    [[nodiscard]] Rows ellipses() const {
        Slice part = rows_of("confirmed_count", 1);
        part.count = std::min<std::size_t>(part.count, 20'000);
        const Rows centres = points(read("track_state", part), axes_),
                   deviations = points(read("track_std", part), axes_);
        return estimation::ellipses(centres, deviations, axes_.size(), to_doubles(read("track_correlation", part)));
    }

    /// The recent paths of the tracks whose ids map to this colour.
    [[nodiscard]] Rows trails(std::size_t colour) const {
        const Slice part = rows_of("confirmed_count", trail_scans);
        const Array states = read("track_state", part), ids = read("track_id", part), scans = read("track_scan", part);
        std::map<double, Rows> paths;
        for (std::size_t k = 0; k < part.count; ++k) {
            if (static_cast<std::size_t>(ids[k].real()) % palette_size == colour)
                add_point(paths[ids[k].real()], states, k, axes_, times_.at(static_cast<std::size_t>(scans[k].real())));
        }
        return joined(paths);
    }

    [[nodiscard]] Rows true_trails() const {
        const Slice part = rows_of("target_count", trail_scans);
        const Array truth = read("truth", part);
        Indices columns = plain_;
        for (std::size_t& column : columns) column += 2;
        std::map<double, Rows> paths;
        for (std::size_t k = 0, width = truth.shape[1]; k < part.count; ++k)
            add_point(paths[truth[k * width + 1].real()], truth, k, columns, truth[k * width].real());
        return joined(paths);
    }

private:
    static constexpr std::size_t trail_scans = 60, max_rows = 200'000;

    /// The rows of the last `scans` scans up to this one, located with the dataset that counts them.
    [[nodiscard]] Slice rows_of(const std::string& counter, std::size_t scans) const {
        const Rows counts = to_doubles(result_.read(counter, {{0, scan_ + 1}}));
        const auto end = static_cast<std::size_t>(std::accumulate(counts.begin(), counts.end(), 0.0));
        std::size_t rows = 0;
        for (std::size_t back = 0; back < std::min(scans, counts.size()) && rows < max_rows; ++back)
            rows += static_cast<std::size_t>(counts[scan_ - back]);
        return {end - rows, rows};
    }

    [[nodiscard]] Array read(const std::string& name, Slice rows) const {
        Slab slab = whole(result_.shape(name));
        slab[0] = rows;
        return rows.count > 0 ? result_.read(name, slab) : Array(ElementType::float64, shape_of(slab));
    }

    static void add_point(Rows& rows, const Array& table, std::size_t row, const Indices& columns, double time) {
        if (columns.size() == 1) rows.push_back(time);
        for (const std::size_t column : columns) rows.push_back(table[row * table.shape[1] + column].real());
    }

    [[nodiscard]] Rows points(const Array& table, const Indices& columns) const {
        Rows rows;
        for (std::size_t k = 0; k < table.shape[0]; ++k) add_point(rows, table, k, columns, times_[scan_]);
        return rows;
    }

    [[nodiscard]] Rows joined(const std::map<double, Rows>& paths) const {
        Rows rows;
        for (const auto& [id, path] : paths) {
            rows.insert(rows.end(), path.begin(), path.end());
            rows.insert(rows.end(), std::max<std::size_t>(axes_.size(), 2), NAN);
        }
        return rows;
    }

    const ResultReader& result_;
    Rows times_;
    bool is_live_;
    std::size_t scan_;
    Indices axes_, plain_;  ///< The position columns in a state, and in a table of positions.
};

}  // namespace

View plan_of(const std::vector<Dataset>& datasets, bool shows_sensor, Presentation& shown) {
    std::vector<Heading> headings = dataset_named(datasets, "plots").headings;
    const bool is_on_a_line = headings.size() == 1;
    if (is_on_a_line) headings.insert(headings.begin(), {"t", dataset_named(datasets, "time").units});
    const auto derive = [&](const std::string& name, const std::function<Rows(const ScanReader&)>& make) {
        const auto read = [make](const ResultReader& result, const Indices& at) {
            return make(ScanReader(result, at[0]));
        };
        shown.derived.push_back(point_table(name, dataset_named(datasets, "time").shape, headings, read));
        shown.derived.back().dataset.scales = {"time"};
        return name;
    };
    PositionPlot plan("Plan", headings.size());
    const std::vector<std::string> now{at_frame};
    plan.points(derive("scan_detections", &ScanReader::detections), now, palette_colour(6, "70"), "detections");
    if (has_dataset(datasets, "truth"))
        plan.path(derive("true_trails", &ScanReader::true_trails), now, "#90888888", "truth");
    plan.points(derive("tentative_tracks", &ScanReader::tentative), now, palette_colour(5, "50"), "",
                Layer::Marker::plus);
    for (std::size_t colour = 0; colour < palette_size; ++colour) {
        // Grey is reserved for the truth.
        plan.path(derive("trails_" + std::to_string(colour),
                         [colour](const ScanReader& reader) { return reader.trails(colour); }),
                  now, colour == 6 ? "#7b52c9" : palette_colour(colour));
    }
    if (!is_on_a_line) plan.path(derive("ellipses", &ScanReader::ellipses), now, palette_colour(5));
    plan.points(derive("track_heads", [](const ScanReader& reader) { return reader.heads(false); }), now,
                palette_colour(0), "tracks");
    plan.points(derive("coasting_heads", [](const ScanReader& reader) { return reader.heads(true); }), now,
                palette_colour(0), "coasting", Layer::Marker::ring);
    if (shows_sensor)
        plan.points(derive("sensor_now", &ScanReader::sensor), now, palette_colour(4), "sensor", Layer::Marker::plus);
    headings.push_back({"id", "1"});
    plan.points(derive("track_labels", &ScanReader::labels), now, palette_colour(0), "", Layer::Marker::number);
    return plan.view;
}

}  // namespace orrery::tracker

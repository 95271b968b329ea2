#include <fmt/format.h>

#include <cmath>

#include "models/data/text_dataset.hpp"
#include "models/tracker/engine.hpp"
#include "models/tracker/gospa.hpp"
#include "models/tracker/output_buffer.hpp"

namespace orrery::tracker {
namespace {

auto id_of_node(const Real& value) {
    return value->id;
}

class TrackerSolver : public Solver {
public:
    TrackerSolver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          simulated_(setup.simulates ? simulate_scene(setup, target.seed) : Scene()),
          scene_(setup.simulates ? simulated_ : setup.given_scene()),
          sink_(sink),
          target_(target),
          engine_((target.is_gpu() ? make_device_engine : make_cpu_engine)(setup, scene_.detections, target)),
          output_(datasets_of(setup, target.precision), sink) {
        if (setup.has_truth()) gospa_.emplace(setup);
    }

    void start() override {
        sink_.publish("time", scene_.times);
        if (const auto labels = setup_.labels(); !labels.empty()) publish_labels(sink_, "label", labels);
        const auto position =
            estimation::values_in(setup_.known({0, scene_.times.size()}), setup_.system.sensor.position);
        add_rows("sensor_position", position);
        if (!scene_.detections.is_in_order()) owners_.resize(scene_.detections.rows());
        if (!setup_.simulates) return;
        sink_.publish("detections", scene_.detection_rows, 1 + setup_.dimensions());
        sink_.publish("detection_source", scene_.sources);
    }

    void visit(Archive& state) override {
        state(totals_, seconds_, owners_, *engine_, output_);
        if (gospa_) state(*gospa_);
    }

    [[nodiscard]] bool is_finished() const override { return seconds_.size() == scene_.times.size(); }

    void advance(Budget& budget) override {
        budget.spend(scene_.times.size() - seconds_.size(), [&](std::size_t count) {
            for (const std::size_t end = seconds_.size() + count; seconds_.size() < end;)
                engine_->advance(seconds_.size(), end - seconds_.size(),
                                 [&](const ScanReport& report) { take(report); });
            output_.flush();
        });
    }

    [[nodiscard]] Progress progress() const override {
        return {
            static_cast<double>(seconds_.size()) / static_cast<double>(std::max<std::size_t>(scene_.times.size(), 1)),
            fmt::format("{} confirmed tracks", confirmed_)};
    }

    void flush() override { output_.flush(); }

    void show() override {
        std::vector<double> positions = engine_->tentative_positions();
        const Shape shape{positions.size() / setup_.dimensions(), setup_.dimensions()};
        sink_.picture("tentative", {shape, std::move(positions)});
    }

    void finish(bool is_complete) override {
        if (!is_complete) return;
        if (!scene_.detections.is_in_order()) sink_.publish("detection_track", owners_);
        write_notes();
    }

private:
    struct Totals {
        double gates = 0, pairs = 0, confirmed_hits = 0, failed = 0, scans_on_host = 0;
    };

    void add_rows(const std::string& name, const estimation::ColumnValues& columns) {
        const std::size_t width = columns.size(), count = columns[0].size();
        rows_.resize(count * width);
        for (std::size_t axis = 0; axis < width; ++axis) {
            for (std::size_t k = 0; k < count; ++k) rows_[k * width + axis] = columns[axis][k];
        }
        output_.add(name, rows_);
    }

    /// Stores the positions of a scan's detections, for the plan view.
    void add_plots(std::size_t scan) {
        const std::size_t m = setup_.dimensions(), count = scene_.detections.count(scan);
        rows_.resize(count * m);
        read_detections(setup_, scene_.detections, scan, 0, std::span(rows_));
        if (measures_positions_) {
            output_.add("plots", rows_);
            return;
        }
        columns_.resize(m);
        for (std::size_t axis = 0; axis < m; ++axis) {
            columns_[axis].resize(count);
            for (std::size_t k = 0; k < count; ++k) columns_[axis][k] = rows_[k * m + axis];
        }
        add_rows("plots", values_in_scan(setup_, scan, positions_, columns_));
    }

    void take(const ScanReport& report) {
        const std::size_t scan = seconds_.size(), count = report.owners.size();
        if (report.failed > 0 && totals_.failed == 0) stop_for_failure(report.first_failed, scan);
        totals_.failed += static_cast<double>(report.failed);
        totals_.gates += static_cast<double>(report.gates);
        totals_.pairs += static_cast<double>(report.pairs);
        totals_.scans_on_host += report.needed_host ? 1 : 0;
        seconds_.push_back(report.seconds);
        add_plots(scan);
        add_tracks(report, scan);
        if (scene_.detections.is_in_order()) output_.add("detection_track", report.owners);
        for (std::size_t k = 0; k < count && !owners_.empty(); ++k)
            owners_[scene_.detections.row(scan, k)] = report.owners[k];
        output_.add("scan_seconds", std::array{report.seconds});
        output_.add_count("detection_count", count);
        output_.add_count("confirmed_count", confirmed_ = report.ids.size());
        output_.add_count("tentative_count", report.tentative);
        if (gospa_) score(report, scan);
        if (output_.pending_bytes() > 250'000) output_.flush();
    }

    void stop_for_failure(std::int64_t id, std::size_t scan) {
        output_.flush();
        sink_.stop_unless_accepted(track_failure(setup_, id, scene_.times[scan]));
    }

    void add_tracks(const ScanReport& report, std::size_t scan) {
        integers_.assign(report.ids.size(), static_cast<std::int64_t>(scan));
        output_.add("track_scan", integers_);
        output_.add("track_id", report.ids);
        const bool is_in_order = scene_.detections.is_in_order();
        const auto first = static_cast<std::int64_t>(is_in_order ? scene_.detections.row(scan, 0) : 0);
        std::size_t hits = 0;
        for (std::size_t k = 0; k < integers_.size(); ++k) {
            const std::int64_t is_hit = report.taken[k] != no_index ? 1 : 0;
            integers_[k] = is_hit * (first + report.taken[k] + 1) - 1;
            hits += static_cast<std::size_t>(is_hit);
        }
        for (std::size_t k = 0; k < integers_.size() && !is_in_order; ++k) {
            if (integers_[k] >= 0)
                integers_[k] = static_cast<std::int64_t>(scene_.detections.row(scan, report.taken[k]));
        }
        totals_.confirmed_hits += static_cast<double>(hits);
        output_.add("track_detection", integers_);
        output_.add("track_state", report.estimates[0]);
        output_.add("track_std", report.estimates[1]);
        output_.add("track_correlation", report.estimates[2]);
    }

    void score(const ScanReport& report, std::size_t scan) {
        const std::vector<double> states = widened_from(target_.precision, report.estimates[0]);
        std::vector<double> positions;
        for (std::size_t first = 0; first < states.size(); first += setup_.system.motion.size()) {
            for (const std::size_t axis : setup_.system.sensor.axes) positions.push_back(states[first + axis]);
        }
        const Gospa::Score found = gospa_->score(scene_.truth, scan, positions, report.ids);
        output_.add("gospa", std::vector{found.value});
        output_.add("gospa_parts", std::vector(found.parts.begin(), found.parts.end()));
        output_.add("switches", std::vector{found.switches});
        output_.add_count("target_count", scene_.truth.count(scan));
        std::vector<double> rows;
        for (std::size_t k = 0; k < scene_.truth.count(scan); ++k)
            std::copy_n(scene_.truth.values(scan, k) - 1, 2 + setup_.dimensions(), std::back_inserter(rows));
        output_.add("truth", rows);
    }

    void write_notes() {
        const std::vector<double>& times = scene_.times;
        std::vector<double> intervals;
        std::size_t late = 0;
        for (std::size_t scan = 1; scan < times.size(); ++scan)
            late += seconds_[scan] > intervals.emplace_back(times[scan] - times[scan - 1]) ? 1 : 0;
        std::ranges::sort(intervals);
        std::ranges::sort(seconds_);
        if (!intervals.empty())
            sink_.note(fmt::format(
                "a scan took {:.3g} ms at the median and {:.3g} ms at worst, against an interval of {:.4g} ms",
                1e3 * seconds_[seconds_.size() / 2], 1e3 * seconds_.back(), 1e3 * intervals[intervals.size() / 2]));
        if (totals_.failed > 0)
            sink_.note(
                fmt::format("{} tracks were deleted because their estimates stopped being finite", totals_.failed));
        if (target_.is_gpu())
            sink_.note(fmt::format("the device associated {} scans, and the host the {} that had a large cluster",
                                   static_cast<double>(times.size()) - totals_.scans_on_host, totals_.scans_on_host));
        if (late > 0)
            sink_.note(fmt::format("{} of {} scans took longer than their interval, so the tracker would fall behind",
                                   late, times.size()));
        if (totals_.pairs > 5 * totals_.gates)
            sink_.warn(
                fmt::format("a gate contains {:.3g} detections on average; lower gate_probability, "
                            "initial.velocity_std or the noise",
                            totals_.pairs / totals_.gates));
        if (totals_.confirmed_hits < 0.01 * static_cast<double>(scene_.detections.rows()))
            sink_.warn(
                "under 1 % of the detections went to confirmed tracks; check initial.velocity_std, the units and the "
                "noise");
    }

    const Setup& setup_;
    Scene simulated_;
    const Scene& scene_;
    Sink& sink_;
    const Target& target_;
    std::unique_ptr<Engine> engine_;
    std::optional<Gospa> gospa_;
    OutputBuffer output_;

    /// A detection's position, from its components. If the two are the same, nothing need be evaluated.
    batch::Reals components_ = batch::cells(0, {0, setup_.dimensions()}),
                 positions_ = estimation::evaluated(setup_.system.sensor.inverse, {}, components_);
    bool measures_positions_ = std::ranges::equal(positions_, components_, {}, id_of_node, id_of_node);

    Totals totals_;
    std::vector<double> seconds_;       ///< The wall-clock time of each scan so far.
    std::vector<std::int64_t> owners_;  ///< Each detection's track, if the table is not sorted by time.

    std::size_t confirmed_ = 0;
    std::vector<double> rows_;
    std::vector<std::int64_t> integers_;
    estimation::ColumnValues columns_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink) {
    return std::make_unique<TrackerSolver>(setup, target, sink);
}

}  // namespace orrery::tracker

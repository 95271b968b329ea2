#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "compute/base/stopwatch.hpp"
#include "models/data/text_dataset.hpp"
#include "models/tracker/filter_bank.hpp"
#include "models/tracker/gospa.hpp"
#include "models/tracker/output_buffer.hpp"
#include "models/tracker/track_manager.hpp"

namespace orrery::tracker {
namespace {

using Status = Track::Status;

class TrackerSolver : public Solver {
public:
    TrackerSolver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          simulated_(setup.simulates ? simulate_scene(setup, target.seed) : Scene()),
          scene_(setup.simulates ? simulated_ : setup.given_scene()),
          sink_(sink),
          filters_(setup, target),
          manager_(setup),
          output_(datasets_of(setup, target.precision), sink) {
        if (setup.has_truth()) gospa_.emplace(setup);
        if (target.is_gpu())
            sink.note(
                "the device predicts, gates and updates the tracks; association and track management run on the host");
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
        state(totals_, seconds_, owners_, filters_, manager_, output_);
        if (gospa_) state(*gospa_);
    }

    [[nodiscard]] bool is_finished() const override { return seconds_.size() == scene_.times.size(); }

    void advance(Budget& budget) override {
        budget.spend(scene_.times.size() - seconds_.size(), [&](std::size_t count) {
            for (std::size_t k = 0; k < count; ++k) {
                track(seconds_.size());
                if (output_.pending_bytes() > 250'000 || k + 1 == count) output_.flush();
            }
        });
    }

    [[nodiscard]] Progress progress() const override {
        return {
            static_cast<double>(seconds_.size()) / static_cast<double>(std::max<std::size_t>(scene_.times.size(), 1)),
            fmt::format("{} confirmed tracks", reported_.size())};
    }

    void flush() override { output_.flush(); }

    void show() override {
        if (!filters_.has_estimates()) return;
        std::vector<Index> tentative;
        list(Status::tentative, tentative);
        filters_.pick(tentative);
        sink_.picture("tentative", {{tentative.size(), setup_.dimensions()}, picked_positions(tentative.size())});
    }

    void finish(bool is_complete) override {
        if (!is_complete) return;
        if (!scene_.detections.is_in_order()) sink_.publish("detection_track", owners_);
        write_notes();
    }

private:
    struct Totals {
        double gates = 0, pairs = 0, confirmed_hits = 0, failed = 0;
    };

    void add_rows(const std::string& name, const estimation::ColumnValues& columns) {
        auto* rows = reinterpret_cast<double*>(output_.extend(name, columns[0].size()));
        for (std::size_t axis = 0; axis < columns.size(); ++axis) {
            for (std::size_t k = 0; k < columns[0].size(); ++k) rows[k * columns.size() + axis] = columns[axis][k];
        }
    }

    /// Converts a scan's detections to SI units with wrapped angles, and stores their positions for the plan view.
    void read_detections(std::size_t scan) {
        const estimation::Sensor& sensor = setup_.system.sensor;
        const std::size_t m = sensor.size(), count = scene_.detections.count(scan);
        detections_.resize(count * m);
        columns_.resize(m);
        for (std::size_t axis = 0; axis < m; ++axis) {
            const double factor = sensor.data_factors[axis]->value;
            const bool wraps = sensor.wraps[axis];
            columns_[axis].resize(count);
            for (std::size_t k = 0; k < count; ++k) {
                const double value = factor * scene_.detections.values(scan, k)[axis];
                detections_[k * m + axis] = columns_[axis][k] =
                    wraps ? std::remainder(value, 2 * std::numbers::pi) : value;
            }
        }
        add_rows("plots", values_in_scan(setup_, scan,
                                         estimation::evaluated(sensor.inverse, {}, batch::cells(0, {0, m})), columns_));
    }

    void track(std::size_t scan) {
        const std::size_t count = scene_.detections.count(scan);
        read_detections(scan);
        const Stopwatch clock;
        filters_.find_pairs(scan, detections_, pairs_);
        totals_.gates += static_cast<double>(manager_.tracks.size());
        totals_.pairs += static_cast<double>(pairs_.size());
        manager_.advance(pairs_, count, filters_.gate_limit);
        list(Status::confirmed, reported_);
        const std::vector<Index> failed = filters_.advance(manager_.sources, manager_.taken, detections_, reported_);
        if (!failed.empty()) delete_failed(failed, scan);
        report(scan);
        seconds_.push_back(clock.seconds());

        if (scene_.detections.is_in_order()) output_.add("detection_track", manager_.owners);
        for (std::size_t k = 0; k < count && !owners_.empty(); ++k)
            owners_[scene_.detections.row(scan, k)] = manager_.owners[k];
        output_.add("scan_seconds", std::vector{seconds_.back()});
        output_.add_count("detection_count", count);
        output_.add_count("confirmed_count", reported_.size());
        output_.add_count("tentative_count", manager_.tracks.size() - reported_.size() - failed.size());
        if (gospa_) score(scan, picked_positions(reported_.size()));
    }

    void list(Status status, std::vector<Index>& listed) const {
        listed.resize(manager_.tracks.size());
        std::size_t count = 0;
        for (Index k = 0; k < manager_.tracks.size(); ++k) {
            listed[count] = k;
            count += manager_.tracks[k].status == status ? 1 : 0;
        }
        listed.resize(count);
    }

    void delete_failed(const std::vector<Index>& failed, std::size_t scan) {
        output_.flush();
        if (totals_.failed == 0)
            sink_.stop_unless_accepted({Check::convergence, setup_.simulates ? "setup.simulate" : "setup.detections",
                                        fmt::format("the estimate of track {} stopped being finite in the scan at {} s",
                                                    manager_.tracks[failed[0]].id, scene_.times[scan]),
                                        "Check the detections of that scan, the noise and the units."});
        for (const Index k : failed) manager_.tracks[k].status = Status::failed;
        totals_.failed += static_cast<double>(failed.size());
        list(Status::confirmed, reported_);
        filters_.pick(reported_);
    }

    void report(std::size_t scan) {
        const std::size_t count = reported_.size();
        const auto integers = [&](const char* name) {
            return reinterpret_cast<std::int64_t*>(output_.extend(name, count));
        };
        std::fill_n(integers("track_scan"), count, scan);
        std::int64_t *ids = integers("track_id"), *rows = integers("track_detection");
        for (std::size_t k = 0; k < count; ++k) {
            const Index taken = manager_.taken[reported_[k]];
            ids[k] = manager_.tracks[reported_[k]].id;
            rows[k] = taken == no_index ? -1 : static_cast<std::int64_t>(scene_.detections.row(scan, taken));
        }
        totals_.confirmed_hits += static_cast<double>(count) - static_cast<double>(std::count(rows, rows + count, -1));
        if (count == 0) return;
        for (const auto& [name, field] : {std::pair{"track_state", filters_.state},
                                          {"track_std", filters_.deviations},
                                          {"track_correlation", filters_.correlation}})
            filters_.picked().get(field, 0, count, output_.extend(name, count), field.count);
    }

    [[nodiscard]] std::vector<double> picked_positions(std::size_t count) const {
        std::vector<double> positions;
        for (std::size_t k = 0; k < count; ++k) {
            for (const std::size_t axis : setup_.system.sensor.axes)
                positions.push_back(filters_.picked().at(k, filters_.state.first + axis));
        }
        return positions;
    }

    void score(std::size_t scan, const std::vector<double>& positions) {
        std::vector<std::int64_t> ids;
        for (const Index k : reported_) ids.push_back(manager_.tracks[k].id);
        const Gospa::Score found = gospa_->score(scene_.truth, scan, positions, ids);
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
    FilterBank filters_;
    TrackManager manager_;
    std::optional<Gospa> gospa_;
    OutputBuffer output_;

    Totals totals_;
    std::vector<double> seconds_;       ///< The wall-clock time of each scan so far.
    std::vector<std::int64_t> owners_;  ///< Each detection's track, if the table is not sorted by time.

    std::vector<double> detections_;
    estimation::ColumnValues columns_;
    std::vector<Pair> pairs_;
    std::vector<Index> reported_;
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink) {
    return std::make_unique<TrackerSolver>(setup, target, sink);
}

}  // namespace orrery::tracker

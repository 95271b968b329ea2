#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/tracker/engine.hpp"

namespace orrery::tracker {
namespace {

/// A tracker that gets its scans one by one. The results are the confirmed tracks after the latest.
class OnlineTracker : public OnlineSolver {
public:
    OnlineTracker(const Setup& setup, const Parameters& parameters, const OnlineContext& context)
        : setup_(setup.keys, parameters), target_(context.target), sink_(context.sink) {
        if (context.previous != nullptr) {
            take_over(static_cast<OnlineTracker&>(*context.previous));
            return;
        }
        lay_out();
        take_scans(context.budget);  // Those that the project has.
    }

    void step(const StepArguments& arguments, Budget& budget) override {
        const StepArgument &detections = arguments["detections"], &given_time = arguments["time"];
        const std::size_t m = setup_.dimensions(), count = detections.values.size() / m;
        const auto& shape = detections.shape;
        if (!detections.values.empty() &&
            (shape.size() > 2 || ((shape.empty() ? 1 : shape.back()) != m && (m > 1 || shape.size() > 1))))
            detections.refuse("the data have the shape " + format_shape({shape.begin(), shape.end()}),
                              fmt::format("Give a row of {} components for each detection, without the time.", m));
        const double time = given_time.number();
        if (time_ && time <= *time_)
            given_time.refuse(fmt::format("the time {} is not after {}", time, *time_),
                              "Give all detections of one time in one step.");

        rows_.clear();
        for (std::size_t k = 0; k < count; ++k) {
            rows_.push_back(time);
            std::ranges::copy(detections.values.subspan(k * m, m), std::back_inserter(rows_));
        }
        const Setting key{
            .place = {.key = "detections"},
            .content = std::make_shared<const ArrayView>(ElementType::float64, Shape{count, 1 + m}, rows_.data())};
        Scene scene{{time}, time_};
        scene.detections = {checked_detections(setup_, key), 1 + m, scene.times, key};
        setup_.set_scene(std::move(scene));
        for (const Violation& violation : check_scans(setup_, rows_, target_.precision))
            sink_.stop_unless_accepted(violation);
        take_scans(budget);
    }

    void publish(std::string_view /*dataset*/) override {}

private:
    void make_engine() {
        engine_ =
            (target_.is_gpu() ? make_device_engine : make_cpu_engine)(setup_, setup_.given_scene().detections, target_);
    }

    void take_over(OnlineTracker& previous) {
        if (!previous.engine_) return;
        if (previous.setup_.system.motion.size() != setup_.system.motion.size())
            refuse_change_of("the number of states");
        if (previous.setup_.confirming.count != setup_.confirming.count)
            refuse_change_of("the hits that confirm a track");
        time_ = previous.time_;
        setup_.set_scene({{*time_}});
        make_engine();
        Archive::load(Archive::save([&](Archive& state) { state(*previous.engine_); }),
                      [&](Archive& state) { state(*engine_); });
    }

    void lay_out() {
        std::vector<Dataset> datasets;
        for (Dataset dataset : datasets_of(setup_, target_.precision)) {
            dataset.scalar = dataset.name == "time" || dataset.name.ends_with("_count");
            dataset.open_ended = !dataset.scalar;
            dataset.shape[0] = dataset.scalar ? 1 : 0;
            dataset.scales.clear();
            if (dataset.scalar || (dataset.name.find("track") != std::string::npos && dataset.name != "track_scan"))
                datasets.push_back(std::move(dataset));
        }
        sink_.lay_out(std::move(datasets));
    }

    void take_scans(const Budget& budget) {
        const std::vector<double>& times = setup_.given_scene().times;
        if (times.empty()) return;
        engine_ ? engine_->read_scene() : make_engine();
        for (std::size_t scan = 0; scan < times.size();) {
            if (scan > 0) budget.poll();
            engine_->advance(scan, times.size() - scan, [&](const ScanReport& report) { take(report, times[scan++]); });
        }
    }

    void take(const ScanReport& report, double time) {
        time_ = time;
        const auto publish_rows = [&](const std::string& name, auto values, std::size_t rows) {
            sink_.write(name, 0, std::as_bytes(std::span(values)));
            sink_.commit(name, rows);
        };
        const auto publish_count = [&](const std::string& name, std::size_t count) {
            publish_rows(name, std::array{static_cast<std::int64_t>(count)}, 1);
        };
        const std::size_t tracks = report.ids.size();
        std::vector<std::int64_t> taken;
        for (const Index detection : report.taken)
            taken.push_back(detection == no_index ? -1 : std::int64_t{detection});
        publish_rows("time", std::array{time}, 1);
        publish_count("confirmed_count", tracks);
        publish_count("tentative_count", report.tentative);
        publish_count("detection_count", report.owners.size());
        publish_rows("detection_track", report.owners, report.owners.size());
        publish_rows("track_id", report.ids, tracks);
        publish_rows("track_detection", std::span(taken), tracks);
        publish_rows("track_state", report.estimates[0], tracks);
        publish_rows("track_std", report.estimates[1], tracks);
        publish_rows("track_correlation", report.estimates[2], tracks);
        if (report.failed > 0) sink_.stop_unless_accepted(track_failure(setup_, report.first_failed, time));
    }

    Setup setup_;  ///< Its own, because its scene changes.
    const Target& target_;
    OnlineSink& sink_;
    std::unique_ptr<Engine> engine_;  ///< From the first scan on.
    std::optional<double> time_;
    std::vector<double> rows_;
};

}  // namespace

std::unique_ptr<OnlineSolver> make_online_solver(const Setup& setup, const Parameters& parameters,
                                                 const OnlineContext& context) {
    return std::make_unique<OnlineTracker>(setup, parameters, context);
}

}  // namespace orrery::tracker

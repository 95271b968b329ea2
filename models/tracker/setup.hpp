#pragma once

#include <mutex>

#include "models/estimation/gaussian.hpp"
#include "models/estimation/signals.hpp"
#include "models/model.hpp"
#include "models/tracker/scans.hpp"

namespace orrery::tracker {

/// `count` scans out of the last `window`.
struct MOfN {
    unsigned count, window;
};

/// The tracker's input, read from files or simulated.
struct Scene {
    std::vector<double> times;
    std::optional<double> time_before;  ///< Step by step: that of the scan before these.
    Scans detections, truth;

    /// Simulation only: the tables, and the target of each detection.
    std::vector<double> detection_rows, truth_rows;
    std::vector<std::int64_t> sources;
};

struct Setup {
    /// Throws InputError.
    Setup(Setting given, const Parameters& parameters);

    /// Also the number of measured components.
    [[nodiscard]] std::size_t dimensions() const { return system.sensor.size(); }
    [[nodiscard]] bool has_truth() const { return simulates || keys["truth"].given; }
    [[nodiscard]] bool is_greedy() const { return keys["association"].text() == "greedy"; }

    /// The ids of the true targets, if they are text.
    [[nodiscard]] std::vector<std::string> labels() const;

    /// For a simulation this has only the times. Throws InputError.
    [[nodiscard]] const Scene& given_scene() const;

    /// Step by step: replaces the scene.
    void set_scene(Scene scene) { scene_ = std::move(scene); }

    /// Whether R is singular in some scan.
    [[nodiscard]] bool has_exact_measurements() const;

    /// The time and the interval of these scans.
    [[nodiscard]] estimation::ColumnValues known(batch::Field scans) const;

    Setting keys;
    estimation::System system;
    estimation::Method method;
    batch::Reals starting_deviations;
    MOfN confirming, deleting;
    bool simulates, is_online;
    std::vector<std::pair<double, double>> region;

private:
    mutable std::mutex mutex_;
    mutable std::optional<Scene> scene_;
};

Scene read_scene(const Setup& setup);

/// The numbers of a table of detections. Throws InputError.
std::span<const double> checked_detections(const Setup& setup, const Setting& key);
Scene simulate_scene(const Setup& setup, std::uint64_t seed);

/// Fills `rows` with detections in SI units, with wrapped angles. They start at number `first` of the scan, and may go
/// on into later scans.
void read_detections(const Setup& setup, const Scans& detections, std::size_t scan, std::size_t first,
                     std::span<double> rows);

/// Evaluates graphs at one scan for each row of `columns`, which they read as the cells of port 0.
estimation::ColumnValues values_in_scan(const Setup& setup, std::size_t scan, const batch::Reals& graphs,
                                        const estimation::ColumnValues& columns);

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters);
std::vector<Dataset> datasets_of(const Setup& setup, Precision precision);
Remarks examine(const Setup& setup, Precision precision);

/// The checks of the scene's scans, with these rows of detections. Throws InputError.
std::vector<Violation> check_scans(const Setup& setup, std::span<const double> detections, Precision precision);

/// For a track whose estimate has stopped being finite.
Violation track_failure(const Setup& setup, std::int64_t id, double time);

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink);
std::unique_ptr<OnlineSolver> make_online_solver(const Setup& setup, const Parameters& parameters,
                                                 const OnlineContext& context);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

}  // namespace orrery::tracker

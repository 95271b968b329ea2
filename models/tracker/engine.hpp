#pragma once

#include <array>
#include <functional>

#include "compute/base/polymorphic.hpp"
#include "models/tracker/filter_bank.hpp"
#include "models/tracker/track_manager.hpp"

namespace orrery::tracker {

/// The outcome of one scan. Its arrays are valid only while it is being taken.
struct ScanReport {
    std::span<const std::int64_t> owners;  ///< The id of each detection's track.

    /// Of the confirmed tracks: their ids, their detections in the scan, and rows of `FilterBank::reported`.
    std::span<const std::int64_t> ids;
    std::span<const Index> taken;
    std::array<std::span<const std::byte>, 3> estimates;

    std::size_t gates = 0, pairs = 0, tentative = 0;
    std::size_t failed = 0;  ///< Tracks that stopped being finite.
    std::int64_t first_failed = 0;
    bool needed_host = false;  ///< A device left the association to the host.
    double seconds = 0;
};

/// Keeps the tracks where the target computes, and takes them through the scans.
class Engine : public Polymorphic {
public:
    using TakeReport = std::function<void(const ScanReport&)>;

    Engine(const Setup& setup, const Scans& detections, const Target& target)
        : setup_(setup), detections_(detections), filters_(setup, target), manager_(setup) {}

    void visit(Archive& state);

    /// Call when the setup has another scene, whose scans count from 0 again.
    void read_scene() { filters_.read_scene(); }

    /// Does up to `most` scans from `first` on. It may do none, but not for ever.
    virtual void advance(std::size_t first, std::size_t most, const TakeReport& take) = 0;

    /// A row for each tentative track.
    [[nodiscard]] std::vector<double> tentative_positions();

protected:
    /// For an engine that keeps the list of tracks elsewhere: copies it to `manager_`, or from there.
    virtual void fetch_tracks() {}
    virtual void send_tracks() {}

    const Setup& setup_;
    const Scans& detections_;
    FilterBank filters_;
    TrackManager manager_;
};

std::unique_ptr<Engine> make_cpu_engine(const Setup& setup, const Scans& detections, const Target& target);
std::unique_ptr<Engine> make_device_engine(const Setup& setup, const Scans& detections, const Target& target);

}  // namespace orrery::tracker

#pragma once

#include "models/tracker/device/block.hpp"

namespace orrery::tracker {

/// Finds the detections in each gate on a device, and assigns them there unless a cluster is large.
class DeviceAssociation {
public:
    /// The most that one thread solves. Its time grows with the cube of the size.
    static constexpr std::size_t most_tracks = 16, most_pairs = 64;

    struct Options {
        std::size_t components;
        bool wraps, is_greedy;
        std::size_t confirm_count;
        double gate_limit;
    };

    /// Fills `rows` with detections of the block, from that number on.
    using ReadPoints = std::function<void(std::size_t first, std::span<double> rows)>;

    DeviceAssociation(const BlockKernels& kernels, const Options& options);

    /// Uploads and bins the detections of a block, for up to `tracks` tracks. The records say which detections each
    /// scan has, and one more follows the last scan's. It completes and uploads them.
    void begin_block(std::vector<ScanRecord>& scans, const ReadPoints& read, std::size_t tracks);

    /// Sets `taken`, and the holders in `claims`.
    void associate(std::size_t scan, const Buffer& gates, const Buffer& tracks) const;

    /// In its place, for the block's first scan: each track's detection, as the host has found it.
    void impose(const std::vector<Index>& detections_of_tracks, std::size_t detections) const;

    /// The pairs of the last scan that was reached, in order.
    [[nodiscard]] std::vector<Pair> fetch_pairs(std::size_t count) const;

    std::size_t pair_capacity = 0;  ///< It may be raised between blocks.
    Buffer records, points, claims, taken;

private:
    void upload_points(std::size_t count, const ReadPoints& read);

    const BlockKernels& kernels_;
    Options options_;
    std::size_t tracks_ = 0;
    std::shared_ptr<const Kernel> bin_, gate_, associate_;
    Buffer axes_, heads_, links_, first_pairs_, pairs_, costs_, labels_, prices_, parents_;
};

}  // namespace orrery::tracker

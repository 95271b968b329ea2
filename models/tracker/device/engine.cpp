#include "models/tracker/engine.hpp"

#include <optional>

#include "compute/base/error.hpp"
#include "compute/base/stopwatch.hpp"
#include "models/tracker/device/association.hpp"

namespace orrery::tracker {
namespace {

Target with_small_workgroups(Target target) {
    if (target.workgroup == 0) target.workgroup = BlockKernels::workgroup;
    return target;
}

/// Launches a block of scans without waiting. The list of tracks and its length stay on the device, so each launch is
/// for as many tracks as there is room for. A scan that runs out of room, or has a large cluster, keeps the later ones
/// from running. The host then mends that, and starts the next block there.
class DeviceEngine : public Engine {
public:
    DeviceEngine(const Setup& setup, const Scans& detections, const Target& target)
        : Engine(setup, detections, with_small_workgroups(target)),
          kernels_(target),
          association_(kernels_, {setup.dimensions(), setup.system.sensor.wraps.back(), setup.is_greedy(),
                                  setup.confirming.count, filters_.gate_limit}) {
        if (detections.rows() >= UINT32_MAX) throw DeviceMemoryError("there are more than 2^32 detections");
        KernelSource common = kernels_.source();
        common.define("COMPONENTS", setup.dimensions())
            .define("STATES", setup.system.motion.size())
            .define("BELIEF_COLUMNS", filters_.beliefs.columns())
            .define("ESTIMATE_COLUMNS", filters_.estimates.columns())
            .define("KNOWN_COLUMNS", filters_.known.columns())
            .define("CONFIRM_COUNT", setup.confirming.count)
            .define("CONFIRM_WINDOW", setup.confirming.window)
            .define("DELETE_COUNT", setup.deleting.count)
            .define("DELETE_WINDOW", setup.deleting.window)
            .include_lanes(32)
            .include("models/tracker/logic.kernel")
            .include("models/tracker/device/ranks.kernel");
        steps_ = kernels_.compile(common, {"select", "compact", "check", "commit"});
        DeviceEngine::send_tracks();
    }

    void advance(std::size_t first, std::size_t most, const TakeReport& take) override {
        const Stopwatch clock;
        std::vector<ScanRecord> scans = plan_block(first, most);
        begin_block(first, scans);
        for (std::size_t scan = 0; scan + 1 < scans.size(); ++scan) launch_scan(scan);
        kernels_.stream.download(association_.records, 0, std::as_writable_bytes(std::span(scans)));
        const auto done = static_cast<std::size_t>(std::ranges::count(scans, 1U, &ScanRecord::is_reached)) - 1;
        count_ = scans[done].tracks;
        manager_.next_id = scans[done].next_id;
        if (done > 0) {
            take_reports(std::span(scans).first(done + 1), clock.seconds() / static_cast<double>(done), take);
            pairs_of_host_.reset();
        }
        const bool is_whole = done + 1 == scans.size();
        longest_block_ = is_whole ? std::min(2 * longest_block_, most_scans) : done + 1;
        if (!is_whole) mend(scans[done]);
    }

private:
    enum Step : std::uint8_t { select, compact, check, commit };

    /// Bounds on a block, and so on its memory: scans, and scans times tracks.
    static constexpr std::size_t most_scans = 256, most_items = std::size_t{1} << 20U;

    void fetch_tracks() override {
        manager_.tracks.resize(count_);
        kernels_.stream.download(tracks_, 0, std::as_writable_bytes(std::span(manager_.tracks)));
    }

    /// It follows `FilterBank::reset`. The filters also run on the places that no track has, so those are given values.
    void send_tracks() final {
        const std::size_t capacity = filters_.capacity();
        count_ = manager_.tracks.size();
        kernels_.reserve(tracks_, sizeof(Track) * capacity);
        kernels_.reserve(next_tracks_, sizeof(Track) * capacity);
        kernels_.reserve(next_taken_, sizeof(Index) * capacity);
        kernels_.stream.upload(tracks_, 0, std::as_bytes(std::span(manager_.tracks)));
        for (Buffer buffer : {filters_.next.buffer(), filters_.measured.buffer()})
            kernels_.fill(buffer, buffer.size(), 0);
    }

    void make_room(std::size_t tracks) {
        fetch_tracks();
        filters_.reset(tracks, filters_.belief_rows(count_));
        send_tracks();
    }

    /// The records of the next block's scans, and one for what follows. There is room for each scan's detections.
    std::vector<ScanRecord> plan_block(std::size_t first, std::size_t most) {
        std::vector<ScanRecord> scans(1);
        std::size_t needed = count_ + count_ / 8;
        for (std::size_t scan = first; scan < first + std::min(most, longest_block_); ++scan) {
            const auto detections = static_cast<Index>(detections_.count(scan));
            const std::size_t wanted = std::max(needed, detections + std::size_t{detections} / 2);
            if (scan > first && scans.size() * std::max(wanted, filters_.capacity()) > most_items) break;
            needed = wanted;
            scans.back().detections = detections;
            scans.push_back({.first_detection = scans.back().first_detection + detections});
        }
        if (needed > filters_.capacity()) make_room(needed + needed / 3);
        scans[0].is_reached = 1;
        scans[0].tracks = static_cast<Index>(count_);
        scans[0].next_id = static_cast<Index>(manager_.next_id);
        return scans;
    }

    void begin_block(std::size_t first, std::vector<ScanRecord>& scans) {
        const std::size_t count = scans.size() - 1, capacity = filters_.capacity();
        association_.begin_block(
            scans, [&](std::size_t k, std::span<double> rows) { read_detections(setup_, detections_, first, k, rows); },
            capacity);
        if (pairs_of_host_) association_.impose(manager_.taken, scans[0].detections);
        filters_.set_scan(first);
        // Each scan prepares the next, so the last reads one row more.
        const auto known = filters_.known_rows({first, count});
        std::vector<double> rows(known.begin(), known.end());
        rows.resize(rows.size() + filters_.known.columns());
        kernels_.upload<std::byte>(known_rows_, rounded_to(kernels_.precision, rows));
        kernels_.reserve(masks_, 3 * 32 * sizeof(Index) * flag_blocks());
        kernels_.fill(counts_, 3 * count * sizeof(Index) * flag_blocks(), 0);
        const std::size_t track_bytes = 16 + filters_.failure_column() * real_bytes(kernels_.precision),
                          bytes = 8 * std::size_t{scans.back().first_detection} + count * capacity * track_bytes;
        if (bytes / sizeof(Index) >= UINT32_MAX) throw DeviceMemoryError("a scan's report has more than 2^32 words");
        kernels_.reserve(reports_, bytes);
    }

    [[nodiscard]] std::size_t flag_blocks() const { return divide_up<std::size_t>(filters_.capacity(), 1024); }

    void launch_scan(std::size_t scan) const {
        const std::size_t capacity = filters_.capacity();
        const auto launch = [&](Step step, std::vector<KernelArgument> arguments) {
            arguments.insert(arguments.end(), {{"records", association_.records},
                                               {"masks", masks_},
                                               {"counts", counts_},
                                               {"scan", scan},
                                               {"blocks", flag_blocks()}});
            kernels_.launch(steps_[step], capacity, arguments);
        };
        if (scan > 0 || !pairs_of_host_) {
            filters_.predict_gates(capacity);
            association_.associate(scan, filters_.gates.buffer(), tracks_);
        }
        launch(select, {{"tracks", tracks_}, {"taken", association_.taken}, {"claims", association_.claims}});
        launch(compact, {{"tracks", tracks_},
                         {"taken", association_.taken},
                         {"claims", association_.claims},
                         {"points", association_.points},
                         {"beliefs", filters_.beliefs.buffer()},
                         {"next_tracks", next_tracks_},
                         {"next_taken", next_taken_},
                         {"next_beliefs", filters_.next.buffer()},
                         {"measured", filters_.measured.buffer()},
                         {"report", reports_},
                         {"capacity", capacity}});
        filters_.update(capacity);
        launch(check,
               {{"next_tracks", next_tracks_}, {"estimates", filters_.estimates.buffer()}, {"capacity", capacity}});
        launch(commit, {{"tracks", tracks_},
                        {"beliefs", filters_.beliefs.buffer()},
                        {"next_tracks", next_tracks_},
                        {"next_taken", next_taken_},
                        {"next_beliefs", filters_.next.buffer()},
                        {"estimates", filters_.estimates.buffer()},
                        {"report", reports_},
                        {"reals", reports_},
                        {"known", filters_.known.buffer()},
                        {"known_rows", known_rows_},
                        {"capacity", capacity},
                        {"pair_capacity", association_.pair_capacity}});
    }

    [[nodiscard]] ScanReport report_of(const ScanRecord& scan, const std::byte* bytes) const {
        const auto* ids = reinterpret_cast<const std::int64_t*>(bytes) + scan.detections;
        ScanReport report{.owners = {ids - scan.detections, ids},
                          .ids = {ids, scan.confirmed},
                          .gates = scan.tracks,
                          .pairs = scan.pairs,
                          .tentative = scan.tracks_after - scan.confirmed - scan.failed,
                          .failed = scan.failed,
                          .first_failed = scan.first_failed};
        bytes = reinterpret_cast<const std::byte*>(ids + scan.confirmed);
        for (std::size_t part = 0; part < report.estimates.size(); ++part) {
            report.estimates[part] = {bytes,
                                      scan.confirmed * filters_.reported[part].count * real_bytes(kernels_.precision)};
            bytes += report.estimates[part].size();
        }
        report.taken = {reinterpret_cast<const Index*>(bytes), scan.confirmed};
        return report;
    }

    /// Reports are read where they arrive. Only one that lies across two pieces is put together first.
    void take_reports(std::span<const ScanRecord> scans, double seconds, const TakeReport& take) {
        std::size_t scan = 0;
        const auto start_of = [&](std::size_t k) { return sizeof(Index) * scans[k].output_start; };
        const TakePiece take_piece = [&](std::size_t offset, std::span<const std::byte> piece) {
            const std::size_t end = offset + piece.size();
            const auto keep = [&](std::size_t up_to) {
                const auto part = piece.first(up_to - offset).subspan(std::max(start_of(scan), offset) - offset);
                straddling_.insert(straddling_.end(), part.begin(), part.end());
            };
            for (; scan + 1 < scans.size() && start_of(scan + 1) <= end; ++scan) {
                const bool is_whole = start_of(scan) >= offset;
                if (!is_whole) keep(start_of(scan + 1));
                ScanReport report =
                    report_of(scans[scan], is_whole ? piece.data() + (start_of(scan) - offset) : straddling_.data());
                report.seconds = seconds;
                report.needed_host = scan == 0 && pairs_of_host_;
                if (report.needed_host) report.pairs = *pairs_of_host_;
                take(report);
                straddling_.clear();
            }
            keep(end);
        };
        const std::size_t bytes = start_of(scans.size() - 1);
        if (bytes == 0) take_piece(0, {});
        kernels_.stream.download_in_pieces(reports_, bytes, take_piece, sizeof(std::int64_t));
    }

    void mend(const ScanRecord& scan) {
        if (scan.has_wide_gate != 0)
            throw DeviceError("a gate is too wide for the loops that the software driver of " +
                              kernels_.stream.device().info().label() + " allows. Use a real GPU, or --backend cpu");
        if (scan.pairs > association_.pair_capacity) {
            association_.pair_capacity = scan.pairs + std::size_t{scan.pairs} / 2;
        } else if (scan.has_large_cluster != 0) {
            fetch_tracks();
            manager_.associate(association_.fetch_pairs(scan.pairs), scan.detections, filters_.gate_limit);
            pairs_of_host_ = scan.pairs;
        } else {
            make_room(scan.tracks_after + std::size_t{scan.tracks_after} / 2);
        }
    }

    BlockKernels kernels_;
    DeviceAssociation association_;
    std::vector<std::shared_ptr<const Kernel>> steps_;
    Buffer tracks_, next_tracks_, next_taken_, known_rows_, masks_, counts_, reports_;
    Bytes straddling_;
    std::size_t count_ = 0, longest_block_ = most_scans;

    /// Set if the host has associated the next scan: its number of pairs.
    std::optional<std::size_t> pairs_of_host_;
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(const Setup& setup, const Scans& detections, const Target& target) {
    return std::make_unique<DeviceEngine>(setup, detections, target);
}

}  // namespace orrery::tracker

#include "models/tracker/device/association.hpp"

#include "compute/base/error.hpp"

namespace orrery::tracker {

DeviceAssociation::DeviceAssociation(const BlockKernels& kernels, const Options& options)
    : kernels_(kernels), options_(options) {
    KernelSource common = kernels.source();
    common.define("COMPONENTS", options.components)
        .define("GATE_COLUMNS", gate_columns(options.components))
        .define("WRAPS", options.wraps ? 1 : 0)
        .define("IS_GREEDY", options.is_greedy ? 1 : 0)
        .define("CONFIRM_COUNT", options.confirm_count)
        .define("MOST_TRACKS", most_tracks)
        .define("MOST_PAIRS", most_pairs);
    const auto compiled = kernels.compile(common, {"bin", "gate", "associate"});
    bin_ = compiled[0];
    gate_ = compiled[1];
    associate_ = compiled[2];
}

void DeviceAssociation::upload_points(std::size_t count, const ReadPoints& read) {
    const std::size_t m = options_.components, row_bytes = m * real_bytes(kernels_.precision);
    kernels_.reserve(points, count * row_bytes);
    const auto fill = [&]<class T>(T, std::size_t first, std::span<std::byte> piece) {
        constexpr std::size_t rows_at_once = 512;
        std::array<double, 3 * rows_at_once> rows{};
        const std::span values(reinterpret_cast<T*>(piece.data()), piece.size() / sizeof(T));
        for (std::size_t done = 0; done < values.size(); done += m * rows_at_once) {
            const std::span part(rows.data(), std::min(m * rows_at_once, values.size() - done));
            read(first + done / m, part);
            std::ranges::transform(part, values.data() + done, [](double value) { return static_cast<T>(value); });
        }
    };
    kernels_.stream.upload_in_pieces(
        points, 0, count * row_bytes,
        [&](std::size_t offset, std::span<std::byte> piece) {
            with_real_type(kernels_.precision, [&](auto zero) { fill(zero, offset / row_bytes, piece); });
        },
        row_bytes);
}

void DeviceAssociation::begin_block(std::vector<ScanRecord>& scans, const ReadPoints& read, std::size_t tracks) {
    const std::size_t count = scans.size() - 1, detections = scans.back().first_detection, m = options_.components;
    std::vector<double> axes{options_.gate_limit};
    std::size_t cells = 0, most = 1;
    for (ScanRecord& scan : std::span(scans).first(count)) {
        // Later gates are not known yet. Cells that are too small for one only double the work on its detections.
        std::array<double, 3> point{};
        const CellAxes chosen = choose_cells(scan.detections, m, {}, [&](std::size_t k) {
            read(scan.first_detection + k, {point.data(), m});
            return point.data();
        });
        for (const CellAxis& axis : chosen) axes.insert(axes.end(), {axis.low, axis.cells_per_unit, axis.last});
        scan.first_cell = static_cast<Index>(cells);
        cells += std::size_t{chosen[0].count()} * chosen[1].count() * chosen[2].count();
        most = std::max<std::size_t>(most, scan.detections);
    }
    tracks_ = tracks;
    pair_capacity = std::max(pair_capacity, 2 * tracks);
    if (4 * std::max({pair_capacity, detections, tracks}) > UINT32_MAX)
        throw DeviceMemoryError("a scan has more than 2^30 detections or gated pairs");
    kernels_.upload<ScanRecord>(records, scans);
    kernels_.upload<std::byte>(axes_, rounded_to(kernels_.precision, axes));
    upload_points(detections, read);
    kernels_.fill(heads_, 4 * cells, no_index);
    kernels_.fill(claims, 16 * detections, no_index);
    for (const auto& [buffer, bytes] : {std::pair{&links_, 4 * detections},
                                        {&first_pairs_, 4 * tracks},
                                        {&taken, 4 * tracks},
                                        {&parents_, 4 * tracks},
                                        {&labels_, 16 * tracks},
                                        {&prices_, 8 * most},
                                        {&pairs_, 16 * pair_capacity},
                                        {&costs_, real_bytes(kernels_.precision) * pair_capacity}})
        kernels_.reserve(*buffer, bytes);
    kernels_.launch(bin_, count * most,
                    {{"records", records},
                     {"axes", axes_},
                     {"points", points},
                     {"heads", heads_},
                     {"links", links_},
                     {"scans", count},
                     {"most", most}});
}

void DeviceAssociation::associate(std::size_t scan, const Buffer& gates, const Buffer& tracks) const {
    const DeviceLimits& limits = kernels_.stream.device().limits();
    const std::vector<KernelArgument> common{{"records", records}, {"axes", axes_},   {"tracks", tracks},
                                             {"pairs", pairs_},    {"costs", costs_}, {"first_pairs", first_pairs_},
                                             {"claims", claims},   {"taken", taken},  {"scan", scan}};
    std::vector arguments = common;
    arguments.insert(arguments.end(),
                     {{"points", points},
                      {"heads", heads_},
                      {"links", links_},
                      {"gates", gates},
                      {"capacity", pair_capacity},
                      {"most_steps", limits.truncates_loops ? 2 * limits.loop_iterations : UINT32_MAX}});
    kernels_.launch(gate_, tracks_, arguments);
    arguments = common;
    arguments.insert(arguments.end(), {{"labels", labels_}, {"prices", prices_}, {"parents", parents_}, {"turn"}});
    for (const std::size_t turn : {0U, 1U}) {
        arguments.back().value = turn;
        kernels_.launch(associate_, tracks_, arguments);
    }
}

void DeviceAssociation::impose(const std::vector<Index>& detections_of_tracks, std::size_t detections) const {
    std::vector<Index> words(4 * detections, no_index);
    for (Index track = 0; track < detections_of_tracks.size(); ++track) {
        if (const std::size_t detection = detections_of_tracks[track]; detection != no_index)
            words[4 * detection + 2] = track;
    }
    kernels_.stream.upload(claims, 0, std::as_bytes(std::span(words)));
    kernels_.stream.upload(taken, 0, std::as_bytes(std::span(detections_of_tracks)));
}

std::vector<Pair> DeviceAssociation::fetch_pairs(std::size_t count) const {
    std::vector<Index> words(4 * count), starts(tracks_ + 2);
    Bytes found(count * real_bytes(kernels_.precision));
    kernels_.stream.download({{&pairs_, 0, std::as_writable_bytes(std::span(words))}, {&costs_, 0, found}});
    const std::vector<double> costs = widened_from(kernels_.precision, found);
    // A counting sort by gate, and then each gate's few by point.
    std::vector<Pair> pairs(count);
    for (std::size_t k = 0; k < count; ++k) ++starts[words[4 * k] + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::size_t k = 0; k < count; ++k)
        pairs[starts[words[4 * k] + 1]++] = {words[4 * k], words[4 * k + 1], costs[k]};
    for (std::size_t gate = 0; gate < tracks_; ++gate)
        std::ranges::sort(pairs.begin() + starts[gate], pairs.begin() + starts[gate + 1], {}, &Pair::point);
    return pairs;
}

}  // namespace orrery::tracker

#include "models/step_functions/matrix/device_sweep.hpp"

#include <bit>

namespace orrery::step_functions {
namespace {

constexpr std::size_t join_workgroup = 128;

Buffer uploaded(Stream& stream, const std::vector<std::uint32_t>& numbers) {
    return stream.allocate_from(std::as_bytes(std::span(numbers)));
}

}  // namespace

DeviceSweep::DeviceSweep(const Assignment& assignment, const Panels& panels, Stream& stream, std::size_t memory_bytes)
    : job_(assignment),
      panels_(panels),
      stream_(stream),
      memory_bytes_(std::min(memory_bytes, 2 * stream.device().limits().buffer_bytes)),
      real_(real_bytes(job_.target.precision)),
      workgroup_(std::min({job_.target.workgroup > 0 ? job_.target.workgroup : 128, stream.device().limits().workgroup,
                           stream.device().limits().shared_bytes / (device_panel * real_)})),
      p_(stream.allocate_from(rounded_to(job_.target.precision, std::array{std::min(job_.setup.p, 1e30)}))),
      sweep_(sweep_kernel(job_.scaling.term())),
      find_peaks_(job_.scaling.term() == Term::power ? sweep_kernel(Term::largest) : nullptr),
      join_(
          stream.device().kernel(KernelSource{.precision = job_.target.precision, .workgroup = join_workgroup}.include(
              "models/step_functions/matrix/join_sums.kernel"))) {}

std::shared_ptr<const Kernel> DeviceSweep::sweep_kernel(Term term) const {
    const double p = job_.setup.p;
    KernelSource source{
        .precision = job_.target.precision, .workgroup = workgroup_, .shared_complexes = device_panel * workgroup_ / 2};
    return stream_.device().kernel(
        source.define("TERM", static_cast<std::size_t>(term))
            .define("PANEL", device_panel)
            .define("FLUSH_MARK", flush_mark)
            .define("WHOLE_P", term == Term::power && p <= 1024 && p == std::floor(p) ? static_cast<std::size_t>(p) : 0)
            .include("models/step_functions/matrix/sweep.kernel"));
}

std::size_t DeviceSweep::bytes_of(Side side, Span functions) const {
    std::size_t events = 0;
    for (const Span panel : functions.cut(device_panel)) events += panels_.at(side, panel.first).event_count;
    return 6 * real_ * (events + functions.count);
}

// Half of the memory is for functions, and half for sums.
std::size_t DeviceSweep::piece_size(const Tile& tile) const {
    const auto blocks_fit = [&](Side side, Span functions, std::size_t size) {
        return std::ranges::all_of(functions.cut(size),
                                   [&](Span part) { return bytes_of(side, part) <= memory_bytes_ / 4; });
    };
    std::size_t size = std::max(std::bit_ceil(std::max(tile.rows.count, tile.columns.count)), device_panel);
    while (size > device_panel &&
           (6 * real_ * size * size > memory_bytes_ / 2 || !blocks_fit(Side::rows, tile.rows, size) ||
            !blocks_fit(Side::columns, tile.columns, size)))
        size /= 2;
    return size;
}

DeviceSweep::Block DeviceSweep::upload(Side side, Span functions) const {
    Block block{.functions = functions.count};
    std::vector<std::uint32_t> starts{0};
    std::vector<PanelView> views;
    for (const Span panel : functions.cut(device_panel)) {
        const std::size_t count = views.emplace_back(panels_.at(side, panel.first)).event_count;
        starts.push_back(static_cast<std::uint32_t>(starts.back() + count));
        block.most_events = std::max(block.most_events, count);
    }
    block.panel_starts = uploaded(stream_, starts);
    block.events = stream_.allocate(4 * real_ * starts.back());
    for (std::size_t k = 0; k < views.size(); ++k)
        stream_.upload(block.events, 4 * real_ * starts[k], {views[k].events, 4 * real_ * views[k].event_count});

    starts = {0};
    std::vector<Step> steps;
    std::vector<double> numbers;
    for (std::size_t function = functions.first; function < functions.end(); ++function) {
        job_.scaling.steps_of(side, function, steps);
        numbers.insert(numbers.end(), {job_.scaling.start(), 0});
        for (const auto& [time, value] : steps) numbers.insert(numbers.end(), {time, value});
        numbers.insert(numbers.end(), {job_.scaling.never(), 0});
        starts.push_back(static_cast<std::uint32_t>(numbers.size() / 2));
    }
    block.step_starts = uploaded(stream_, starts);
    block.steps = stream_.allocate_from(rounded_to(job_.target.precision, numbers));
    return block;
}

// Blocks stay while there is room, as each is wanted for many tiles.
DeviceSweep::Block DeviceSweep::block(Side side, Span functions) {
    const std::pair key(job_.setup.is_symmetric() ? Side::rows : side, functions);
    if (const auto found = blocks_.find(key); found != blocks_.end()) return found->second;
    const std::size_t bytes = bytes_of(side, functions);
    if (block_bytes_ + bytes > memory_bytes_ / 4) {
        blocks_.clear();
        block_bytes_ = 0;
        stream_.empty_pool();
    }
    block_bytes_ += bytes;
    return blocks_[key] = upload(side, functions);
}

Buffer DeviceSweep::sweep(const Piece& piece, Term term, const Buffer& peaks, const std::stop_token& stop) {
    // The search after an event may take some fifty iterations, and a power as many more.
    const std::size_t iterations_an_event = term == Term::power ? 128 : 64;
    const auto goes_on = [&] {
        stream_.wait();
        return !stop.stop_requested();
    };
    const std::size_t entries = piece.rows.functions * piece.columns.functions, on_diagonal = piece.on_diagonal ? 1 : 0;
    const auto close_intervals = [&](const Block& own, const Block& other, std::size_t swapped) {
        Buffer sums = stream_.allocate(2 * real_ * entries);
        stream_.launch_in_parts(term == job_.scaling.term() ? sweep_ : find_peaks_,
                                divide_up(own.functions, device_panel) * divide_up(other.functions, workgroup_),
                                {{"events", own.events},
                                 {"panel_starts", own.panel_starts},
                                 {"steps", other.steps},
                                 {"step_starts", other.step_starts},
                                 {"sums", sums},
                                 {"peaks", peaks},
                                 {"p", p_},
                                 {"slots", own.functions},
                                 {"functions", other.functions},
                                 {"swapped", swapped},
                                 {"on_diagonal", on_diagonal}},
                                {own.most_events, iterations_an_event, goes_on});
        return sums;
    };
    const Buffer by_rows = close_intervals(piece.rows, piece.columns, 0),
                 by_columns = close_intervals(piece.columns, piece.rows, 1);
    Buffer joined = stream_.allocate(real_ * entries);
    stream_.launch(join_, divide_up(entries, join_workgroup),
                   {{"by_rows", by_rows},
                    {"by_columns", by_columns},
                    {"entries", joined},
                    {"rows", piece.rows.functions},
                    {"columns", piece.columns.functions},
                    {"on_diagonal", on_diagonal},
                    {"takes_largest", static_cast<std::size_t>(term == Term::largest)}});
    return joined;
}

void DeviceSweep::fetch(const Buffer& from, const Tile& tile, Span rows, Span columns, Bytes& to) const {
    to.resize(tile.size() * real_);
    if (from.size() == to.size()) {
        stream_.download(from, 0, to);
        return;
    }
    Bytes piece(from.size());
    stream_.download(from, 0, piece);
    for (std::size_t row = 0; row < rows.count; ++row)
        std::copy_n(
            &piece[row * columns.count * real_], columns.count * real_,
            &to[((rows.first - tile.rows.first + row) * tile.columns.count + columns.first - tile.columns.first) *
                real_]);
}

TileSums DeviceSweep::compute(const Tile& tile, const std::stop_token& stop) {
    TileSums sums;
    const std::size_t size = piece_size(tile);
    for (const Span rows : tile.rows.cut(size)) {
        for (const Span columns : tile.columns.cut(size)) {
            if ((tile.on_diagonal && columns.first < rows.first) || stop.stop_requested()) continue;
            const Piece piece{block(Side::rows, rows), block(Side::columns, columns),
                              tile.on_diagonal && rows == columns};
            const Buffer peaks = find_peaks_ ? sweep(piece, Term::largest, {}, stop) : Buffer();
            fetch(sweep(piece, job_.scaling.term(), peaks, stop), tile, rows, columns, sums.sums);
            if (find_peaks_) fetch(peaks, tile, rows, columns, sums.peaks);
        }
    }
    return sums;
}

}  // namespace orrery::step_functions

#include "models/step_functions/matrix/device_merge.hpp"

#include <bit>

namespace orrery::step_functions {
namespace {

constexpr std::size_t patch_rows = 16, patch_columns = 8;

/// The limits of one launch, per multiprocessor. Such a launch takes a few hundredths of a second.
constexpr std::size_t threads_per_launch = std::size_t{1} << 15U, iterations_per_launch = std::size_t{1} << 25U;

/// The iterations of the two binary searches at the start of a thread.
constexpr std::size_t search_iterations = 64;

/// The breakpoints whose terms are summed before being added to the total. A launch processes whole stages.
constexpr std::size_t stage_of(Term term) {
    return term == Term::power ? flush_period / 4 : flush_period;
}

/// Computing a power may take about fifty iterations by itself.
constexpr std::size_t iterations_per_stage(Term term) {
    return stage_of(term) * (term == Term::power ? 64 : 1) + search_iterations;
}

constexpr std::uint32_t word(std::size_t number) {
    return static_cast<std::uint32_t>(number);
}

}  // namespace

// Half of the memory is for functions, and a quarter for sums.
DeviceMerge::DeviceMerge(const MatrixJob& job, const PackedFunctions& functions, const Target& gpu,
                         std::size_t max_entries)
    : job_(job),
      functions_(functions),
      stream_(*gpu.stream),
      real_(real_bytes(job_.target.precision)),
      workgroup_(std::min(job_.target.workgroup > 0 ? job_.target.workgroup : patch_rows * patch_columns,
                          stream_.device().limits().workgroup)),
      max_threads_(std::min({stream_.device().limits().multiprocessors * threads_per_launch,
                             gpu.memory_bytes / 4 / (real_ * (job_.scaling.has_peaks() ? 2 : 1)),
                             stream_.device().limits().buffer_bytes / real_})),
      min_table_bytes_(std::min(gpu.memory_bytes / 16, std::size_t{1} << 20U)),
      merge_(kernel_for(job_.scaling.term())),
      find_peaks_(job_.scaling.has_peaks() ? kernel_for(Term::largest) : nullptr),
      p_(stream_.allocate_from(rounded_to(job_.target.precision, std::array{std::min(job_.setup.p, 1e30)}))),
      sums_(stream_.allocate(real_ * std::min(max_entries, max_threads_ + 1))),
      peaks_(find_peaks_ ? stream_.allocate(sums_.size()) : Buffer()),
      // Twice the size, because the pieces of a tile may split its rows and its columns differently.
      steps_(stream_.allocate(
          std::min({2 * functions.bytes(), gpu.memory_bytes / 2, stream_.device().limits().buffer_bytes}))) {}

std::size_t DeviceMerge::threads_for(Span rows, Span columns) {
    return round_up(rows.count, patch_rows) * round_up(columns.count, patch_columns);
}

DeviceMerge::Key DeviceMerge::key_of(Side side, Span functions) const {
    return {job_.setup.is_symmetric() ? Side::rows : side, functions};
}

std::shared_ptr<const Kernel> DeviceMerge::kernel_for(Term term) const {
    const double p = job_.setup.p;
    KernelSource source{.precision = job_.target.precision, .workgroup = workgroup_};
    return stream_.device().kernel(
        source.define("TERM", static_cast<std::size_t>(term))
            .define("STAGE", stage_of(term))
            .define("PATCH_ROWS", patch_rows)
            .define("PATCH_COLUMNS", patch_columns)
            .define("WHOLE_P", term == Term::power && p <= 1024 && p == std::floor(p) ? static_cast<std::size_t>(p) : 0)
            .include("models/step_functions/matrix/merge.kernel"));
}

// Rows are kept whole if possible, so that their sums can be downloaded in one copy.
std::vector<DeviceMerge::Piece> DeviceMerge::pieces_of(const TileSums& tile) const {
    const auto largest_part = [&](Side side, Span functions, auto threads) {
        const auto fits = [&](Span part) {
            return functions_.steps(side, part).size() <= steps_.size() / 2 && threads(part) <= max_threads_;
        };
        std::size_t size = functions.count;
        while (size > 1 && !std::ranges::all_of(functions.cut(size), fits)) size = divide_up(size, std::size_t{2});
        return size;
    };
    const std::size_t width =
        largest_part(Side::columns, tile.tile.columns, [](Span part) { return threads_for({0, 1}, part); });
    const std::size_t height =
        largest_part(Side::rows, tile.tile.rows, [&](Span part) { return threads_for(part, {0, width}); });
    std::vector<Piece> pieces;
    for (const Span rows : tile.tile.rows.cut(height)) {
        for (const Span columns : tile.tile.columns.cut(width)) {
            if (!tile.tile.on_diagonal || columns.end() > rows.first) pieces.push_back({&tile, rows, columns});
        }
    }
    return pieces;
}

std::size_t DeviceMerge::missing_bytes(const Piece& piece) const {
    const auto missing = [&](const Key& key) {
        return resident_.contains(key) ? 0 : functions_.steps(key.first, key.second).size();
    };
    const Key rows = key_of(Side::rows, piece.rows), columns = key_of(Side::columns, piece.columns);
    return missing(rows) + (rows == columns ? 0 : missing(columns));
}

std::size_t DeviceMerge::list(const Key& key, Launch& launch) {
    auto& records = resident_[key];
    if (records.empty()) {
        const auto steps = functions_.steps(key.first, key.second);
        stream_.upload(steps_, steps_used_, steps);
        records = functions_.records(key.first, key.second);
        for (auto& record : records) record.first_step += word(steps_used_ / (2 * real_));
        steps_used_ += steps.size();
    }
    const auto [place, is_new] = launch.listed.emplace(key, launch.functions.size());
    if (is_new) launch.functions.insert(launch.functions.end(), records.begin(), records.end());
    return place->second;
}

void DeviceMerge::add(const Piece& piece, Launch& launch) {
    const std::size_t first_row = list(key_of(Side::rows, piece.rows), launch),
                      first_column = list(key_of(Side::columns, piece.columns), launch);
    launch.pieces.push_back(piece);
    launch.records.push_back({word(launch.threads), word(launch.sums), word(piece.rows.count),
                              word(piece.columns.count), word(first_row), word(first_column),
                              first_row == first_column ? 1U : 0U});
    launch.threads += threads_for(piece.rows, piece.columns);
    launch.sums += piece.rows.count * piece.columns.count;
    launch.max_breakpoints = std::max(launch.max_breakpoints, std::size_t{launch.functions[first_row].breakpoints} +
                                                                  launch.functions[first_column].breakpoints);
}

// The pool reuses a buffer only for the same size, so sizes are rounded to a power of two.
Buffer DeviceMerge::uploaded(std::span<const std::byte> table) {
    Buffer buffer = stream_.allocate(std::bit_floor(std::max(2 * table.size(), min_table_bytes_)));
    stream_.upload(buffer, 0, table);
    return buffer;
}

void DeviceMerge::run(const Launch& launch, const std::stop_token& stop) {
    if (launch.pieces.empty()) return;
    const DeviceLimits limits = stream_.device().limits();
    const Buffer functions = uploaded(std::as_bytes(std::span(launch.functions))),
                 pieces = uploaded(std::as_bytes(std::span(launch.records)));
    const auto continues = [&] {
        stream_.wait();
        return !stop.stop_requested();
    };
    const auto merge = [&](const std::shared_ptr<const Kernel>& kernel, Term term, const Buffer& sums) {
        // With more threads than run at once, each stage takes longer, so a launch gets fewer stages.
        const std::size_t stages_per_launch = std::max<std::size_t>(
            limits.multiprocessors * iterations_per_launch / (launch.threads * iterations_per_stage(term)), 1);
        stream_.launch_in_parts(
            kernel, divide_up(launch.threads, workgroup_),
            {{"steps", steps_},
             {"functions", functions},
             {"pieces", pieces},
             {"sums", sums},
             {"peaks", peaks_},
             {"p", p_},
             {"piece_count", launch.pieces.size()}},
            {divide_up(launch.max_breakpoints, stage_of(term)),
             std::max(iterations_per_stage(term), limits.loop_iterations / stages_per_launch), continues});
    };
    if (find_peaks_) merge(find_peaks_, Term::largest, peaks_);
    merge(merge_, job_.scaling.term(), sums_);
    fetch(launch);
}

void DeviceMerge::fetch(const Launch& launch) {
    std::vector<Download> parts;
    const auto gather = [&](const Buffer& from, std::span<std::byte> TileSums::* to) {
        std::size_t offset = 0;
        for (const auto& [of, rows, columns] : launch.pieces) {
            const Tile& tile = of->tile;
            for (const Span run : rows.cut(columns == tile.columns ? rows.count : 1)) {
                const std::size_t first =
                    (run.first - tile.rows.first) * tile.columns.count + columns.first - tile.columns.first;
                const auto part = (of->*to).subspan(first * real_, run.count * columns.count * real_);
                if (offset > 0 && parts.back().to.data() + parts.back().to.size() == part.data()) {
                    parts.back().to = {parts.back().to.data(), parts.back().to.size() + part.size()};
                } else {
                    parts.push_back({&from, offset, part});
                }
                offset += part.size();
            }
        }
    };
    gather(sums_, &TileSums::sums);
    if (find_peaks_) gather(peaks_, &TileSums::peaks);
    stream_.download(parts);
}

void DeviceMerge::compute(std::span<const TileSums> tiles, const std::stop_token& stop) {
    Launch launch;
    for (const TileSums& tile : tiles) {
        for (const Piece& piece : pieces_of(tile)) {
            const bool is_full = steps_used_ + missing_bytes(piece) > steps_.size();
            if (is_full || launch.threads + threads_for(piece.rows, piece.columns) > max_threads_)
                run(std::exchange(launch, {}), stop);
            if (stop.stop_requested()) return;
            if (is_full) {
                resident_.clear();
                steps_used_ = 0;
                // A single pair of functions cannot be split further.
                if (const std::size_t bytes = missing_bytes(piece); bytes > steps_.size()) {
                    steps_ = {};
                    steps_ = stream_.allocate(bytes);
                }
            }
            add(piece, launch);
        }
    }
    run(launch, stop);
    tiles_ += tiles.size();
}

}  // namespace orrery::step_functions

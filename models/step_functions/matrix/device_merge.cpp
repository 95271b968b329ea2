#include "models/step_functions/matrix/device_merge.hpp"

#include <bit>

namespace orrery::step_functions {
namespace {

constexpr std::size_t patch_rows = 16, patch_columns = 8;

/// The limit of one launch, per multiprocessor. Such a launch takes a few hundredths of a second.
constexpr std::size_t iterations_per_launch = std::size_t{1} << 25U;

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

/// The device memory for each entry of a launch. Two earlier launches may still hold theirs for a download. A selection
/// may return an entry for both of its functions, with an index, in a buffer of twice the size.
std::size_t bytes_per_entry(const MatrixJob& job, TileBatch::Form form) {
    const std::size_t real = real_bytes(job.target.precision);
    return (job.scaling.has_peaks() ? 2 : 1) * (form == TileBatch::Form::nearest ? real + 4 * (real + 4) : 3 * real);
}

}  // namespace

const TileBatch& PendingBatch::wait() {
    // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): nothing else reads this memory, so it is finished in place.
    if (sums) place(&TileSums::sums, const_cast<std::byte*>(sums->wait().data()));
    if (peaks) place(&TileSums::peaks, const_cast<std::byte*>(peaks->wait().data()));
    // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
    return batch;
}

void PendingBatch::place(std::span<std::byte> TileSums::* which, std::byte* start) {
    for (TileSums& own : batch.tiles) {
        own.*which = {start, own.tile.size() * real};
        start += own.tile.size() * real;
    }
}

// Half of the memory is for functions, and a quarter for sums.
DeviceMerge::DeviceMerge(const MatrixJob& job, const PackedFunctions& functions, const Target& gpu,
                         TileBatch::Form form, std::size_t max_entries)
    : job_(job),
      functions_(functions),
      stream_(*gpu.stream),
      form_(form),
      real_(real_bytes(job_.target.precision)),
      workgroup_(std::min(job_.target.workgroup > 0 ? job_.target.workgroup : patch_rows * patch_columns,
                          stream_.device().limits().workgroup)),
      max_threads_(std::min({stream_.device().limits().multiprocessors * threads_per_launch,
                             gpu.memory_bytes / 4 / bytes_per_entry(job, form),
                             stream_.device().limits().buffer_bytes / real_})),
      sums_bytes_(real_ * std::min(max_entries, max_threads_ + 1)),
      min_table_bytes_(std::min(gpu.memory_bytes / 32, std::size_t{1} << 20U)),
      p_(stream_.allocate_from(rounded_to(job_.target.precision, std::array{std::min(job_.setup.p, 1e30)}))),
      // Twice the size, because the pieces of a tile may split its rows and its columns differently.
      steps_(stream_.allocate(
          std::min({2 * functions.bytes(), gpu.memory_bytes / 2, stream_.device().limits().buffer_bytes}))) {
    const Scaling::Constants constants = job_.scaling.constants();
    constants_ = stream_.allocate_from(std::as_bytes(std::span(&constants, 1)));
    compile();
}

std::size_t DeviceMerge::threads_for(Span rows, Span columns) {
    return round_up(rows.count, patch_rows) * round_up(columns.count, patch_columns);
}

DeviceMerge::Key DeviceMerge::key_of(Side side, Span functions) const {
    return {job_.setup.is_symmetric() ? Side::rows : side, functions};
}

KernelSource DeviceMerge::merge_source(Term term) const {
    const double p = job_.setup.p;
    KernelSource source{.precision = job_.target.precision, .workgroup = workgroup_};
    return source.define("TERM", static_cast<std::size_t>(term))
        .define("STAGE", stage_of(term))
        .define("PATCH_ROWS", patch_rows)
        .define("PATCH_COLUMNS", patch_columns)
        .define("WHOLE_P", term == Term::power && p <= 1024 && p == std::floor(p) ? static_cast<std::size_t>(p) : 0)
        .include("models/step_functions/matrix/pieces.kernel")
        .include("models/step_functions/matrix/merge.kernel");
}

KernelSource DeviceMerge::finish_source() const {
    KernelSource source{.precision = Precision::float64, .workgroup = workgroup_};
    return source.define("TERM", static_cast<std::size_t>(job_.scaling.term()))
        .define("WORDS", real_ / 4)
        .define("IS_ENDLESS", std::isinf(job_.setup.domain.end) ? 1 : 0)
        .include("models/step_functions/matrix/pieces.kernel")
        .include("models/step_functions/matrix/finish.kernel");
}

void DeviceMerge::compile() {
    std::vector<KernelSource> sources;
    std::vector<std::shared_ptr<const Kernel>*> places;
    const auto want = [&](std::shared_ptr<const Kernel>& place, KernelSource source) {
        places.push_back(&place);
        sources.push_back(std::move(source));
    };
    want(merge_, merge_source(job_.scaling.term()));
    if (job_.scaling.has_peaks()) want(find_peaks_, merge_source(Term::largest));
    if (form_ != TileBatch::Form::sums) want(finish_, finish_source());
    if (form_ == TileBatch::Form::nearest) want(select_, DeviceNearest::source(job_.setup, job_.target.precision));
    const auto kernels = stream_.device().kernels(sources);
    for (std::size_t k = 0; k < kernels.size(); ++k) *places[k] = kernels[k];
}

// Rows are kept whole if possible, so that their sums can be downloaded in one copy.
std::vector<DeviceMerge::Piece> DeviceMerge::pieces_of(const TileSums& tile) const {
    const auto largest_part = [&](Side side, Span functions, auto threads) {
        const auto fits = [&](Span part) {
            return functions_.bytes(side, part) <= steps_.size() / 2 && threads(part) <= max_threads_;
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
        return resident_.contains(key) ? 0 : functions_.bytes(key.first, key.second);
    };
    const Key rows = key_of(Side::rows, piece.rows), columns = key_of(Side::columns, piece.columns);
    return missing(rows) + (rows == columns ? 0 : missing(columns));
}

std::size_t DeviceMerge::list(const Key& key, Launch& launch) {
    auto& records = resident_[key];
    if (records.empty()) {
        functions_.upload(key.first, key.second, stream_, steps_, steps_used_);
        records = functions_.records(key.first, key.second);
        for (auto& record : records) record.first_step += word(steps_used_ / (2 * real_));
        steps_used_ += functions_.bytes(key.first, key.second);
    }
    const auto [place, is_new] = launch.listed.emplace(key, launch.functions.size());
    if (is_new) {
        launch.functions.insert(launch.functions.end(), records.begin(), records.end());
        for (std::size_t k = key.second.first; finish_ && k < key.second.end(); ++k)
            launch.endings.push_back(job_.scaling.ending(key.first, k));
    }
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
Buffer DeviceMerge::table_of(std::size_t bytes) {
    return stream_.allocate(std::bit_floor(std::max(2 * bytes, min_table_bytes_)));
}

Buffer DeviceMerge::uploaded(std::span<const std::byte> table) {
    Buffer buffer = table_of(table.size());
    stream_.upload(buffer, 0, table);
    return buffer;
}

void DeviceMerge::run(const Launch& launch, PendingBatch& pending, const std::function<void()>& poll) {
    if (launch.pieces.empty()) return;
    const DeviceLimits limits = stream_.device().limits();
    const Buffer functions = uploaded(std::as_bytes(std::span(launch.functions))),
                 pieces = uploaded(std::as_bytes(std::span(launch.records)));
    const Buffer sums = stream_.allocate(sums_bytes_), peaks = find_peaks_ ? stream_.allocate(sums_bytes_) : Buffer();
    const auto continues = [&] {
        stream_.wait();
        poll();
        return true;
    };
    const auto merge = [&](const std::shared_ptr<const Kernel>& kernel, Term term, const Buffer& to) {
        // With more threads than run at once, each stage takes longer, so a launch gets fewer stages.
        const std::size_t stages_per_launch = std::max<std::size_t>(
            limits.multiprocessors * iterations_per_launch / (launch.threads * iterations_per_stage(term)), 1);
        stream_.launch_in_parts(
            kernel, divide_up(launch.threads, workgroup_),
            {{"steps", steps_},
             {"functions", functions},
             {"pieces", pieces},
             {"sums", to},
             {"peaks", peaks},
             {"p", p_},
             {"piece_count", launch.pieces.size()}},
            {divide_up(launch.max_breakpoints, stage_of(term)),
             std::max(iterations_per_stage(term), limits.loop_iterations / stages_per_launch), continues});
    };
    if (find_peaks_) merge(find_peaks_, Term::largest, peaks);
    merge(merge_, job_.scaling.term(), sums);
    if (finish_) {
        stream_.launch(finish_, divide_up(launch.sums, workgroup_),
                       {{"pieces", pieces},
                        {"endings", uploaded(std::as_bytes(std::span(launch.endings)))},
                        {"constants", constants_},
                        {"sums", sums},
                        {"peaks", peaks},
                        {"piece_count", launch.pieces.size()},
                        {"count", launch.sums}});
    }
    if (!select_) {
        fetch(launch, sums, peaks, pending);
        return;
    }
    DeviceNearest nearest(job_.setup, job_.target.precision);
    for (std::size_t k = 0; k < launch.pieces.size(); ++k)
        nearest.add_block(launch.pieces[k].rows, launch.pieces[k].columns, launch.records[k].first_sum);
    nearest.select(
        stream_, select_, sums, [this](std::size_t bytes) { return table_of(bytes); }, pending.batch.nearest);
}

void DeviceMerge::fetch(const Launch& launch, const Buffer& sums, const Buffer& peaks, PendingBatch& pending) {
    const bool with_peaks = find_peaks_ && !finish_;
    std::size_t entries = 0;
    for (const TileSums& own : pending.batch.tiles) entries += own.tile.size();
    if (launch.pieces.size() == pending.batch.tiles.size() && launch.sums == entries) {
        pending.sums = stream_.start_download(sums);
        if (with_peaks) pending.peaks = stream_.start_download(peaks);
        return;
    }
    if (pending.assembled.bytes().empty()) {
        pending.assembled = LazyMemory(entries * real_ * (with_peaks ? 2 : 1));
        pending.place(&TileSums::sums, pending.assembled.bytes().data());
        if (with_peaks) pending.place(&TileSums::peaks, &pending.assembled.bytes()[entries * real_]);
    }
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
    gather(sums, &TileSums::sums);
    if (with_peaks) gather(peaks, &TileSums::peaks);
    stream_.download(parts);
}

PendingBatch DeviceMerge::begin(std::span<const Tile> tiles, const std::function<void()>& poll) {
    PendingBatch pending{{form_}, real_};
    for (const Tile& tile : tiles) pending.batch.tiles.push_back({tile});
    Launch launch;
    for (const TileSums& tile : pending.batch.tiles) {
        for (const Piece& piece : pieces_of(tile)) {
            const bool is_full = steps_used_ + missing_bytes(piece) > steps_.size();
            if (is_full || launch.threads + threads_for(piece.rows, piece.columns) > max_threads_) {
                run(std::exchange(launch, {}), pending, poll);
                poll();
            }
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
    run(launch, pending, poll);
    tiles_ += tiles.size();
    if (const auto before = std::exchange(last_sums_, pending.sums).lock()) (void)before->wait();
    return pending;
}

}  // namespace orrery::step_functions

#include <algorithm>
#include <bit>

#include "models/contrast_profile/ranker.hpp"
#include "models/series/device_windows.hpp"

namespace orrery::contrast_profile {
namespace {

using series::DeviceWindows, series::downloaded, series::uploaded;

// As in ranks.kernel.
constexpr std::size_t block = 8;
constexpr double far = 1e30;
static_assert(block == series::tile_side);

constexpr std::size_t threads = 128, selecting_threads = block * block;

/// The size limit, in reals, of each scratch buffer: maxima, products and new ranks.
constexpr std::size_t scratch_reals = std::size_t{1} << 26U;

struct DeviceRanks {
    Buffer distance, index;
};

enum class RankKernel : std::uint8_t { maxima, select, merge, score, exclude };

/// In the order of `RankKernel`.
std::vector<KernelSource> ranking_sources(const Target& target) {
    const auto source = [&](const std::string& name, KernelSource start = {.workgroup = threads}) {
        return series::series_source(target, start.include("models/contrast_profile/ranks.kernel"),
                                     "models/contrast_profile/" + name + ".kernel");
    };
    return {source("maxima", series::tile_source()),
            source("select", KernelSource{.workgroup = selecting_threads, .resident_groups = 16}.include_lanes(block)),
            source("merge"), source("score"), source("exclude")};
}

class DeviceRanker : public Ranker {
public:
    DeviceRanker(const Setup& setup, const Target& target, const series::Windows& positive, const RankTables& start)
        : setup_(setup),
          target_(target),
          stream_(*target.stream),
          kernels_(stream_.device().kernels(ranking_sources(target))),
          tile_rows_(series::tile_rows_for(target, setup.window,
                                           scratch_reals * block / std::max(positive.count(), setup.negative.count()))),
          rows_(target, positive, tile_rows_),
          own_columns_(rows_.without_tiles(target, positive)),
          positive_(upload(start.positive)),
          negative_(upload(start.negative)),
          scores_(stream_.allocate(positive.count() * real_bytes(target.precision))),
          counts_seen_(uploaded(stream_, std::vector<std::uint32_t>(setup.ranks + 1))),
          candidates_(series::uploaded_items<std::uint32_t>(
              stream_, positive.count(), [&](std::size_t i) { return positive.is_regular(i) ? 1U : 0U; })) {}

    [[nodiscard]] std::size_t tile_rows() const override { return tile_rows_; }

    /// Enough to fill the GPU, but few enough that a short round still reports progress and can be stopped.
    [[nodiscard]] std::size_t tiles_at_once() const override {
        const std::size_t groups_wanted = 12 * stream_.device().limits().multiprocessors;
        const std::size_t groups_per_tile =
            divide_up(std::max(rows_.count, setup_.negative.count()), series::tile_width);
        return std::min(divide_up(groups_wanted, groups_per_tile), divide_up(rows_.count, 3 * tile_rows_));
    }

    void search(const series::Windows& windows, std::size_t first_index) override {
        searched_.emplace(target_, windows);
        first_index_ = first_index;
    }

    void rank_positive(Rows rows) override { rank(rows, own_columns_, positive_, 0); }
    void rank_negative(Rows rows) override { rank(rows, *searched_, negative_, first_index_); }

    void exclude(const std::vector<std::uint32_t>& occurrences) override {
        stream_.launch_in_parts(kernel(RankKernel::exclude), divide_up(rows_.count, threads),
                                {{"occurrences", uploaded(stream_, occurrences)},
                                 {"candidates", candidates_},
                                 {"rows", rows_.count},
                                 {"exclusion", setup_.exclusion}},
                                {occurrences.size()});
    }

    std::vector<double> score(Rows rows, std::size_t frequency) override {
        stream_.launch(kernel(RankKernel::score), divide_up(rows.count, threads),
                       {{"positive", positive_.distance},
                        {"negative", negative_.distance},
                        {"candidates", candidates_},
                        {"scores", scores_},
                        {"counts_seen", counts_seen_},
                        {"first_row", rows.first},
                        {"rows", rows.count},
                        {"ranks", setup_.ranks},
                        {"frequency", frequency},
                        {"window", setup_.window}},
                       frequency);
        auto scores = series::downloaded_reals(target_, scores_, rows.first, rows.count);
        std::ranges::replace(scores, -1.0, NAN);
        return scores;
    }

    std::size_t max_contrasts() override {
        auto seen = downloaded<std::uint32_t>(stream_, counts_seen_, 0, setup_.ranks + 1);
        while (seen.size() > 1 && seen.back() == 0) seen.pop_back();
        return seen.size() - 1;
    }

    RankTables tables(Rows rows) override {
        const auto part = [&](const DeviceRanks& all) {
            Ranks some;
            some.distance =
                series::downloaded_reals(target_, all.distance, rows.first * setup_.ranks, rows.count * setup_.ranks);
            some.index =
                downloaded<std::uint32_t>(stream_, all.index, rows.first * setup_.ranks, rows.count * setup_.ranks);
            std::ranges::replace_if(some.distance, [](double distance) { return distance > far / 2; }, HUGE_VAL);
            return some;
        };
        return {part(positive_), part(negative_)};
    }

private:
    [[nodiscard]] DeviceRanks upload(const Ranks& ranks) const {
        const std::size_t entries = rows_.count * setup_.ranks;
        const bool is_new = ranks.index.empty();
        Buffer distances = with_real_type(target_.precision, [&]<class T>(T) {
            return series::uploaded_items<T>(stream_, entries, [&](std::size_t k) {
                return static_cast<T>(is_new ? far : std::min(ranks.distance[k], far));
            });
        });
        return {std::move(distances), series::uploaded_items<std::uint32_t>(stream_, entries, [&](std::size_t k) {
                    return is_new ? Ranks::missing : ranks.index[k];
                })};
    }

    [[nodiscard]] const std::shared_ptr<const Kernel>& kernel(RankKernel which) const {
        return kernels_[static_cast<std::size_t>(which)];
    }

    /// Sizes are rounded up to a power of two, so that the stream's pool can reuse the buffers.
    [[nodiscard]] Buffer scratch_buffer(std::size_t count, std::size_t bytes_each) const {
        return stream_.allocate(std::bit_ceil(count) * bytes_each);
    }

    void rank(Rows rows, const DeviceWindows& columns, const DeviceRanks& table, std::size_t first_index) {
        const std::size_t blocks = divide_up(columns.count + tile_rows_, block);
        const std::size_t capacity = std::min(scratch_reals, target_.memory_bytes / 128);
        const std::size_t max_rows = capacity / std::max({blocks, columns.restarts.size(), setup_.ranks});
        for (std::size_t first = rows.first; first < rows.end();) {
            Rows batch{first, std::min(tile_rows_, rows.end() - first)};
            const auto fits = [&](std::size_t end) {
                return end - first <= max_rows &&
                       (rows_.restarts_before(end) - rows_.restarts_before(first)) * columns.count <= capacity;
            };
            while (batch.end() < rows.end() && fits(batch.end() + tile_rows_))
                batch.count = std::min(batch.count + tile_rows_, rows.end() - first);
            select(batch, columns, maxima_of(batch, columns, blocks), blocks, table, first_index);
            first = batch.end();
        }
    }

    Buffer maxima_of(Rows rows, const DeviceWindows& columns, std::size_t blocks) {
        const std::size_t first_restart = rows_.restarts_before(rows.first),
                          restarts = rows_.restarts_before(rows.end()) - first_restart;
        Buffer maxima = scratch_buffer(rows.count * blocks, real_bytes(target_.precision));
        stream_.launch(kernel(RankKernel::maxima),
                       divide_up(rows.count, tile_rows_) * divide_up(blocks * block, series::tile_width),
                       {{"row_terms", rows_.terms},
                        {"column_terms", columns.terms},
                        {"row_restarts", rows_.restart_counts},
                        {"column_restarts", columns.restart_counts},
                        {"row_products", series::direct_products(target_, rows_, columns,
                                                                 {first_restart, restarts, columns.count, {0}})},
                        {"column_products",
                         series::direct_products(
                             target_, columns, rows_,
                             {0, columns.restarts.size(), rows.count, {static_cast<std::uint32_t>(rows.first)}})},
                        {"maxima", maxima},
                        {"first_row", rows.first},
                        {"end_row", rows.end()},
                        {"tile_rows", tile_rows_},
                        {"columns", columns.count},
                        {"blocks", blocks}},
                       tile_rows_ * series::iterations_per_row);
        return maxima;
    }

    void select(Rows rows, const DeviceWindows& columns, const Buffer& maxima, std::size_t blocks,
                const DeviceRanks& table, std::size_t first_index) {
        const std::size_t ranks = setup_.ranks, iterations_per_rank = 3 * (setup_.window + ranks) / block +
                                                                      2 * blocks / selecting_threads +
                                                                      2 * selecting_threads + 20;
        const DeviceRanks found{scratch_buffer(rows.count * ranks, real_bytes(target_.precision)),
                                scratch_buffer(rows.count * ranks, 4)};
        stream_.launch_in_parts(kernel(RankKernel::select), rows.count,
                                {{"row_samples", rows_.samples},
                                 {"row_terms", rows_.terms},
                                 {"column_samples", columns.samples},
                                 {"column_terms", columns.terms},
                                 {"maxima", maxima},
                                 {"current_distances", table.distance},
                                 {"distances", found.distance},
                                 {"indices", found.index},
                                 {"first_row", rows.first},
                                 {"tile_rows", tile_rows_},
                                 {"columns", columns.count},
                                 {"blocks", blocks},
                                 {"window", setup_.window},
                                 {"exclusion", setup_.exclusion},
                                 {"is_self", std::size_t{&columns == &own_columns_}},
                                 {"ranks", ranks}},
                                {ranks, iterations_per_rank});
        stream_.launch(kernel(RankKernel::merge), divide_up(rows.count, threads),
                       {{"new_distances", found.distance},
                        {"new_indices", found.index},
                        {"distances", table.distance},
                        {"indices", table.index},
                        {"first_row", rows.first},
                        {"rows", rows.count},
                        {"ranks", ranks},
                        {"first_index", first_index}},
                       2 * ranks);
    }

    const Setup& setup_;
    const Target& target_;
    Stream& stream_;
    std::vector<std::shared_ptr<const Kernel>> kernels_;
    std::size_t tile_rows_, first_index_ = 0;
    DeviceWindows rows_, own_columns_;
    std::optional<DeviceWindows> searched_;
    DeviceRanks positive_, negative_;
    Buffer scores_, counts_seen_, candidates_;
};

}  // namespace

std::unique_ptr<Ranker> make_device_ranker(const Setup& setup, const Target& target, const series::Windows& positive,
                                           const RankTables& start) {
    return std::make_unique<DeviceRanker>(setup, target, positive, start);
}

void compile_device_ranker(const Target& target) {
    series::compile_kernels(target, ranking_sources(target));
}

}  // namespace orrery::contrast_profile

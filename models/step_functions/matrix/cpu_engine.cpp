#include <deque>

#include "compute/cpu/dispatch.hpp"
#include "compute/cpu/threads.hpp"
#include "compute/system/machine.hpp"
#include "models/step_functions/matrix/engine.hpp"
#include "models/step_functions/matrix/panels.hpp"

namespace orrery::step_functions {

ORRERY_IN_EACH_INSTRUCTION_SET(std::remove_pointer_t<SweepKernel> sweep)

namespace {

/// Distributes pairs of panels, from one or several tiles, among threads.
class CpuEngine : public Engine {
public:
    CpuEngine(const MatrixJob& job, std::optional<CommonGrid> grid)
        : job_(job),
          grid_(std::move(grid)),
          sweep_(ORRERY_CHOSEN(sweep)),
          scratch_(cpu::thread_count() * sweep_scratch_bytes) {
        if (!grid_) panels_.emplace(job_.setup, job_.scaling, job_.target.precision);
    }

    void advance(Budget& budget, const Consumer& consume) override {
        if (panels_ && panels_->sort_some(budget)) return;
        const std::size_t threads = cpu::thread_count();
        budget.spend(64 * threads, [&](std::size_t count) { sweep_next(count); }, threads);
        TileBatch batch;
        std::vector<TileSums>& ready = batch.tiles;
        for (std::size_t k = 0; k < open_.size() && open_[k].last_pair <= pairs_done_; ++k)
            ready.push_back(open_[k].sums);
        tiles_done_ += ready.size();
        if (!ready.empty()) consume(batch);
        for (std::size_t k = 0; k < ready.size(); ++k, open_.pop_front())
            spare_.push_back(std::move(open_.front().buffer));
    }

    [[nodiscard]] std::map<std::string, std::size_t> shares() const override { return {{"cpu", tiles_done_}}; }

private:
    /// Holds the sums of a tile, followed by its peaks. It is not cleared, so its page faults occur in the worker
    /// threads.
    using TileBuffer = std::unique_ptr<std::byte[]>;  // NOLINT(modernize-avoid-c-arrays): a vector would clear it.

    struct OpenTile {
        TileBuffer buffer;
        TileSums sums;
        std::size_t last_pair = 0;  ///< The tile is ready once this many pairs are done in total.
    };

    /// Two panels, and the place of their sums in a tile.
    struct Pair {
        Span rows, columns;
        bool on_diagonal;
        std::byte *sums, *peaks;
        std::size_t row_length;
    };

    void sum(const Pair& pair, std::byte* scratch) const {
        if (grid_) {
            grid_->sum(pair.rows, pair.columns, pair.on_diagonal, pair.sums, pair.row_length, scratch);
            return;
        }
        sweep_({panels_->at(Side::rows, pair.rows.first), panels_->at(Side::columns, pair.columns.first),
                job_.scaling.term(), job_.setup.p, job_.scaling.start(), pair.sums, pair.peaks, pair.row_length},
               job_.target.precision, scratch);
    }

    void open_next_tile() {
        const Tile& tile = job_.queue[tiles_done_ + open_.size()];
        const std::size_t real = real_bytes(job_.target.precision), bytes = tile.size() * real;
        const bool has_peaks = job_.scaling.has_peaks();
        if (spare_.empty()) {
            const std::size_t block = job_.setup.block_size(), most = std::min(block, job_.setup.functions.count) *
                                                                      std::min(block, job_.setup.columns().count);
            spare_.emplace_back(new std::byte[most * real * (has_peaks ? 2 : 1)]);
        }
        const std::span buffer(spare_.back().get(), bytes * (has_peaks ? 2 : 1));
        const TileSums sums{tile, buffer.first(bytes), buffer.subspan(bytes)};
        open_.push_back({std::move(spare_.back()), sums});
        spare_.pop_back();
        for (const Span rows : tile.rows.cut(cpu_panel)) {
            for (const Span columns : tile.columns.cut(cpu_panel)) {
                if (tile.on_diagonal && columns.first < rows.first) continue;
                const std::size_t corner =
                    ((rows.first - tile.rows.first) * tile.columns.count + columns.first - tile.columns.first) * real;
                pairs_.push_back({rows, columns, tile.on_diagonal && rows == columns, &sums.sums[corner],
                                  has_peaks ? &sums.peaks[corner] : nullptr, tile.columns.count});
            }
        }
        open_.back().last_pair = pairs_done_ + pairs_.size();
    }

    void sweep_next(std::size_t count) {
        while (pairs_.size() < count && tiles_done_ + open_.size() < job_.queue.size()) open_next_tile();
        count = std::min(count, pairs_.size());
        cpu::parallel_for(count, count << 16U, [&](std::size_t begin, std::size_t end, std::size_t thread) {
            for (std::size_t k = begin; k < end; ++k) sum(pairs_[k], scratch_.data() + thread * sweep_scratch_bytes);
        });
        pairs_.erase(pairs_.begin(), pairs_.begin() + static_cast<std::ptrdiff_t>(count));
        pairs_done_ += count;
    }

    MatrixJob job_;
    std::optional<CommonGrid> grid_;
    std::optional<Panels> panels_;
    SweepKernel sweep_;
    AlignedMemory scratch_;
    std::deque<OpenTile> open_;
    std::deque<Pair> pairs_;
    std::vector<TileBuffer> spare_;
    std::size_t tiles_done_ = 0, pairs_done_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_cpu_engine(const MatrixJob& job, std::optional<CommonGrid> grid) {
    return std::make_unique<CpuEngine>(job, std::move(grid));
}

}  // namespace orrery::step_functions

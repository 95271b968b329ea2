#include <fmt/format.h>

#include <cmath>

#include "compute/cpu/threads.hpp"
#include "compute/system/machine.hpp"
#include "models/step_functions/analysis/embedding.hpp"
#include "models/step_functions/analysis/neighbours.hpp"
#include "models/step_functions/analysis/overview.hpp"
#include "models/step_functions/matrix/engine.hpp"

namespace orrery::step_functions {
namespace {

Shape matrix_shape(const Setup& setup) {
    const std::size_t n = setup.functions.count;
    return setup.layout == Layout::condensed ? Shape{n * (n - 1) / 2} : Shape{n, setup.columns().count};
}

Shape tile_counts(const Setup& setup) {
    return {divide_up(setup.functions.count, setup.block_size()), divide_up(setup.columns().count, setup.block_size())};
}

/// Writes a band of a tile's rows as columns of its transpose. For a diagonal tile, `to` is the tile itself.
void transpose(const TileSums& from, Span band, Precision precision, std::byte* to) {
    const Tile& tile = from.tile;
    const std::size_t rows = tile.rows.count, columns = tile.columns.count;
    with_real_type(precision, [&]<class T>(T) {
        const auto* in = reinterpret_cast<const T*>(from.sums.data());
        auto* out = reinterpret_cast<T*>(to);
        for (std::size_t j = 0; j < columns; ++j) {
            for (std::size_t i = band.first, end = std::min(band.end(), tile.on_diagonal ? j : rows); i < end; ++i)
                out[j * rows + i] = in[i * columns + j];
        }
    });
}

/// For a project without a matrix: all its results are written at the start.
class FunctionsSolver : public Solver {
public:
    FunctionsSolver(const Setup& setup, Sink& sink) : setup_(setup), sink_(sink) {}

    void start() override { publish_function_outputs(setup_, sink_); }
    void visit(Archive& /*state*/) override {}
    [[nodiscard]] bool is_finished() const override { return true; }
    void advance(Budget& /*budget*/) override {}
    [[nodiscard]] Progress progress() const override { return {1, "writing the functions"}; }

private:
    const Setup& setup_;
    Sink& sink_;
};

/// Tiles are consumed in queue order, whichever is ready first. So a checkpoint needs only their count, and results do
/// not depend on threads or devices.
class MatrixSolver : public Solver {
public:
    MatrixSolver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          target_(target),
          sink_(sink),
          scaling_(setup, target.precision),
          queue_(tile_queue(setup)),
          tile_counts_(tile_counts(setup)),
          neighbours_(setup),
          overviews_(Overview::all_for(setup)) {
        for (const Tile& tile : queue_) steps_before_.push_back(steps_before_.back() + tile.steps);
    }

    void start() override {
        publish_function_outputs(setup_, sink_);
        sink_.publish("block_size", std::vector{static_cast<std::int64_t>(setup_.block_size())});
        sink_.publish("tiles_done", std::vector<std::int64_t>(count_of(tile_counts_)), tile_counts_[1]);
    }

    void visit(Archive& state) override {
        state(done_, neighbours_);
        for (Overview& overview : overviews_) state(overview);
        if (state.is_loading() && done_ > 0)
            sink_.note(fmt::format("{} of {} tiles were done before the run was resumed", done_, queue_.size()));
    }

    [[nodiscard]] bool is_finished() const override { return is_analysed_; }

    void advance(Budget& budget) override {
        if (done_ < queue_.size()) compute_tiles(budget);
        if (done_ == queue_.size()) analyse(budget);
    }

    [[nodiscard]] Progress progress() const override {
        const double tiles = steps_before_[done_] / steps_before_.back(),
                     for_embedding = setup_.embedding > 0 ? 0.2 : 0;
        return {(1 - for_embedding) * tiles + for_embedding * (1 - std::exp(-embedding_passes_ / 40)),
                embedding_passes_ > 0 ? "embedding" : fmt::format("{} of {} tiles", done_, queue_.size())};
    }

    void flush() override {
        for (const Overview& overview : overviews_) overview.publish(sink_);
        sink_.commit("tiles_done", tile_counts_[0]);
    }

private:
    void compute_tiles(Budget& budget) {
        if (!engine_) {
            sink_.begin_stage("the matrix");
            const MatrixJob job{setup_, target_, scaling_, std::span(queue_).subspan(done_)};
            auto grid = target_.is_cpu() ? CommonGrid::of(setup_, scaling_, target_.precision) : std::nullopt;
            if (grid) scaling_.end_together();
            engine_ = target_.is_gpu() ? make_device_engine(job) : make_cpu_engine(job, std::move(grid));
        }
        engine_->advance(budget, [&](const TileBatch& batch) { take(batch); });
        if (done_ < queue_.size()) return;
        if (setup_.stores_matrix()) sink_.commit(setup_.matrix_name, matrix_shape(setup_)[0]);
        for (const auto& [device, tiles] : engine_->shares()) {
            if (tiles > 0) sink_.note(fmt::format("{} did {} of {} tiles", device, tiles, queue_.size()));
        }
        engine_.reset();
    }

    /// The embedding has no checkpoint of its own, so a resumed run repeats it.
    void analyse(const Budget& budget) {
        sink_.begin_stage("neighbours and embedding");
        if (setup_.neighbours > 0) neighbours_.publish(sink_, target_.precision);
        if (setup_.embedding > 0) {
            flush();
            publish_embedding(setup_, target_.precision, sink_, [&] {
                ++embedding_passes_;
                budget.poll();
            });
        }
        is_analysed_ = true;
    }

    /// Converts sums to entries. Returns the entries of each tile, followed by the transposed tiles that are needed.
    std::vector<Entries> to_entries(std::span<const TileSums> tiles, std::size_t size, TileBatch::Form form) {
        struct Band {
            const TileSums* of;
            Span rows;
            std::byte* mirror;
        };
        const Precision precision = target_.precision;
        const bool mirrors = setup_.is_symmetric() && (setup_.layout == Layout::square || setup_.neighbours > 0);
        if (mirrors && mirrored_.bytes().size() < size * real_bytes(precision))
            mirrored_ = LazyMemory(std::max(size, entries_per_batch) * real_bytes(precision));
        std::vector<Entries> entries;
        for (const TileSums& sums : tiles) entries.push_back({sums.tile.rows, sums.tile.columns, precision, sums.sums});
        std::vector<Band> bands;
        std::byte* buffer = mirrored_.bytes().data();
        for (const TileSums& sums : tiles) {
            const Tile& tile = sums.tile;
            std::byte* mirror = tile.on_diagonal ? sums.sums.data() : nullptr;
            if (mirrors && !tile.on_diagonal) {
                mirror = std::exchange(buffer, buffer + sums.sums.size());
                entries.push_back({tile.columns, tile.rows, precision, {mirror, sums.sums.size()}});
            }
            for (const Span rows : Span{0, tile.rows.count}.cut(16)) bands.push_back({&sums, rows, mirror});
        }
        cpu::parallel_for(bands.size(), 2 * size, [&](std::size_t begin, std::size_t end, std::size_t) {
            for (const auto& [of, rows, mirror] : std::span(bands).subspan(begin, end - begin)) {
                for (std::size_t row = rows.first; form == TileBatch::Form::sums && row < rows.end(); ++row)
                    scaling_.finish_row(*of, row);
                if (mirror != nullptr) transpose(*of, rows, precision, mirror);
            }
        });
        return entries;
    }

    void take(const TileBatch& batch) {
        neighbours_.take(batch.nearest);
        for (std::span tiles(batch.tiles); batch.form != TileBatch::Form::nearest && !tiles.empty();) {
            std::size_t count = 1, size = tiles[0].tile.size();
            while (count < tiles.size() && size + tiles[count].tile.size() <= entries_per_batch)
                size += tiles[count++].tile.size();
            const std::vector<Entries> entries = to_entries(tiles.first(count), size, batch.form);
            for (Overview& overview : overviews_) overview.take(std::span(entries).first(count));
            if (setup_.neighbours > 0) neighbours_.take(entries);
            store(entries);
            tiles = tiles.subspan(count);
        }
        for (const TileSums& sums : batch.tiles) {
            mark_done(sums.tile.rows, sums.tile.columns);
            if (setup_.is_symmetric() && !sums.tile.on_diagonal) mark_done(sums.tile.columns, sums.tile.rows);
        }
        done_ += batch.tiles.size();
    }

    void store(std::span<const Entries> batch) {
        if (setup_.layout == Layout::none) return;
        const std::size_t length = setup_.columns().count;
        const bool is_condensed = setup_.layout == Layout::condensed;
        std::vector<DatasetPart> rows;
        for (const Entries& entries : batch) {
            for (std::size_t row = entries.rows.first; row < entries.rows.end(); ++row) {
                const std::size_t first = std::max(entries.columns.first, is_condensed ? row + 1 : 0);
                if (first >= entries.columns.end()) break;
                entries.with_row(row, [&](auto values) {
                    rows.push_back({is_condensed ? condensed_place(length, row, first) : row * length + first,
                                    std::as_bytes(values.subspan(first - entries.columns.first))});
                });
            }
        }
        sink_.write_parts(setup_.matrix_name, rows);
    }

    void mark_done(Span rows, Span columns) {
        const std::size_t block = setup_.block_size();
        const std::int64_t done = 1;
        sink_.write("tiles_done", rows.first / block * tile_counts_[1] + columns.first / block,
                    std::as_bytes(std::span(&done, 1)));
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    Scaling scaling_;
    std::vector<Tile> queue_;
    Shape tile_counts_;
    std::vector<double> steps_before_{0};  ///< The cumulative cost of the queue.
    std::size_t done_ = 0;
    double embedding_passes_ = 0;
    bool is_analysed_ = false;
    Neighbours neighbours_;
    std::vector<Overview> overviews_;
    LazyMemory mirrored_;
    std::unique_ptr<Engine> engine_;
};

}  // namespace

void declare_matrix(const Setup& setup, Precision precision, std::vector<Dataset>& datasets) {
    const ElementType real = real_element(precision);
    const std::size_t n = setup.functions.count;
    datasets.push_back({.name = "block_size", .element = ElementType::int64, .shape = {1}, .scalar = true});
    datasets.push_back({"tiles_done", ElementType::int64, tile_counts(setup)});
    if (setup.stores_matrix())
        datasets.push_back(
            {.name = setup.matrix_name, .element = real, .shape = matrix_shape(setup), .mask = "tiles_done"});
    for (const Overview& overview : Overview::all_for(setup)) datasets.push_back(overview.dataset());
    if (setup.neighbours > 0) {
        datasets.push_back({.name = "neighbor_index",
                            .element = ElementType::int64,
                            .shape = {n, setup.neighbours},
                            .diagnostic = true});
        datasets.push_back({"neighbor_distance", real, {n, setup.neighbours}});
    }
    if (setup.embedding > 0)
        datasets.insert(datasets.end(),
                        {{"embedding", real, {n, setup.embedding}}, {"eigenvalues", real, {setup.embedding}}});
}

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink) {
    if (!setup.has_matrix()) return std::make_unique<FunctionsSolver>(setup, sink);
    return std::make_unique<MatrixSolver>(setup, target, sink);
}

}  // namespace orrery::step_functions

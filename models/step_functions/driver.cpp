#include <fmt/format.h>

#include <numeric>

#include "compute/base/stopwatch.hpp"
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

/// Some rows of a tile, counted from its first, become columns of its transpose. On the diagonal `to` is the tile
/// itself.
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

/// Tiles are taken in the order of the queue, whichever is ready first. So a checkpoint is a count, and no result
/// depends on threads or devices.
class Driver {
public:
    Driver(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume)
        : setup_(setup),
          target_(target),
          sink_(sink),
          scaling_(setup, target.precision),
          queue_(tile_queue(setup)),
          tile_counts_(tile_counts(setup)),
          neighbours_(setup, resume),
          overviews_(Overview::all_for(setup)) {
        if (resume == nullptr) {
            sink.publish("block_size", std::vector{static_cast<std::int64_t>(setup.block_size())});
            sink.publish("tiles_done", std::vector<std::int64_t>(count_of(tile_counts_)), tile_counts_[1]);
            return;
        }
        done_ = resume->get<std::size_t>("tiles").at(0);
        for (Overview& overview : overviews_) overview.restore(*resume);
    }

    bool run() {
        try {
            sink_.begin_stage("the matrix");
            compute_tiles();
            sink_.begin_stage("findings");
            if (setup_.neighbours > 0) neighbours_.publish(sink_, target_.precision);
            if (setup_.embedding > 0) embed();
            return true;
        } catch (const Stopped&) {
            return false;
        }
    }

private:
    struct Stopped {};

    void heed_requests() {
        const auto bookmark = [&] {
            Checkpoint checkpoint;
            checkpoint.put("tiles", std::vector{done_});
            neighbours_.save(checkpoint);
            for (const Overview& overview : overviews_) overview.save(checkpoint);
            show();
            return checkpoint;
        };
        if (!sink_.may_go_on(bookmark)) throw Stopped();
    }

    void show() {
        for (const Overview& overview : overviews_) overview.publish(sink_);
        sink_.commit("tiles_done", tile_counts_[0]);
        since_shown_.restart();
    }

    void compute_tiles() {
        const auto steps_of = [&](std::size_t tiles) {
            return std::transform_reduce(queue_.data(), queue_.data() + tiles, 0.0, std::plus(),
                                         std::mem_fn(&Tile::steps));
        };
        const std::size_t done_before = done_;
        const double all_steps = steps_of(queue_.size()) / (setup_.embedding > 0 ? tiles_share : 1);
        double steps = steps_of(done_);
        const auto engine = (target_.stream != nullptr ? make_device_engine : make_cpu_engine)(
            {setup_, target_, scaling_, std::span(queue_).subspan(done_)});
        while (done_ < queue_.size()) {
            heed_requests();
            engine->advance([&](std::span<const TileSums> tiles) {
                while (!tiles.empty()) {
                    std::size_t count = 1, entries = tiles[0].tile.size();
                    while (count < tiles.size() && entries + tiles[count].tile.size() <= entries_per_batch)
                        entries += tiles[count++].tile.size();
                    take(tiles.first(count), entries);
                    for (const TileSums& sums : tiles.first(count)) steps += sums.tile.steps;
                    done_ += count;
                    sink_.progress(steps / all_steps, fmt::format("{} of {} tiles", done_, queue_.size()));
                    tiles = tiles.subspan(count);
                }
            });
            if (sink_.is_watched() && since_shown_.seconds() > 0.1) show();
        }
        show();
        if (setup_.stores_matrix()) sink_.commit(setup_.matrix_name, matrix_shape(setup_)[0]);
        for (const auto& [device, tiles] : engine->shares()) {
            if (tiles > 0) sink_.note(fmt::format("{} did {} of {} tiles", device, tiles, queue_.size()));
        }
        if (done_before > 0)
            sink_.note(fmt::format("{} of {} tiles were done before the run was resumed", done_before, queue_.size()));
    }

    /// Turns sums into entries. Returns those of each tile, and then the mirror images that are needed.
    std::vector<Entries> finish(std::span<const TileSums> tiles, std::size_t size) {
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
                for (std::size_t row = rows.first; row < rows.end(); ++row) scaling_.finish_row(*of, row);
                if (mirror != nullptr) transpose(*of, rows, precision, mirror);
            }
        });
        return entries;
    }

    void take(std::span<const TileSums> tiles, std::size_t size) {
        const std::vector<Entries> batch = finish(tiles, size);
        for (Overview& overview : overviews_) overview.take(std::span(batch).first(tiles.size()));
        if (setup_.neighbours > 0) neighbours_.take(batch);
        store(batch);
        for (const TileSums& sums : tiles) {
            mark_done(sums.tile.rows, sums.tile.columns);
            if (setup_.is_symmetric() && !sums.tile.on_diagonal) mark_done(sums.tile.columns, sums.tile.rows);
        }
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

    // It cannot be resumed part of the way, so a short one is not stopped.
    void embed() {
        const Stopwatch clock;
        publish_embedding(setup_, target_.precision, sink_, [&, passes = 0.0]() mutable {
            sink_.progress(1 - (1 - tiles_share) * std::exp(-++passes / 40), "embedding");
            if (clock.seconds() > 1) heed_requests();
        });
    }

    /// Of the progress of a run that has an embedding.
    static constexpr double tiles_share = 0.8;

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    Scaling scaling_;
    std::vector<Tile> queue_;
    Shape tile_counts_;
    std::size_t done_ = 0;
    Neighbours neighbours_;
    std::vector<Overview> overviews_;
    LazyMemory mirrored_;
    Stopwatch since_shown_;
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

bool drive(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume) {
    return Driver(setup, target, sink, resume).run();
}

}  // namespace orrery::step_functions

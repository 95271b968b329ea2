#include <fmt/format.h>

#include <numeric>

#include "compute/base/stopwatch.hpp"
#include "compute/cpu/threads.hpp"
#include "models/step_functions/findings/embedding.hpp"
#include "models/step_functions/findings/neighbours.hpp"
#include "models/step_functions/findings/overview.hpp"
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

/// `to` gets the transpose of a tile. With `lower_only` the two may be one.
void transpose(const Tile& tile, Precision precision, const Bytes& from, Bytes& to, bool lower_only) {
    constexpr std::size_t band = 16;
    const std::size_t rows = tile.rows.count, columns = tile.columns.count;
    to.resize(from.size());
    cpu::parallel_for(divide_up(columns, band), tile.size(), [&](std::size_t begin, std::size_t end, std::size_t) {
        with_real_type(precision, [&]<class T>(T) {
            const auto* in = reinterpret_cast<const T*>(from.data());
            auto* out = reinterpret_cast<T*>(to.data());
            for (std::size_t first = begin * band; first < end * band; first += band) {
                for (std::size_t i = 0; i < rows; ++i) {
                    for (std::size_t j = std::max(first, lower_only ? i + 1 : 0); j < std::min(first + band, columns);
                         ++j)
                        out[j * rows + i] = in[i * columns + j];
                }
            }
        });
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
            engine->advance([&](const Tile& tile, TileSums& sums) {
                take(tile, sums);
                steps += tile.steps;
                sink_.progress(steps / all_steps, fmt::format("{} of {} tiles", ++done_, queue_.size()));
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

    void take(const Tile& tile, TileSums& sums) {
        const Precision precision = target_.precision;
        cpu::parallel_for(tile.rows.count, tile.size(), [&](std::size_t begin, std::size_t end, std::size_t) {
            for (std::size_t row = begin; row < end; ++row) scaling_.finish_row(tile, row, sums);
        });
        if (tile.on_diagonal) transpose(tile, precision, sums.sums, sums.sums, true);
        const Entries entries{tile.rows, tile.columns, precision, sums.sums};
        for (Overview& overview : overviews_) overview.take(entries);
        keep(entries);
        const bool has_mirror = setup_.is_symmetric() && !tile.on_diagonal;
        if (has_mirror && (setup_.layout == Layout::square || setup_.neighbours > 0)) {
            transpose(tile, precision, sums.sums, mirrored_, false);
            keep({tile.columns, tile.rows, precision, mirrored_});
        }
        mark_done(tile.rows, tile.columns);
        if (has_mirror) mark_done(tile.columns, tile.rows);
    }

    void keep(const Entries& entries) {
        if (setup_.neighbours > 0) neighbours_.take(entries);
        if (setup_.layout == Layout::none) return;
        const std::size_t length = setup_.columns().count;
        const bool is_condensed = setup_.layout == Layout::condensed;
        for (std::size_t row = entries.rows.first; row < entries.rows.end(); ++row) {
            const std::size_t first = std::max(entries.columns.first, is_condensed ? row + 1 : 0);
            if (first >= entries.columns.end()) return;
            entries.with_row(row, [&](auto values) {
                sink_.write(setup_.matrix_name,
                            is_condensed ? condensed_place(length, row, first) : row * length + first,
                            std::as_bytes(values.subspan(first - entries.columns.first)));
            });
        }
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
    Bytes mirrored_;
    Stopwatch since_shown_;
};

}  // namespace

void declare_matrix(const Setup& setup, Precision precision, std::vector<Dataset>& datasets) {
    const Element real = real_element(precision);
    const std::size_t n = setup.functions.count;
    datasets.push_back({.name = "block_size", .element = Element::int64, .shape = {1}, .scalar = true});
    datasets.push_back({"tiles_done", Element::int64, tile_counts(setup)});
    if (setup.stores_matrix())
        datasets.push_back(
            {.name = setup.matrix_name, .element = real, .shape = matrix_shape(setup), .mask = "tiles_done"});
    for (const Overview& overview : Overview::all_for(setup)) datasets.push_back(overview.dataset());
    if (setup.neighbours > 0) {
        datasets.push_back(
            {.name = "neighbor_index", .element = Element::int64, .shape = {n, setup.neighbours}, .diagnostic = true});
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

#include <array>
#include <future>

#include "compute/workers.hpp"
#include "models/step_functions/matrix/device_merge.hpp"

namespace orrery::step_functions {
namespace {

/// Cuts the queue into batches of tiles that fill a GPU. The GPUs share a round of batches, while the host consumes the
/// round before it.
class DeviceEngine : public Engine {
public:
    DeviceEngine(const MatrixJob& job, const Team& team)
        : job_(job),
          functions_(job_.setup, job_.scaling, job_.target.precision),
          batches_per_round_(team.size() > 1 ? 2 * team.size() : 1),
          batches_(cut_batches()),
          merges_(team, [&](const Target& member, std::size_t /*index*/) {
              return std::make_unique<DeviceMerge>(job_, functions_, member, batch_entries_);
          }) {
        start_round();
    }
    ~DeviceEngine() override { stop_.request_stop(); }

    void advance(Budget& /*budget*/, const Consumer& consume) override {
        if (round_.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) return;
        const Round done = round_.get();
        if (started_ < batches_.size()) start_round();
        for (const auto& batch : done) consume(batch);
    }

    [[nodiscard]] std::map<std::string, std::size_t> shares() const override {
        std::map<std::string, std::size_t> shares;
        for (const auto& merge : merges_) shares.insert(merge->share());
        return shares;
    }

private:
    using Round = std::vector<std::vector<TileSums>>;

    // A batch has about four times the threads that a GPU runs at once, but there are two rounds or more. Batches are
    // about equal, so that the last also fills the GPU.
    std::vector<Span> cut_batches() {
        constexpr std::size_t threads_per_multiprocessor = 8192;
        const auto threads_of = [](const Tile& tile) { return DeviceMerge::threads_for(tile.rows, tile.columns); };
        std::size_t left = 0;
        for (const Tile& tile : job_.queue) left += threads_of(tile);
        const std::size_t most =
            std::min({job_.target.stream->device().limits().multiprocessors * threads_per_multiprocessor,
                      entries_per_batch, divide_up(left, 2 * batches_per_round_)});
        std::vector<Span> batches;
        for (std::size_t k = 0; k < job_.queue.size();) {
            const std::size_t first = k, wanted = left / divide_up(left, most);
            std::size_t threads = threads_of(job_.queue[k++]);
            while (threads < wanted && threads + threads_of(job_.queue[k]) <= most)
                threads += threads_of(job_.queue[k++]);
            batches.push_back({first, k - first});
            batch_entries_ = std::max(batch_entries_, threads);
            left -= threads;
        }
        return batches;
    }

    void start_round() {
        const std::size_t real = real_bytes(job_.target.precision), parts = job_.scaling.has_peaks() ? 2 : 1,
                          round_bytes = batches_per_round_ * batch_entries_ * real;
        LazyMemory& memory = memory_[started_ / batches_per_round_ % 2];
        if (memory.bytes().empty()) memory = LazyMemory(round_bytes * parts);
        std::byte* place = memory.bytes().data();
        Round round(std::min(batches_per_round_, batches_.size() - started_));
        for (auto& batch : round) {
            const Span tiles = batches_[started_++];
            for (const Tile& tile : job_.queue.subspan(tiles.first, tiles.count)) {
                const std::size_t bytes = tile.size() * real;
                batch.push_back({tile, {place, bytes}, {place + (parts - 1) * round_bytes, (parts - 1) * bytes}});
                place += bytes;
            }
        }
        round_ = std::async(std::launch::async, [this, round = std::move(round)]() mutable {
            merges_.share(round.size(), 0,
                          [&](DeviceMerge& merge, std::size_t k) { merge.compute(round[k], stop_.get_token()); });
            return std::move(round);
        });
    }

    MatrixJob job_;
    PackedFunctions functions_;
    std::size_t batches_per_round_, batch_entries_ = 0, started_ = 0;
    std::vector<Span> batches_;  ///< Ranges of the queue.
    Workers<DeviceMerge> merges_;
    std::array<LazyMemory, 2> memory_;  ///< Rounds use these in turn.
    std::stop_source stop_;
    std::future<Round> round_;  // Declared last, so that it ends before the rest is destroyed.
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(const MatrixJob& job) {
    return std::make_unique<DeviceEngine>(job, Team(job.target, job.queue.size()));
}

}  // namespace orrery::step_functions

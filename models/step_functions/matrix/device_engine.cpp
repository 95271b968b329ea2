#include <deque>

#include "compute/workers.hpp"
#include "models/step_functions/matrix/device_merge.hpp"

namespace orrery::step_functions {
namespace {

/// The GPUs do as much of the work as all of them can, so that results do not depend on which takes a tile.
TileBatch::Form form_for(const Setup& setup, const Team& team) {
    for (std::size_t member = 0; member < team.size(); ++member) {
        if (!team[member].stream->device().info().float64) return TileBatch::Form::sums;
    }
    return setup.layout == Layout::none && setup.neighbours <= DeviceNearest::max_neighbours ? TileBatch::Form::nearest
                                                                                             : TileBatch::Form::entries;
}

/// Cuts the queue into batches of tiles that fill a GPU. The GPUs share a round of batches, and each works on its last
/// while the host consumes the earlier ones.
class DeviceEngine : public Engine {
public:
    DeviceEngine(const MatrixJob& job, const Team& team)
        : job_(job),
          functions_(job_.setup, job_.scaling, job_.target.precision),
          form_(form_for(job_.setup, team)),
          batches_per_round_(team.size() > 1 ? 2 * team.size() : 1),
          batches_(cut_batches()),
          merges_(team, [&](const Target& member, std::size_t /*index*/) {
              return std::make_unique<DeviceMerge>(job_, functions_, member, form_, batch_entries_);
          }) {}

    void advance(Budget& budget, const Consumer& consume) override {
        const std::size_t first = pending_.size(), count = std::min(batches_per_round_, batches_.size() - started_);
        pending_.resize(first + count);
        merges_.share(count, 0, [&](DeviceMerge& merge, std::size_t k) {
            const Span tiles = batches_[started_ + k];
            pending_[first + k] = merge.begin(job_.queue.subspan(tiles.first, tiles.count), [&] {
                if (&merge == &merges_[0]) budget.poll();
            });
        });
        started_ += count;
        for (; pending_.size() > std::min(count, merges_.size()); pending_.pop_front())
            consume(pending_.front().wait());
    }

    [[nodiscard]] std::map<std::string, std::size_t> shares() const override {
        std::map<std::string, std::size_t> shares;
        for (const auto& merge : merges_) shares.insert(merge->share());
        return shares;
    }

private:
    // A batch has about four times the threads that a GPU runs at once, and more if its entries stay there. There are
    // two rounds or more. Batches are about equal, so that the last also fills the GPU.
    std::vector<Span> cut_batches() {
        const std::size_t multiprocessors = job_.target.stream->device().limits().multiprocessors;
        const std::size_t largest = form_ == TileBatch::Form::nearest
                                        ? multiprocessors * DeviceMerge::threads_per_launch
                                        : std::min(multiprocessors * 8192, entries_per_batch);
        const auto threads_of = [](const Tile& tile) { return DeviceMerge::threads_for(tile.rows, tile.columns); };
        std::size_t left = 0;
        for (const Tile& tile : job_.queue) left += threads_of(tile);
        const std::size_t most = std::min(largest, divide_up(left, 2 * batches_per_round_));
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

    MatrixJob job_;
    PackedFunctions functions_;
    TileBatch::Form form_;
    std::size_t batches_per_round_, batch_entries_ = 0, started_ = 0;
    std::vector<Span> batches_;  ///< Ranges of the queue.
    Workers<DeviceMerge> merges_;
    std::deque<PendingBatch> pending_;
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(const MatrixJob& job) {
    return std::make_unique<DeviceEngine>(job, Team(job.target, job.queue.size()));
}

}  // namespace orrery::step_functions

#include <condition_variable>
#include <deque>
#include <thread>

#include "compute/team.hpp"
#include "models/step_functions/matrix/device_merge.hpp"

namespace orrery::step_functions {
namespace {

/// Cuts the queue into batches of tiles that fill a GPU. Each device has two streams, so that one computes while the
/// other downloads. Each stream has a thread, and all threads take batches from one list.
class DeviceEngine : public Engine {
public:
    explicit DeviceEngine(const MatrixJob& job)
        : job_(job), functions_(job_.setup, job_.scaling, job_.target.precision) {}

    void advance(Budget& /*budget*/, const Consumer& consume) override {
        if (workers_.empty()) start_workers();
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, std::chrono::milliseconds(50), [&] { return failure_ || ready_.contains(consumed_); });
        if (failure_) std::rethrow_exception(failure_);
        auto next = ready_.extract(consumed_);
        if (!next) return;
        lock.unlock();
        consume(next.mapped().tiles);
        lock.lock();
        ++consumed_;
        spare_.push_back(std::move(next.mapped().memory));
        changed_.notify_all();
    }

    [[nodiscard]] std::map<std::string, std::size_t> shares() const override {
        const std::scoped_lock lock(mutex_);
        return shares_;
    }

private:
    struct BatchSums {
        LazyMemory memory;
        std::vector<TileSums> tiles;
    };

    // A batch has about four times the threads that a GPU runs at once, or fewer if a stream would otherwise be idle.
    void cut_batches(std::size_t streams) {
        constexpr std::size_t threads_per_multiprocessor = 8192;
        const std::size_t max_threads = std::min(
            job_.target.stream->device().limits().multiprocessors * threads_per_multiprocessor, entries_per_batch);
        double max_steps = 0;
        for (const Tile& tile : job_.queue) max_steps += tile.steps / static_cast<double>(streams);
        std::size_t threads = 0, entries = 0;
        double steps = 0;
        for (std::size_t k = 0; k < job_.queue.size(); ++k) {
            const Tile& tile = job_.queue[k];
            const std::size_t own_threads = DeviceMerge::threads_for(tile.rows, tile.columns);
            if (k == 0 || threads + own_threads > max_threads || steps + tile.steps > max_steps) {
                batches_.push_back({k, 0});
                threads = entries = 0;
                steps = 0;
            }
            ++batches_.back().count;
            threads += own_threads;
            entries += tile.size();
            steps += tile.steps;
            batch_bytes_ = std::max(batch_bytes_, entries * real_bytes(job_.target.precision));
        }
    }

    void start_workers() {
        const Team team(job_.target, job_.queue.size());
        cut_batches(2 * team.size());
        const std::size_t count = std::min(2 * team.size(), batches_.size());
        taken_ = count;
        max_ahead_ = count + team.size();
        for (std::size_t k = 0; k < count; ++k) {
            workers_.emplace_back(
                [this, k, is_second = k >= team.size(), member = team[k % team.size()]](const std::stop_token& stop) {
                    try {
                        const auto own_stream = is_second ? member.stream->device().lend_stream() : nullptr;
                        work(own_stream ? *own_stream : *member.stream, member.memory_bytes / 2, k, stop);
                    } catch (const std::exception&) {
                        const std::scoped_lock lock(mutex_);
                        if (!failure_) failure_ = std::current_exception();
                        changed_.notify_all();
                    }
                });
        }
    }

    BatchSums buffers_for(Span batch) {
        BatchSums sums;
        if (const std::scoped_lock lock(mutex_); !spare_.empty()) {
            sums.memory = std::move(spare_.back());
            spare_.pop_back();
        }
        const bool has_peaks = job_.scaling.has_peaks();
        if (sums.memory.bytes().empty()) sums.memory = LazyMemory(batch_bytes_ * (has_peaks ? 2 : 1));
        std::byte* place = sums.memory.bytes().data();
        for (const Tile& tile : job_.queue.subspan(batch.first, batch.count)) {
            const std::size_t bytes = tile.size() * real_bytes(job_.target.precision);
            sums.tiles.push_back(
                {tile, {place, bytes}, has_peaks ? std::span(place + batch_bytes_, bytes) : std::span<std::byte>()});
            place += bytes;
        }
        return sums;
    }

    void work(Stream& stream, std::size_t memory_bytes, std::size_t batch, const std::stop_token& stop) {
        DeviceMerge merge(job_, functions_, stream, memory_bytes, batch_bytes_ / real_bytes(job_.target.precision));
        while (batch < batches_.size() && !stop.stop_requested()) {
            BatchSums sums = buffers_for(batches_[batch]);
            merge.compute(sums.tiles, stop);
            std::unique_lock lock(mutex_);
            ready_.emplace(batch, std::move(sums));
            shares_[stream.device().info().label()] += batches_[batch].count;
            changed_.notify_all();
            changed_.wait(lock, stop, [&] { return taken_ < consumed_ + max_ahead_; });
            batch = taken_++;
        }
    }

    MatrixJob job_;
    PackedFunctions functions_;
    std::vector<Span> batches_;    ///< Ranges of the queue.
    std::size_t batch_bytes_ = 0;  ///< The size of the largest batch's sums.

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::size_t taken_ = 0, consumed_ = 0, max_ahead_ = 0;
    std::map<std::size_t, BatchSums> ready_;
    std::vector<LazyMemory> spare_;
    std::map<std::string, std::size_t> shares_;
    std::exception_ptr failure_;

    std::deque<std::jthread> workers_;  // Declared last, so that they stop before the rest is destroyed.
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(const MatrixJob& job) {
    return std::make_unique<DeviceEngine>(job);
}

}  // namespace orrery::step_functions

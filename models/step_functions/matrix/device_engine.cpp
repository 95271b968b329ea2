#include <condition_variable>
#include <deque>
#include <thread>

#include "compute/team.hpp"
#include "models/step_functions/matrix/device_sweep.hpp"

namespace orrery::step_functions {
namespace {

/// Each device has two streams, so that one computes while the other's tile is copied back. Each stream has a thread,
/// and all draw from one queue.
class DeviceEngine : public Engine {
public:
    explicit DeviceEngine(const Assignment& assignment)
        : job_(assignment),
          panels_(job_.setup, job_.scaling, job_.target.precision, device_panel, Panels::Reader::device) {}

    void advance(const Consumer& consume) override {
        if (panels_.sort_some()) return;
        if (workers_.empty()) start_workers();
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, std::chrono::milliseconds(50), [&] { return failure_ || ready_.contains(consumed_); });
        if (failure_) std::rethrow_exception(failure_);
        auto next = ready_.extract(consumed_);
        if (!next) return;
        const Tile& tile = job_.queue[consumed_++];
        lock.unlock();
        changed_.notify_all();
        consume(tile, next.mapped());
    }

    [[nodiscard]] std::map<std::string, std::size_t> shares() const override {
        const std::scoped_lock lock(mutex_);
        return shares_;
    }

private:
    void start_workers() {
        const Team team(job_.target, job_.queue.size());
        const std::size_t count = std::min(2 * team.size(), job_.queue.size());
        taken_ = count;
        most_ahead_ = 2 * count;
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

    void work(Stream& stream, std::size_t memory_bytes, std::size_t tile, const std::stop_token& stop) {
        DeviceSweep sweep(job_, panels_, stream, memory_bytes);
        while (tile < job_.queue.size() && !stop.stop_requested()) {
            TileSums sums = sweep.compute(job_.queue[tile], stop);
            std::unique_lock lock(mutex_);
            ready_.emplace(tile, std::move(sums));
            ++shares_[stream.device().info().label()];
            changed_.notify_all();
            changed_.wait(lock, stop, [&] { return taken_ < consumed_ + most_ahead_; });
            tile = taken_++;
        }
    }

    Assignment job_;
    Panels panels_;

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::size_t taken_ = 0, consumed_ = 0, most_ahead_ = 0;
    std::map<std::size_t, TileSums> ready_;
    std::map<std::string, std::size_t> shares_;
    std::exception_ptr failure_;

    std::deque<std::jthread> workers_;  // Last: they stop before anything else goes.
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(const Assignment& assignment) {
    return std::make_unique<DeviceEngine>(assignment);
}

}  // namespace orrery::step_functions

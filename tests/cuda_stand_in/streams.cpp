// The stand-in's streams: copies, launches and events. Work runs as late as the program allows, when something waits
// for it, so a missing wait or an early reuse of memory gives wrong results.

#include <fnmatch.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <utility>

#include "card.hpp"
#include "driver.hpp"

namespace stand_in {

void drain(Stream& stream, std::size_t jobs) {
    while (!stream.work.empty() && stream.jobs_done < jobs) {
        const auto job = std::move(stream.work.front());
        stream.work.pop_front();
        ++stream.jobs_done;
        const std::string fault = card().sticky == success ? job() : "";
        if (fault.empty()) continue;
        std::fprintf(stderr, "stand-in driver: %s\n", fault.c_str());
        card().sticky = illegal_address;
    }
}

namespace {

using Moment = std::chrono::steady_clock::time_point;

/// It stands for the jobs that a stream had when it was last recorded.
struct Event {
    Card* owner;
    bool has_timing;
    std::shared_ptr<Stream> stream;
    std::size_t jobs = 0;
    std::shared_ptr<Moment> moment;
};

bool within(const std::map<std::uint64_t, std::size_t>& blocks, std::uint64_t address, std::size_t bytes) {
    auto block = blocks.upper_bound(address);
    return block != blocks.begin() && address + bytes <= std::prev(block)->first + std::prev(block)->second;
}

Status enqueue_copy(Stream* stream, void* to, const void* from, std::size_t bytes, const void* host,
                    std::uint64_t device) {
    return unless_doomed(unknown, [&] {
        const bool valid = card().streams.contains(stream) && within(card().memory, device, bytes) &&
                           within(card().pinned, reinterpret_cast<std::uint64_t>(host), bytes);
        if (!valid) return invalid_value;
        ++report().copies;
        (host == from ? report().bytes_sent : report().bytes_fetched) += bytes;
        stream->work.emplace_back([=] {
            std::memcpy(to, from, bytes);
            return std::string();
        });
        return success;
    });
}

bool is_skipped(const Module& module) {
    const char* pattern = std::getenv("STAND_IN_SKIP");
    return pattern != nullptr && fnmatch(pattern, module.name.c_str(), FNM_EXTMATCH) == 0;
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

bool stand_in_enqueue(void* any_stream, std::uint64_t address, std::size_t bytes, const std::function<void()>& work) {
    return success == in_context([&] {
               auto* stream = static_cast<Stream*>(any_stream);
               if (!card().streams.contains(stream) || (bytes > 0 && !within(card().memory, address, bytes)))
                   return invalid_value;
               stream->work.emplace_back([work] {
                   work();
                   return std::string();
               });
               return success;
           });
}

Status cuMemcpyHtoDAsync_v2(std::uint64_t to, const void* from, std::size_t bytes, Stream* stream) {
    return enqueue_copy(stream, pointer_to(to), from, bytes, from, to);
}

Status cuMemcpyDtoHAsync_v2(void* to, std::uint64_t from, std::size_t bytes, Stream* stream) {
    return enqueue_copy(stream, to, pointer_to(from), bytes, to, from);
}

Status cuStreamCreate(Stream** stream, unsigned) {
    return unless_doomed(out_of_memory, [&] {
        const auto made = std::make_shared<Stream>();
        card().streams[made.get()] = made;
        return answer(stream, made.get());
    });
}

Status cuStreamSynchronize(Stream* stream) {
    return in_context([&] {
        if (!card().streams.contains(stream)) return invalid_value;
        ++report().waits;
        drain(*stream);
        return success;
    });
}

Status cuStreamDestroy_v2(Stream* stream) {
    return in_context([&] {
        if (!card().streams.contains(stream)) return invalid_value;
        drain(*stream);
        card().streams.erase(stream);
        return success;
    });
}

Status cuEventCreate(Event** event, unsigned flags) {
    constexpr unsigned known_flags = 3, without_timing = 2;
    return unless_doomed(out_of_memory, [&] {
        return flags > known_flags ? invalid_value : answer(event, new Event{&card(), (flags & without_timing) == 0});
    });
}

Status cuEventDestroy_v2(Event* event) {
    return in_context([&] {
        delete event;
        return success;
    });
}

Status cuEventRecord(Event* event, Stream* stream) {
    return in_context([&] {
        if (event->owner != &card() || !card().streams.contains(stream)) return invalid_handle;
        event->moment = std::make_shared<Moment>();
        stream->work.emplace_back([moment = event->moment] {
            *moment = std::chrono::steady_clock::now();
            return std::string();
        });
        event->stream = stream->shared_from_this();
        event->jobs = stream->jobs_done + stream->work.size();
        return success;
    });
}

// A card takes an event that was never recorded as complete. Here it is an error, since it cannot be meant.
Status cuEventSynchronize(Event* event) {
    return in_context([&] {
        if (event->owner != &card() || !event->stream) return invalid_handle;
        if (event->stream->jobs_done < event->jobs) ++report().waits;
        drain(*event->stream, event->jobs);
        return success;
    });
}

Status cuStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
    return in_context([&] {
        if (flags != 0 || !card().streams.contains(stream)) return invalid_value;
        if (event->owner != &card() || !event->stream) return invalid_handle;
        stream->work.emplace_back([other = event->stream, jobs = event->jobs] {
            drain(*other, jobs);
            return std::string();
        });
        return success;
    });
}

Status cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
    return in_context([&] {
        if (!start->has_timing || !end->has_timing || !start->stream || !end->stream) return invalid_handle;
        if (*start->moment == Moment() || *end->moment == Moment()) return not_ready;
        return answer(milliseconds, std::chrono::duration<double, std::milli>(*end->moment - *start->moment).count());
    });
}

Status cuLaunchKernel(Module* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                      unsigned block_y, unsigned block_z, unsigned shared_bytes, Stream* stream, void** parameters,
                      void** extra) {
    return unless_doomed(unknown, [&] {
        const bool valid = card().streams.contains(stream) && card().modules.contains(function) && extra == nullptr &&
                           grid_x > 0 && grid_y > 0 && grid_y <= 65535 && grid_z * block_y * block_z == 1 &&
                           block_x > 0 && block_x <= std::min(function->most_threads, 1024U) &&
                           shared_bytes <= function->shared_allowed;
        if (!valid) return invalid_value;
        const auto* arguments = static_cast<const std::byte*>(parameters[0]);
        Launch launch{function,
                      {grid_x, grid_y},
                      block_x,
                      shared_bytes,
                      {arguments, arguments + function->argument_bytes},
                      setting("STAND_IN_SHUFFLE", 0),
                      is_skipped(*function),
                      setting("STAND_IN_COUNT", 0) != 0};
        report().add_launch(launch);
        const bool lost = ++card().launches == setting("STAND_IN_LOSE_AT", 0);
        stream->work.emplace_back(
            [launch = std::move(launch), lost] { return lost ? "the card is lost, as asked" : execute(launch); });
        return success;
    });
}
}
// NOLINTEND(readability-identifier-naming)

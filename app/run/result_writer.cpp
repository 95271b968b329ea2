#include "app/run/result_writer.hpp"

#include <algorithm>
#include <utility>

#include "compute/cpu/parallel_copy.hpp"
#include "compute/device/snapshots.hpp"
#include "models/views/presentation.hpp"

namespace orrery {
namespace {

/// Waking the thread takes as long as writing a few kB, and starting it as long as a few hundred.
constexpr std::size_t least_queued_bytes = std::size_t{32} << 10U, bytes_before_queueing = std::size_t{2} << 20U;

/// A long write is queued in pieces, so that the first is written while the others are still on their way.
constexpr std::size_t queued_piece_bytes = std::size_t{8} << 20U;

std::size_t queue_capacity() {
    static const std::size_t bytes = std::min(std::size_t{256} << 20U, memory_limit_bytes() / 16);
    return bytes;
}

}  // namespace

ResultWriter::ResultWriter(std::vector<Watcher*> watchers, RunClock& clock, int threads)
    : outlets_(std::move(watchers)), clock_(clock), queue_(queue_capacity(), threads) {}

template <class Work>
std::invoke_result_t<Work> ResultWriter::timed(Work work) {
    return clock_.exclude(work, &seconds_);
}

bool ResultWriter::is_large(std::size_t bytes) const {
    return bytes >= least_queued_bytes && bytes_so_far_ + bytes > bytes_before_queueing;
}

// The queue costs a copy. That gains nothing for a result in memory, or for a dataset that is written whole, which
// comes when the computing is over.
bool ResultWriter::is_queued(const std::string& name, std::size_t bytes) {
    const bool may_gain = is_large(bytes) && has_file();
    bytes_so_far_ += bytes;
    if (may_gain) {
        const Dataset& dataset = dataset_named(datasets(), name);
        if (dataset.open_ended || bytes < dataset.stored_size() * bytes_of(dataset.element)) return true;
    }
    return !queue_.is_idle();
}

void ResultWriter::write(const std::string& name, std::span<const DatasetPart> parts) {
    timed([&] {
        std::size_t bytes = 0;
        for (const DatasetPart& part : parts) bytes += part.values.size();
        is_queued(name, bytes) ? queue_copies(name, parts, bytes) : outlets_.write(name, parts);
    });
}

void ResultWriter::queue_copies(const std::string& name, std::span<const DatasetPart> parts, std::size_t bytes) {
    const std::size_t element_bytes = bytes_of(dataset_named(datasets(), name).element);
    auto next = parts.begin();
    for (DatasetPart rest{}; bytes > 0;) {
        const std::size_t piece = std::min(bytes, queued_piece_bytes);
        LazyMemory memory = queue_.borrow(piece);
        std::vector<DatasetPart> copies;
        for (auto room = memory.bytes().first(piece); !room.empty();) {
            if (rest.values.empty()) rest = *next++;
            const std::size_t count = std::min(rest.values.size(), room.size());
            cpu::parallel_copy(rest.values.first(count), room.data());
            copies.push_back({rest.first, room.first(count)});
            rest = {rest.first + count / element_bytes, rest.values.subspan(count)};
            room = room.subspan(count);
        }
        queue_.push([this, name, copies = std::move(copies)] { outlets_.write(name, copies); }, std::move(memory));
        bytes -= piece;
    }
}

void ResultWriter::write_in_place(const std::string& name, std::size_t first, std::size_t bytes,
                                  const FillValues& fill) {
    const bool queues = is_queued(name, bytes);
    LazyMemory memory;
    std::span<std::byte> values;
    timed([&] {
        if (!queues) values = outlets_.storage_for(name, first, bytes);
        if (!values.empty()) return;
        memory = queue_.borrow(bytes);
        values = memory.bytes().first(bytes);
    });
    fill(values);
    timed([&] {
        const auto write = [this, name, part = DatasetPart{first, values}] { outlets_.write(name, {&part, 1}); };
        if (queues) {
            queue_.push(write, std::move(memory));
        } else {
            write();
            queue_.give_back(std::move(memory));
        }
    });
}

void ResultWriter::write_from_device(const std::string& name, std::size_t first, Stream& stream, const Buffer& values,
                                     std::size_t bytes) {
    if (!is_large(bytes) && queue_.is_idle()) {
        write_in_place(name, first, bytes, [&](std::span<std::byte> to) { stream.download(values, 0, to); });
        return;
    }
    bytes_so_far_ += bytes;
    Snapshots snapshots(stream);
    const std::size_t element_bytes = bytes_of(dataset_named(datasets(), name).element);
    timed([&] {
        for (std::size_t done = 0; done < bytes; done += queued_piece_bytes) {
            const std::size_t piece = std::min(bytes - done, queued_piece_bytes);
            queue_.make_room(piece);
            const auto write = [this, name, start = first + done / element_bytes,
                                readback = snapshots.start(values, done, piece)] {
                const DatasetPart part{start, readback->wait()};
                outlets_.write(name, {&part, 1});
            };
            queue_.push(write, piece);
        }
    });
}

void ResultWriter::commit(const std::string& name, std::size_t entries) {
    timed([&] {
        queue_.is_idle() ? outlets_.commit(name, entries)
                         : queue_.push([this, name, entries] { outlets_.commit(name, entries); });
    });
}

Outlets& ResultWriter::drained() {
    timed([&] { queue_.drain(); });
    return outlets_;
}

void ResultWriter::lay_out(std::vector<Dataset> datasets, std::unique_ptr<ResultFile> draft, const Refill& fill) {
    drained().lay_out(std::move(datasets), std::move(draft), [&](const ReadValues& earlier) {
        try {
            fill(earlier);
            drained();
        } catch (...) {
            recover();  // The draft is about to be deleted.
            throw;
        }
    });
}

std::exception_ptr ResultWriter::recover() {
    return timed([&] { return queue_.recover(); });
}

}  // namespace orrery

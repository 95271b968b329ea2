// The part of `Stream` that moves data between the host and the device.

#include <algorithm>
#include <deque>
#include <utility>

#include "compute/cpu/parallel_copy.hpp"
#include "compute/device/stream.hpp"

namespace orrery {

// Pinning memory is slow, and a single thread copies fastest within its cache, so the default is small. Large transfers
// on many threads use more, since waking the threads costs as much as copying a small piece.
std::size_t Stream::prepare_staging(std::size_t bytes, std::size_t unit) {
    constexpr std::size_t small = std::size_t{4} << 20U, large = std::size_t{32} << 20U, many_threads = 8;
    const std::size_t wanted = std::max(bytes > 4 * small && cpu::thread_count() >= many_threads ? large : small,
                                        round_up<std::size_t>(unit, 256));
    if (wanted > half_bytes_) {
        if (staging_) wait();
        half_bytes_ = 0;
        staging_.reset();
        staging_ = allocate_pinned(2 * wanted);
        half_bytes_ = wanted;
    }
    return half_bytes_ / unit * unit;
}

std::size_t Stream::reserve_staging(std::size_t bytes) {
    if (staging_used_ + bytes > half_bytes_) {
        auto copied = record_event();
        await_other_half();
        other_half_copied_ = std::move(copied);
        half_ = 1 - half_;
        staging_used_ = 0;
    }
    return half_ * half_bytes_ + std::exchange(staging_used_, staging_used_ + round_up<std::size_t>(bytes, 256));
}

void Stream::await_other_half() {
    if (!other_half_copied_) return;
    other_half_copied_->wait();
    other_half_copied_.reset();
    ++counters_.waits;
}

void Stream::upload(const Buffer& to, std::size_t offset, std::span<const std::byte> from) {
    upload_in_pieces(to, offset, from.size(), [&](std::size_t done, std::span<std::byte> piece) {
        cpu::parallel_copy(from.subspan(done, piece.size()), piece.data());
    });
}

void Stream::upload_in_pieces(const Buffer& to, std::size_t start, std::size_t bytes, const FillPiece& fill,
                              std::size_t unit) {
    to.require_range(start, bytes);
    const std::size_t most = prepare_staging(bytes, unit);
    for (std::size_t done = 0; done < bytes; done += most) {
        const std::size_t piece = std::min(most, bytes - done), place = reserve_staging(piece);
        fill(done, staging_->bytes.subspan(place, piece));
        copy_to_device(to.memory(), start + done, *staging_, place, piece);
    }
    counters_.bytes_uploaded += bytes;
}

void Stream::download(const std::vector<Download>& parts) {
    std::vector<Transfer> transfers;
    for (const Download& part : parts) {
        transfers.push_back(
            {part.from, part.offset, part.to.size(), [&part](std::size_t done, std::span<const std::byte> piece) {
                 cpu::parallel_copy(piece, &part.to[done]);
             }});
    }
    receive(transfers, 1);
}

void Stream::download_in_pieces(const Buffer& from, std::size_t bytes, const TakePiece& take, std::size_t unit) {
    receive({{&from, 0, bytes, take}}, unit);
}

void Stream::receive(const std::vector<Transfer>& transfers, std::size_t unit) {
    struct Staged {
        const Transfer* transfer;
        std::size_t done, place, bytes;
    };
    std::deque<Staged> staged;
    const auto deliver = [&](std::size_t half) {
        for (; !staged.empty() && staged.front().place / half_bytes_ == half; staged.pop_front()) {
            const auto& [transfer, done, place, bytes] = staged.front();
            transfer->take(done, staging_->bytes.subspan(place, bytes));
        }
    };
    std::size_t most = 0;
    for (const Transfer& transfer : transfers) {
        transfer.from->require_range(transfer.offset, transfer.bytes);
        most = prepare_staging(transfer.bytes, unit);
    }
    for (const Transfer& transfer : transfers) {
        for (std::size_t done = 0; done < transfer.bytes; done += most) {
            const std::size_t half = half_, bytes = std::min(most, transfer.bytes - done);
            const std::size_t place = reserve_staging(bytes);
            if (half_ != half) deliver(half_);
            copy_to_host(transfer.from->memory(), transfer.offset + done, *staging_, place, bytes);
            staged.push_back({&transfer, done, place, bytes});
        }
        counters_.bytes_downloaded += transfer.bytes;
    }
    if (staged.empty()) return;
    if (staged.front().place / half_bytes_ != half_) {
        await_other_half();
        deliver(1 - half_);
    }
    wait();
    deliver(half_);
}

std::shared_ptr<const Readback> Stream::start_download(Buffer from) {
    const std::size_t bytes = from.size();
    auto slot = std::ranges::find_if(readbacks_, [&](const ReadbackSlot& candidate) {
        const std::size_t capacity = candidate.readback->memory_->bytes.size();
        return candidate.readback->is_released_ && capacity >= bytes && capacity / 2 <= bytes;
    });
    if (slot == readbacks_.end()) {
        auto readback = std::make_shared<Readback>();
        readback->memory_ = allocate_pinned(std::max<std::size_t>(bytes, 1));
        readback->is_released_ = true;
        slot = readbacks_.insert(slot, {std::move(readback)});
    }
    Readback& readback = *slot->readback;
    if (readback.copied_) readback.copied_->wait();  // Its user may not have.
    slot->from = std::move(from);
    slot->loan = loan_;
    readback.copied_ = bytes == 0 ? record_event() : copy_in_background(slot->from.memory(), *readback.memory_, bytes);
    readback.size_ = bytes;
    readback.is_released_ = false;
    counters_.bytes_downloaded += bytes;
    return {&readback, [kept = slot->readback](const Readback*) { kept->is_released_ = true; }};
}

std::unique_ptr<Event> Stream::copy_in_background(const Allocation& from, const PinnedMemory& to, std::size_t bytes) {
    copy_to_host(from, 0, to, 0, bytes);
    return record_event();
}

void Stream::settle_readbacks(std::size_t loan) {
    for (ReadbackSlot& slot : readbacks_) {
        if (slot.readback->copied_) slot.readback->copied_->wait();
        slot.from = {};
    }
    std::erase_if(readbacks_, [&](const ReadbackSlot& slot) { return slot.loan < loan; });
}

}  // namespace orrery

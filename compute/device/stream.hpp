#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <variant>

#include "compute/device/device.hpp"

namespace orrery {

/// A block of device memory from the driver.
struct Allocation : Polymorphic {
    std::uint64_t address = 0;
    std::size_t bytes = 0;
    std::size_t loan = 0;  ///< The last of its stream's loans in which it was used.
};

/// Memory from a stream's pool, returned when the last copy is destroyed. It must not outlive that stream.
class Buffer {
public:
    Buffer() = default;
    Buffer(std::shared_ptr<Allocation> memory, std::size_t bytes) : memory_(std::move(memory)), bytes_(bytes) {}

    [[nodiscard]] std::uint64_t address() const { return memory_ ? memory_->address : 0; }
    [[nodiscard]] std::size_t size() const { return bytes_; }
    [[nodiscard]] const Allocation& memory() const { return *memory_; }

    void require_range(std::size_t offset, std::size_t bytes) const;

private:
    std::shared_ptr<Allocation> memory_;
    std::size_t bytes_ = 0;
};

struct KernelArgument {
    std::string_view name;
    std::variant<Buffer, std::size_t> value;
};

/// A loop that each thread runs over the items from its parameter `first` up to its parameter `end`.
struct ThreadLoop {
    std::size_t items;
    std::size_t iterations_per_item = 1;

    /// Called before each launch but the first. Returning false skips the rest.
    std::function<bool()> goes_on;
};

/// A range of a buffer, and its destination on the host.
struct Download {
    const Buffer* from;
    std::size_t offset;
    std::span<std::byte> to;
};

/// These are given a range of the staging memory, and must not use the stream.
using TakePiece = std::function<void(std::size_t offset, std::span<const std::byte>)>;
using FillPiece = std::function<void(std::size_t offset, std::span<std::byte>)>;

/// Host memory that the device can copy to and from.
struct PinnedMemory : Polymorphic {
    std::span<std::byte> bytes;
};

/// A point in a stream's work.
struct Event : Polymorphic {
    /// Returns when the work before it is done. Any thread may call it, also after the stream is gone.
    virtual void wait() const = 0;
};

/// A download that runs beside the stream's later work. Any thread may read and destroy it.
class Readback {
public:
    /// Waits for the copy. The bytes last as long as this object.
    [[nodiscard]] std::span<const std::byte> wait() const {
        copied_->wait();
        return memory_->bytes.first(size_);
    }

    [[nodiscard]] std::size_t size() const { return size_; }

private:
    friend class Stream;

    std::unique_ptr<PinnedMemory> memory_;
    std::unique_ptr<Event> copied_;
    std::size_t size_ = 0;
    std::atomic<bool> is_released_ = false;
};

/// Launches that are repeated many times with the same arguments. Their buffers must outlive it.
struct LaunchSequence {
    struct Launch {
        std::shared_ptr<const Kernel> kernel;
        std::uint32_t groups;
        std::size_t iterations;
        std::array<std::byte, Signature::most_bytes> arguments;
    };

    std::vector<Launch> launches;
    std::shared_ptr<void> graph;  ///< The backend's compiled form of the launches, if any.
};

struct StreamCounters {
    std::size_t launches = 0, waits = 0, vendor_calls = 0;
    std::size_t bytes_uploaded = 0, bytes_downloaded = 0;
    std::size_t bytes_used = 0, bytes_held = 0, peak_bytes = 0;
};

/// Complex numbers as [blocks][length][stride], to be transformed along their length.
struct Lines {
    std::size_t blocks, length, stride;
    Precision precision;
};

/// Reals as [blocks][size][width], each block to be multiplied by the transpose of one matrix of size × size.
struct Blocks {
    std::size_t blocks, size, width;
    Precision precision;
};

/// An in-order queue of device work, used by one thread at a time. Each stream has its own memory pool, so a freed
/// buffer can be reused at once: any work that still uses it runs before its new user.
class Stream : public Polymorphic {
public:
    explicit Stream(Device& device) : device_(device), pools_emptied_(device.totals.pools_emptied) {}

    [[nodiscard]] Device& device() const { return device_; }
    [[nodiscard]] const StreamCounters& counters() const { return counters_; }

    /// The memory is not cleared. Throws DeviceMemoryError if allocation fails even after emptying the pools.
    Buffer allocate(std::size_t bytes);
    Buffer allocate_from(std::span<const std::byte> contents);
    void empty_pool();

    /// `from` may be reused as soon as this returns.
    void upload(const Buffer& to, std::size_t offset, std::span<const std::byte> from);

    /// Uploads without a host copy: `fill(offset, piece)` writes the bytes that go to that offset from `start`, while
    /// the device copies the piece before. All pieces but the last are multiples of `unit`.
    void upload_in_pieces(const Buffer& to, std::size_t start, std::size_t bytes, const FillPiece& fill,
                          std::size_t unit = 1);

    /// Waits for the data: once for all parts, if they fit half of the staging memory.
    void download(const std::vector<Download>& parts);
    void download(const Buffer& from, std::size_t offset, std::span<std::byte> to) { download({{&from, offset, to}}); }

    /// Downloads the first `bytes` without a host copy: `take(offset, piece)` reads them, while the device copies the
    /// next piece. All pieces but the last are multiples of `unit`.
    void download_in_pieces(const Buffer& from, std::size_t bytes, const TakePiece& take, std::size_t unit = 1);

    /// Starts to download a whole buffer after the work so far, and does not wait. Later work must not write to it.
    /// The pinned memory is reused once the caller has released the result, so the caller bounds how much there is.
    std::shared_ptr<const Readback> start_download(Buffer from);

    /// Arguments are checked against the kernel's parameters by name and kind. A kernel with long loops states how many
    /// `iterations` one thread makes in all, so that the backend can keep its submissions short.
    void launch(const std::shared_ptr<const Kernel>& kernel, std::size_t groups,
                const std::vector<KernelArgument>& arguments, std::size_t iterations = 0);

    /// Splits a long loop over as many launches as the device needs, and at least one. Adds `first` and `end`.
    void launch_in_parts(const std::shared_ptr<const Kernel>& kernel, std::size_t groups,
                         std::vector<KernelArgument> arguments, const ThreadLoop& loop);

    /// Records the launches that `work` makes, without running them. It must not use the stream otherwise.
    std::shared_ptr<LaunchSequence> record(const std::function<void()>& work);

    /// It runs as one CUDA graph or one recorded command buffer, which saves the host's time and shortens the gaps
    /// between small kernels.
    void replay(const std::shared_ptr<LaunchSequence>& sequence);

    /// These need `Device::has_library`. The transform is in place, in natural order, and not normalised.
    void transform_by_vendor(const Buffer& values, const Lines& lines, bool inverse);
    void multiply_by_vendor(const Buffer& to, const Buffer& from, const Buffer& matrix, const Blocks& blocks);

    /// Runs `work`, waits, and returns the device time that it took, in seconds.
    double time(const std::function<void()>& work);

    void wait();

    /// Reads `ORRERY_TIME_KERNELS` and `ORRERY_DEVICE_POOL`.
    void begin_loan();

    /// Waits, frees the pooled memory that this loan did not use, and resets the counters.
    void end_loan();

protected:
    using ArgumentBlock = std::array<std::byte, Signature::most_bytes>;
    static constexpr std::size_t max_in_flight = 4096;

    virtual std::unique_ptr<Allocation> allocate_memory(std::size_t bytes) = 0;

    virtual std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) = 0;
    virtual void copy_to_device(const Allocation& to, std::size_t offset, const PinnedMemory& from, std::size_t place,
                                std::size_t bytes) = 0;
    virtual void copy_to_host(const Allocation& from, std::size_t offset, const PinnedMemory& to, std::size_t place,
                              std::size_t bytes) = 0;

    /// Marks the work so far, and has the device start on it.
    virtual std::unique_ptr<Event> record_event() = 0;

    /// Copies after the work so far. A backend with a separate copy engine lets later work go on meanwhile.
    virtual std::unique_ptr<Event> copy_in_background(const Allocation& from, const PinnedMemory& to,
                                                      std::size_t bytes);

    virtual void dispatch(const Kernel& kernel, std::uint32_t groups, std::size_t iterations, ArgumentBlock& block,
                          std::span<const Buffer> bound) = 0;
    virtual void finish() = 0;

    /// False if the backend has nothing better than one dispatch after another.
    virtual bool dispatch_as_graph(LaunchSequence& /*sequence*/) { return false; }

    /// Records a device timestamp. After a wait, `seconds_between_marks` gives the time from mark 0 to mark 1.
    virtual void mark_time(std::uint32_t mark) = 0;
    virtual double seconds_between_marks() = 0;

    virtual void vendor_transform(const Buffer& values, const Lines& lines, bool inverse);
    virtual void vendor_product(const Buffer& to, const Buffer& from, const Buffer& matrix, const Blocks& blocks);

    /// For a derived destructor: waits if the device still responds, then frees the stream's memory.
    void close() noexcept;

private:
    void enqueue(LaunchSequence::Launch launch, std::span<const Buffer> bound);

    struct Transfer {
        const Buffer* from;
        std::size_t offset, bytes;
        TakePiece take;
    };

    /// A download in the background, and the buffer that it reads.
    struct ReadbackSlot {
        std::shared_ptr<Readback> readback;
        Buffer from;
        std::size_t loan;
    };

    void receive(const std::vector<Transfer>& transfers, std::size_t unit);

    /// Grows the staging memory for a transfer of this size, where that is faster. Returns the size of a piece.
    std::size_t prepare_staging(std::size_t bytes, std::size_t unit);

    /// The offset of a part of the staging memory that nothing in flight uses.
    std::size_t reserve_staging(std::size_t bytes);

    /// Waits for the copies of the staging memory's other half.
    void await_other_half();

    /// Waits for the downloads in the background, returns their buffers to the pool, and frees the pinned memory of
    /// those last used before that loan.
    void settle_readbacks(std::size_t loan);

    /// Frees pooled memory last used before that loan. No work may be in flight.
    void trim_pool(std::size_t loan);

    Device& device_;
    StreamCounters counters_;
    std::multimap<std::size_t, std::unique_ptr<Allocation>> pool_;
    std::vector<std::shared_ptr<const void>> in_flight_;
    std::shared_ptr<LaunchSequence> recording_;
    std::vector<ReadbackSlot> readbacks_;

    // The staging memory is a ring of two halves: the host works on one while the device copies the other.
    std::unique_ptr<PinnedMemory> staging_;
    std::unique_ptr<Event> other_half_copied_;
    std::size_t half_bytes_ = 0, half_ = 0, staging_used_ = 0;

    std::size_t loan_ = 0, pools_emptied_ = 0;
    bool times_kernels_ = false, is_timing_ = false;
    bool uses_pool_ =
        true;  ///< Without it each buffer is new and of its exact size, so a memory checker sees overruns.
};

}  // namespace orrery

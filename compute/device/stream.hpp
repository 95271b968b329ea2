#pragma once

#include <array>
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

using TakePiece = std::function<void(std::size_t offset, std::span<const std::byte>)>;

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

    /// Waits for the data: once for all parts, if they fit the staging memory.
    void download(const std::vector<Download>& parts);
    void download(const Buffer& from, std::size_t offset, std::span<std::byte> to) { download({{&from, offset, to}}); }

    /// Downloads the first `bytes` without a host copy: `take(offset, bytes)` reads them from the staging memory.
    void download_in_pieces(const Buffer& from, std::size_t bytes, const TakePiece& take);

    /// Arguments are checked against the kernel's parameters by name and kind. A kernel with long loops states how many
    /// `iterations` one thread makes in all, so that the backend can keep its submissions short.
    void launch(const std::shared_ptr<const Kernel>& kernel, std::size_t groups,
                const std::vector<KernelArgument>& arguments, std::size_t iterations = 0);

    /// Splits a long loop over as many launches as the device needs, and at least one. Adds `first` and `end`.
    void launch_in_parts(const std::shared_ptr<const Kernel>& kernel, std::size_t groups,
                         std::vector<KernelArgument> arguments, const ThreadLoop& loop);

    /// Records the launches that `work` makes, without running them. It must not use the stream otherwise.
    std::shared_ptr<LaunchSequence> record(const std::function<void()>& work);

    /// CUDA runs it as one graph, which shortens the gaps between small kernels.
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

    /// Allocates host memory that the device can access, replacing any earlier block. No work is in flight.
    virtual std::byte* allocate_staging(std::size_t bytes) = 0;
    virtual void copy_to_device(const Allocation& to, std::size_t offset, std::size_t staging_offset,
                                std::size_t bytes) = 0;
    virtual void copy_to_staging(const Allocation& from, std::size_t offset, std::size_t staging_offset,
                                 std::size_t bytes) = 0;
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

    /// Grows the staging memory for a transfer of this size, where that is faster.
    void prepare_staging(std::size_t bytes);

    /// The offset of a part of the staging memory that nothing in flight uses.
    std::size_t reserve_staging(std::size_t bytes);

    /// Frees pooled memory last used before that loan. No work may be in flight.
    void trim_pool(std::size_t loan);

    Device& device_;
    StreamCounters counters_;
    std::multimap<std::size_t, std::unique_ptr<Allocation>> pool_;
    std::vector<std::shared_ptr<const void>> in_flight_;
    std::shared_ptr<LaunchSequence> recording_;
    std::span<std::byte> staging_;
    std::size_t staging_used_ = 0, loan_ = 0, pools_emptied_ = 0;
    bool times_kernels_ = false, is_timing_ = false;
    bool uses_pool_ =
        true;  ///< Without it each buffer is new and of its exact size, so a memory checker sees overruns.
};

}  // namespace orrery

#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <variant>

#include "compute/device/device.hpp"

namespace orrery {

/// Device memory as a driver gave it.
struct Allocation {
    Allocation() = default;
    virtual ~Allocation() = default;
    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;

    std::uint64_t address = 0;
    std::size_t bytes = 0;
};

/// Memory from a stream's pool, to which the last copy returns it. It must not outlive that stream.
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

struct StreamCounters {
    std::size_t launches = 0, waits = 0;
    std::size_t bytes_uploaded = 0, bytes_downloaded = 0;
    std::size_t bytes_used = 0, bytes_held = 0, peak_bytes = 0;
};

/// Work that a device does in order, given by one thread at a time. Each stream has its own pool, so a buffer can be
/// handed out again at once: whatever still uses it is ahead of its new user in the same order.
class Stream {
public:
    explicit Stream(Device& device) : device_(device) {}
    virtual ~Stream() = default;
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;

    [[nodiscard]] Device& device() const { return device_; }
    [[nodiscard]] const StreamCounters& counters() const { return counters_; }

    /// Not cleared. Throws DeviceMemoryError if there is no room even with the pool emptied.
    Buffer allocate(std::size_t bytes);
    Buffer allocate_from(std::span<const std::byte> contents);
    void empty_pool();

    /// `from` may be reused as soon as this returns.
    void upload(const Buffer& to, std::size_t offset, std::span<const std::byte> from);

    /// Waits for the data.
    void download(const Buffer& from, std::size_t offset, std::span<std::byte> to);

    /// Arguments are checked against the kernel's parameters by name and kind.
    void launch(const std::shared_ptr<const Kernel>& kernel, std::size_t groups,
                const std::vector<KernelArgument>& arguments);

    void wait();

protected:
    using ArgumentBlock = std::array<std::byte, Signature::most_bytes>;
    static constexpr std::size_t staging_bytes = std::size_t{8} << 20U;

    virtual std::unique_ptr<Allocation> allocate_memory(std::size_t bytes) = 0;

    /// Host memory of `staging_bytes` that the device can reach.
    virtual std::byte* staging() = 0;
    virtual void copy_to_device(const Allocation& to, std::size_t offset, std::size_t staging_offset,
                                std::size_t bytes) = 0;
    virtual void copy_to_staging(const Allocation& from, std::size_t offset, std::size_t staging_offset,
                                 std::size_t bytes) = 0;
    virtual void dispatch(const Kernel& kernel, std::uint32_t groups_x, std::uint32_t groups_y,
                          ArgumentBlock& block) = 0;
    virtual void finish() = 0;

    /// For a derived destructor: waits as far as the device still answers, then frees what the stream holds.
    void close() noexcept;

private:
    /// The offset of a part of the staging memory that nothing in flight uses.
    std::size_t reserve_staging(std::size_t bytes);

    Device& device_;
    StreamCounters counters_;
    std::multimap<std::size_t, std::unique_ptr<Allocation>> pool_;
    std::vector<std::shared_ptr<const Kernel>> in_flight_;
    std::size_t staging_used_ = 0;
};

}  // namespace orrery

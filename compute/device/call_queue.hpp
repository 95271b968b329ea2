#pragma once

#include <functional>

#include "compute/device/stream.hpp"
#include "compute/grid/backend.hpp"

namespace orrery {

/// Queues the arguments of many calls, and sends them to the device in one copy. `call.kernel` reads them. A kernel
/// that loops over a list of calls can do many steps in one launch, so the host never waits between steps.
class CallQueue {
public:
    CallQueue(Stream& stream, const GridLayout& layout) : stream_(stream), layout_(layout) {}

    /// Returns the record's offset. Records without `fields` have a fixed size.
    std::size_t record(std::size_t code, const Buffer& tables, const Call& call, std::span<const Field> fields = {});

    /// Defers the launch until `send`, which adds the arguments `call_queue` and `numbers`. `used` is what the records
    /// point to: it is kept alive until then.
    void launch(std::shared_ptr<const Kernel> kernel, std::size_t groups, std::vector<KernelArgument> arguments,
                std::vector<std::shared_ptr<void>> used, std::size_t iterations);

    void send();
    void send_if_long();

private:
    struct Launch {
        std::shared_ptr<const Kernel> kernel;
        std::size_t groups;
        std::vector<KernelArgument> arguments;
        std::vector<std::shared_ptr<void>> used;
        std::size_t iterations;
    };

    Stream& stream_;
    const GridLayout& layout_;
    std::vector<std::uint32_t> words_;
    std::vector<double> numbers_;
    std::vector<Launch> launches_;
};

/// Words in a record without fields.
constexpr std::size_t record_words = 10;

}  // namespace orrery

#pragma once

#include <functional>
#include <list>

#include "compute/device/stream.hpp"
#include "compute/grid/backend.hpp"
#include "compute/team.hpp"

namespace orrery {

/// A kernel that is compiled when a queue first sends it, in parallel with the other new ones.
struct LazyKernel {
    KernelSource source;
    std::shared_ptr<const Kernel> compiled;
};

struct DeviceVariables : VariableStorage {
    using VariableStorage::VariableStorage;
    std::vector<Buffer> buffers;  ///< For each member of the team.
};

/// Queues the arguments of many calls, and sends them to the device in one copy. `call.kernel` reads them. A kernel
/// that loops over a list of calls can do many steps in one launch, so the host never waits between steps.
///
/// All that varies from step to step is in that copy, which always goes to the same buffer. So the launches themselves
/// repeat, and a list of them that has been sent before is replayed in one call of the driver.
class CallQueue {
public:
    /// An array that a call reads or writes, with `width` components or numbers for each trajectory.
    struct Operand {
        Buffer buffer;
        std::size_t width = 0;
        std::size_t offset = 0;  ///< In bytes.
    };

    /// For the share of the grid's trajectories that one member of a team holds.
    CallQueue(const GridLayout& whole, const Team& team, std::size_t member);

    [[nodiscard]] Stream& stream() const { return stream_; }
    [[nodiscard]] Team::Part part() const { return part_; }

    /// That of the share.
    [[nodiscard]] const GridLayout& layout() const { return layout_; }
    [[nodiscard]] const Buffer& buffer_of(const Field& field) const { return *field->parts()[member_].buffer; }
    [[nodiscard]] const Buffer& buffer_of(const Variables& variables) const {
        return static_cast<const DeviceVariables&>(*variables).buffers[member_];
    }

    /// Returns the record's offset, and keeps what it points to until it is sent. `f` may be null. Records without
    /// `operands` have a fixed size.
    std::size_t record(std::size_t code, const Pointwise& f, const Call& call, std::span<const Operand> operands = {});

    /// Defers the launch until `send`, which adds the arguments `call_queue` and `numbers`.
    void launch(std::shared_ptr<LazyKernel> kernel, std::size_t groups, std::vector<KernelArgument> arguments,
                std::size_t iterations = 0);

    void send();

    /// Sends sooner at a landmark: a place where a solver's cycle of launches is likely to start again.
    void send_if_long(bool is_landmark = false);

private:
    struct Launch {
        std::shared_ptr<LazyKernel> kernel;
        std::size_t groups;
        std::vector<KernelArgument> arguments;
        std::size_t iterations;
    };

    struct Pending {
        std::vector<std::uint32_t> words;
        std::vector<std::size_t> records;
        std::vector<double> numbers;
        std::vector<Launch> launches;
        std::vector<Buffer> used;
    };

    void compile(std::span<const Launch> launches);
    void upload(Pending& pending);

    /// Replays the launches that `enqueue` makes if they have come before, and returns whether it did.
    bool replay_if_known(const std::function<void()>& enqueue);

    Stream& stream_;
    std::size_t member_;
    Team::Part part_;
    GridLayout layout_;
    Pending pending_;
    Buffer on_device_;
    std::list<std::shared_ptr<LaunchSequence>> known_;  ///< The most recent first.
};

/// Words in a record without operands.
constexpr std::size_t record_words = 12;

}  // namespace orrery

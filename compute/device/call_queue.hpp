#pragma once

#include "compute/device/stream.hpp"
#include "compute/grid/backend.hpp"
#include "compute/team.hpp"

namespace orrery {

/// Queues the arguments of many calls, and sends them to the device in one copy. `call.kernel` reads them. A kernel
/// that loops over a list of calls can do many steps in one launch, so the host never waits between steps.
class CallQueue {
public:
    /// For the share of the grid's trajectories that one member of a team holds.
    CallQueue(const GridLayout& whole, const Team& team, std::size_t member);

    [[nodiscard]] Stream& stream() const { return stream_; }
    [[nodiscard]] Team::Part part() const { return part_; }

    /// That of the share.
    [[nodiscard]] const GridLayout& layout() const { return layout_; }
    [[nodiscard]] const Buffer& buffer_of(const Field& field) const { return *field->parts()[member_].buffer; }

    /// Returns the record's offset. Records without `fields` have a fixed size.
    std::size_t record(std::size_t code, const Pointwise& f, const Call& call, std::span<const Field> fields = {});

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
    std::size_t member_, all_trajectories_;
    Team::Part part_;
    GridLayout layout_;
    std::vector<std::uint32_t> words_;
    std::vector<double> numbers_;
    std::vector<Launch> launches_;
};

/// Words in a record without fields.
constexpr std::size_t record_words = 10;

}  // namespace orrery

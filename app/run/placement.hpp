#pragma once

#include <list>

#include "app/run/plan.hpp"
#include "app/run/run.hpp"
#include "compute/device/slot.hpp"
#include "compute/device/stream.hpp"

namespace orrery {

/// Takes a slot for a plan that has chosen a GPU, and moves it to the least busy card of that kind. If all are full,
/// `auto` moves it to the CPU, and any other backend waits, unless the run is stopped.
Slot place(Plan& plan, const ComputeOptions& compute, const RunOptions& options);

/// The streams lent to a solver: on the plan's GPU, and on any others that its `Team` requests.
class Lease {
public:
    /// It refers to its arguments. The solver may use at most `max_bytes` on each GPU.
    Lease(const Plan& plan, const ComputeOptions& compute, const RunOptions& options, Sink& sink,
          std::size_t max_bytes);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    [[nodiscard]] const Target& target() const { return members_.front().target; }

    /// Notes the libraries that were used, and with `verbose` what each device did.
    void report() const;

private:
    struct Member {
        Slot slot;
        std::shared_ptr<Stream> stream;
        Target target;
    };

    void add_member(const DeviceInfo& device, Slot slot, std::size_t max_bytes);
    std::vector<Target> helpers(std::size_t most);

    const Plan& plan_;
    const ComputeOptions& compute_;
    const RunOptions& options_;
    Sink& sink_;
    std::list<Member> members_;
    std::optional<std::vector<DeviceInfo>> cards_left_;
};

}  // namespace orrery

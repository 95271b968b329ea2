#pragma once

#include <thread>

#include "app/project/project.hpp"
#include "compute/choice.hpp"

namespace orrery {

/// Loads the driver and opens the GPU that a run is going to choose, on a thread of its own, while the run's thread
/// reads the inputs and checks the problem. `choose_device` then waits only for the rest, and reports any error. Only a
/// process's first opening takes time, so later ones start no thread.
///
/// The destructor waits for the thread: a process must neither exit nor fork while a driver starts.
class EarlyOpening {
public:
    /// Does nothing if the request goes to the CPU by name or by size.
    void begin(const DeviceRequest& request);

    /// For a `Project` that is about to run. Its size is not known yet, so this needs a backend other than `auto`.
    [[nodiscard]] BeforeInputs before_inputs();

private:
    std::jthread thread_;
};

}  // namespace orrery

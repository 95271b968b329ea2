#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "block.hpp"

namespace stand_in {

struct BlockCounts {
    std::size_t barriers = 0, shared_cycles = 0, bank_conflicts = 0;
};

/// What the process has asked of the driver. At exit it goes, as JSON, to the file that STAND_IN_REPORT names.
/// But for `calls`, it is used under the driver's mutex.
class Report {
public:
    void add_launch(const Launch& launch);

    /// Each kernel keeps the largest counts of any block.
    void add_block(const Module& module, const BlockCounts& counts);

    void write() const;

    std::atomic<std::size_t> calls = 0;
    std::size_t waits = 0, copies = 0, bytes_sent = 0, bytes_fetched = 0;

private:
    struct Kernel {
        std::string name;
        unsigned threads = 0, shared_bytes = 0;
        std::map<unsigned, std::size_t> launches_by_groups;
        BlockCounts most;
    };

    std::map<std::string, Kernel> kernels_;  ///< By the path of the library.
};

Report& report();

/// One call of the driver, with those that it makes itself. Where this library is preloaded, the main thread's steady
/// clock counts that thread's CPU time outside such calls: a run then times itself as if the card took no time.
class DriverCall {
public:
    explicit DriverCall(bool is_counted = true);
    ~DriverCall();
    DriverCall(const DriverCall&) = delete;
    DriverCall& operator=(const DriverCall&) = delete;
};

}  // namespace stand_in

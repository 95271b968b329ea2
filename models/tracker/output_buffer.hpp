#pragma once

#include <algorithm>

#include "models/archive.hpp"
#include "models/sink.hpp"

namespace orrery::tracker {

/// Buffers rows that are appended to datasets, so that a short scan does not cost a dozen writes.
class OutputBuffer {
public:
    OutputBuffer(const std::vector<Dataset>& datasets, Sink& sink);

    /// It must have been flushed.
    void visit(Archive& state) {
        for (auto& [name, pending] : pending_) state(pending.written);
    }

    /// Appends space for `entries`. The pointer is valid until the next call for the same dataset.
    std::byte* extend(const std::string& dataset, std::size_t entries);

    template <class T>
    void add(const std::string& dataset, const std::vector<T>& values) {
        const auto bytes = std::as_bytes(std::span(values));
        std::ranges::copy(bytes, extend(dataset, bytes.size() / pending_.at(dataset).entry_bytes));
    }

    void add_count(const std::string& dataset, std::size_t count) {
        add(dataset, std::vector{static_cast<std::int64_t>(count)});
    }

    [[nodiscard]] std::size_t pending_bytes() const { return pending_bytes_; }
    void flush();

private:
    struct Pending {
        std::size_t entry_size, entry_bytes;
        bool is_of_scans;
        std::size_t written = 0, waiting = 0;
        Bytes bytes;
    };

    Sink& sink_;
    std::map<std::string, Pending> pending_;
    std::size_t pending_bytes_ = 0;
};

}  // namespace orrery::tracker

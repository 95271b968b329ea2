#pragma once

#include <array>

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

    /// Appends whole entries. A large array is written at once, without a copy.
    void add_bytes(const std::string& dataset, std::span<const std::byte> values);

    template <class Values>
    void add(const std::string& dataset, const Values& values) {
        add_bytes(dataset, std::as_bytes(std::span(values)));
    }

    void add_count(const std::string& dataset, std::size_t count) {
        add(dataset, std::array{static_cast<std::int64_t>(count)});
    }

    [[nodiscard]] std::size_t pending_bytes() const { return pending_bytes_; }
    void flush();

private:
    struct Pending {
        std::size_t entry_size, entry_bytes;
        bool is_of_scans;
        std::size_t written = 0;
        Bytes bytes;
    };

    void flush(const std::string& dataset, Pending& pending);
    void write(const std::string& dataset, Pending& pending, std::span<const std::byte> values);

    Sink& sink_;
    std::map<std::string, Pending> pending_;
    std::size_t pending_bytes_ = 0;
};

}  // namespace orrery::tracker

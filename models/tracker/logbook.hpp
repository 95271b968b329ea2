#pragma once

#include <algorithm>

#include "models/sink.hpp"

namespace orrery::tracker {

/// Gathers what is added to the ends of datasets, so that short scans do not each cost a dozen writes.
class Logbook {
public:
    Logbook(const std::vector<Dataset>& datasets, Sink& sink, const Checkpoint* resume);

    /// It must have been flushed.
    void save(Checkpoint& checkpoint) const;

    /// Room for so many more entries, until the next call for that dataset.
    std::byte* extend(const std::string& dataset, std::size_t entries);

    template <class T>
    void add(const std::string& dataset, const std::vector<T>& values) {
        const auto bytes = std::as_bytes(std::span(values));
        std::ranges::copy(bytes, extend(dataset, bytes.size() / pages_.at(dataset).entry_bytes));
    }

    void add_count(const std::string& dataset, std::size_t count) {
        add(dataset, std::vector{static_cast<std::int64_t>(count)});
    }

    [[nodiscard]] std::size_t waiting_bytes() const { return waiting_bytes_; }
    void flush();

private:
    struct Page {
        std::size_t entry_size, entry_bytes;
        bool is_of_scans;
        std::size_t written = 0, waiting = 0;
        Bytes bytes;
    };

    Sink& sink_;
    std::map<std::string, Page> pages_;
    std::size_t waiting_bytes_ = 0;
};

}  // namespace orrery::tracker

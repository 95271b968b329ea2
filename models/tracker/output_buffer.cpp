#include "models/tracker/output_buffer.hpp"

namespace orrery::tracker {

OutputBuffer::OutputBuffer(const std::vector<Dataset>& datasets, Sink& sink) : sink_(sink) {
    for (const Dataset& dataset : datasets)
        pending_[dataset.name] = {dataset.entry_size(), dataset.entry_size() * bytes_of(dataset.element),
                                  !dataset.scales.empty()};
}

void OutputBuffer::add_bytes(const std::string& dataset, std::span<const std::byte> values) {
    Pending& pending = pending_.at(dataset);
    constexpr std::size_t worth_a_write = 32'000;
    if (values.size() < worth_a_write || pending.is_of_scans) {
        pending.bytes.insert(pending.bytes.end(), values.begin(), values.end());
        pending_bytes_ += values.size();
        return;
    }
    flush(dataset, pending);
    write(dataset, pending, values);
}

void OutputBuffer::flush() {
    // The per-scan counts are written last, because views assume that the counted rows exist.
    for (const bool of_scans : {false, true}) {
        for (auto& [name, pending] : pending_) {
            if (pending.is_of_scans == of_scans) flush(name, pending);
        }
    }
}

void OutputBuffer::flush(const std::string& dataset, Pending& pending) {
    if (pending.bytes.empty()) return;
    write(dataset, pending, pending.bytes);
    pending_bytes_ -= pending.bytes.size();
    pending.bytes.clear();
}

void OutputBuffer::write(const std::string& dataset, Pending& pending, std::span<const std::byte> values) {
    sink_.write(dataset, pending.written * pending.entry_size, values);
    sink_.commit(dataset, pending.written += values.size() / pending.entry_bytes);
}

}  // namespace orrery::tracker

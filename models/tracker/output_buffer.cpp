#include "models/tracker/output_buffer.hpp"

namespace orrery::tracker {

OutputBuffer::OutputBuffer(const std::vector<Dataset>& datasets, Sink& sink) : sink_(sink) {
    for (const Dataset& dataset : datasets)
        pending_[dataset.name] = {dataset.entry_size(), dataset.entry_size() * bytes_of(dataset.element),
                                  !dataset.scales.empty()};
}

std::byte* OutputBuffer::extend(const std::string& dataset, std::size_t entries) {
    Pending& pending = pending_.at(dataset);
    const std::size_t used = pending.waiting * pending.entry_bytes, more = entries * pending.entry_bytes;
    pending.bytes.resize(std::max(pending.bytes.size(), used + more));
    pending.waiting += entries;
    pending_bytes_ += more;
    return pending.bytes.data() + used;
}

void OutputBuffer::flush() {
    // The per-scan counts are written last, because views assume that the counted rows exist.
    for (const bool of_scans : {false, true}) {
        for (auto& [name, pending] : pending_) {
            if (pending.waiting == 0 || pending.is_of_scans != of_scans) continue;
            sink_.write(name, pending.written * pending.entry_size,
                        {pending.bytes.data(), pending.waiting * pending.entry_bytes});
            sink_.commit(name, pending.written += pending.waiting);
            pending.waiting = 0;
        }
    }
    pending_bytes_ = 0;
}

}  // namespace orrery::tracker

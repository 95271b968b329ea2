#include "models/tracker/logbook.hpp"

namespace orrery::tracker {

Logbook::Logbook(const std::vector<Dataset>& datasets, Sink& sink, const Checkpoint* resume) : sink_(sink) {
    for (const Dataset& dataset : datasets)
        pages_[dataset.name] = {dataset.entry_size(), dataset.entry_size() * bytes_of(dataset.element),
                                !dataset.scales.empty()};
    if (resume == nullptr) return;
    const auto counts = resume->get<std::size_t>("written");
    for (std::size_t k = 0; auto& [name, page] : pages_) page.written = counts.at(k++);
}

void Logbook::save(Checkpoint& checkpoint) const {
    std::vector<std::size_t> counts;
    for (const auto& [name, page] : pages_) counts.push_back(page.written);
    checkpoint.put("written", counts);
}

std::byte* Logbook::extend(const std::string& dataset, std::size_t entries) {
    Page& page = pages_.at(dataset);
    const std::size_t used = page.waiting * page.entry_bytes, more = entries * page.entry_bytes;
    page.bytes.resize(std::max(page.bytes.size(), used + more));
    page.waiting += entries;
    waiting_bytes_ += more;
    return page.bytes.data() + used;
}

void Logbook::flush() {
    // The counts of a scan come last, since views take them to mean that its rows are there.
    for (const bool of_scans : {false, true}) {
        for (auto& [name, page] : pages_) {
            if (page.waiting == 0 || page.is_of_scans != of_scans) continue;
            sink_.write(name, page.written * page.entry_size, {page.bytes.data(), page.waiting * page.entry_bytes});
            sink_.commit(name, page.written += page.waiting);
            page.waiting = 0;
        }
    }
    waiting_bytes_ = 0;
}

}  // namespace orrery::tracker

#include "app/run/outlets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "models/views/presentation.hpp"

namespace orrery {
namespace {

void require_within(const Dataset& dataset, std::size_t first, std::size_t bytes) {
    const std::size_t end = first + divide_up(bytes, bytes_of(dataset.element));
    if (!dataset.open_ended && bytes > 0 && end > dataset.stored_size())
        throw std::logic_error(fmt::format("the model wrote up to element {} of `{}`, which it declared with {}", end,
                                           dataset.name, dataset.stored_size()));
}

}  // namespace

void Outlets::begin(std::vector<Dataset> datasets, std::unique_ptr<ResultFile> file, bool keeps) {
    datasets_ = std::move(datasets);
    counts_.clear();
    minimum_counts_.clear();
    file_ = file.get();
    keeper_ = std::move(file);
    if (!keeper_ && keeps) keeper_ = std::make_unique<MemoryResult>();
    if (keeper_) keeper_->begin(datasets_);
    for (Watcher* watcher : watchers_) watcher->begin(datasets_);
}

const MemoryResult* Outlets::memory() const {
    for (const Watcher* watcher : watchers_) {
        if (const auto* found = dynamic_cast<const MemoryResult*>(watcher)) return found;
    }
    return dynamic_cast<const MemoryResult*>(keeper_.get());
}

std::unique_ptr<Watcher> Outlets::copy_from_watchers() const {
    auto copy = std::make_unique<MemoryResult>();
    copy->begin(datasets_);
    for (const auto& [name, entries] : counts_) {
        const Dataset& dataset = dataset_named(datasets_, name);
        Bytes values(dataset.stored_size(entries) * bytes_of(dataset.element));
        const auto has_read = [&](const Watcher* watcher) { return watcher->read(dataset, 0, values); };
        if (std::ranges::any_of(watchers_, has_read)) copy->write(dataset, 0, values);
    }
    return copy;
}

void Outlets::lay_out(std::vector<Dataset> datasets, std::unique_ptr<ResultFile> draft, const Refill& fill) {
    const bool keeps = keeper_ != nullptr;
    std::unique_ptr<Watcher> earlier = keeps ? std::move(keeper_) : copy_from_watchers();
    ResultFile* const earlier_file = file_;
    try {
        is_refilling_ = true;
        begin(std::move(datasets), std::move(draft), keeps);
        fill([&](const Dataset& dataset, std::size_t first, std::span<std::byte> values) {
            earlier->read(dataset, first, values);
        });
        if (file_ != nullptr) {
            file_->sync();
            file_->rename_into_place();
        }
        is_refilling_ = false;
    } catch (...) {  // The failure will be recorded in the earlier file.
        keeper_ = std::move(earlier);
        file_ = earlier_file;
        throw;
    }
    for (const auto& [name, entries] : counts_) {
        for (Watcher* watcher : watchers_) watcher->commit(dataset_named(datasets_, name), entries);
    }
}

std::span<std::byte> Outlets::storage_for(const std::string& name, std::size_t first, std::size_t bytes) {
    const Dataset& dataset = dataset_named(datasets_, name);
    require_within(dataset, first, bytes);
    for (Watcher* watcher : watchers_) {
        if (const auto storage = watcher->storage_for(dataset, first, bytes); !storage.empty()) return storage;
    }
    return {};
}

void Outlets::write(const std::string& name, std::span<const DatasetPart> parts) {
    const Dataset& dataset = dataset_named(datasets_, name);
    for (const auto& [first, values] : parts) require_within(dataset, first, values.size());
    const auto pass_to = [&](Watcher& outlet) {
        parts.size() == 1 ? outlet.write(dataset, parts[0].first, parts[0].values) : outlet.write_parts(dataset, parts);
    };
    if (keeper_) pass_to(*keeper_);
    for (Watcher* watcher : watchers_) pass_to(*watcher);
}

void Outlets::commit(const std::string& name, std::size_t entries) {
    const Dataset& dataset = dataset_named(datasets_, name);
    if (keeper_) keeper_->commit(dataset, std::max(entries, minimum_counts_[name]));
    counts_[name] = entries;
    if (is_refilling_) return;
    for (Watcher* watcher : watchers_) watcher->commit(dataset, entries);
}

void Outlets::set_minimum_counts(Counts least) {
    for (const auto& [name, entries] : std::exchange(minimum_counts_, std::move(least))) {
        if (entries > counts_[name]) commit(name, counts_[name]);
    }
}

void Outlets::read(const std::string& name, std::size_t first, std::span<std::byte> values) const {
    const Dataset& dataset = dataset_named(datasets_, name);
    const auto has_read = [&](const Watcher* watcher) {
        return watcher != nullptr && watcher->read(dataset, first, values);
    };
    if (!has_read(keeper_.get()) && std::ranges::none_of(watchers_, has_read))
        throw RunError("the run must read `" + name + "` back, but that dataset is not being stored");
}

}  // namespace orrery

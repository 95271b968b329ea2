#include "ui/runs/live_result.hpp"

#include <utility>

namespace orrery::ui {

LiveResult::LiveResult(std::vector<View> views) : views_(std::move(views)) {
    for (const View& view : views_) {
        for (const Layer& layer : view.layers) {
            wanted_.insert(layer.data);
            wanted_.insert(layer.axes.begin(), layer.axes.end());
        }
    }
}

Snapshot LiveResult::snapshot() {
    const std::scoped_lock lock(mutex_);
    for (const std::string& name : std::exchange(grown_, {}))
        snapshot_[name] = std::make_shared<const Array>(stored_[name]);
    return snapshot_;
}

Progress LiveResult::latest_progress() {
    const std::scoped_lock lock(mutex_);
    return progress_;
}

std::vector<std::string> LiveResult::take_notes() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(notes_, {});
}

void LiveResult::begin(const std::vector<Dataset>& datasets) {
    const std::scoped_lock lock(mutex_);
    stored_.begin(datasets);
}

void LiveResult::write(const Dataset& dataset, std::size_t first, std::span<const std::byte> values) {
    if (!wanted_.contains(dataset.name)) return;
    const std::scoped_lock lock(mutex_);
    stored_.write(dataset, first, values);
}

void LiveResult::commit(const Dataset& dataset, std::size_t entries) {
    if (!wanted_.contains(dataset.name)) return;
    const std::scoped_lock lock(mutex_);
    stored_.commit(dataset, entries);
    grown_.insert(dataset.name);
}

void LiveResult::note(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    notes_.push_back(text);
}

void LiveResult::progress(const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    progress_ = progress;
}

void LiveResult::picture(const std::string& name, const std::shared_ptr<const Array>& values) {
    const std::scoped_lock lock(mutex_);
    snapshot_[name] = values;
}

}  // namespace orrery::ui

#include "ui/runs/live_run.hpp"

#include <utility>

namespace orrery::ui {

// Before its first progress report or picture, a run has too little to replace what the views show.
LiveRun::Update LiveRun::take_update() {
    const std::scoped_lock lock(mutex_);
    Update update{nullptr, progress_, std::exchange(notes_, {})};
    if (has_started_ && std::exchange(has_grown_, false))
        update.result = std::make_shared<const Result>(catalogue_, output_, counts_, pictures_);
    return update;
}

void LiveRun::begin(const std::vector<Dataset>& datasets) {
    auto catalogue = std::make_shared<const Catalogue>(project_text_, datasets, output_);
    const std::scoped_lock lock(mutex_);
    catalogue_ = std::move(catalogue);
    counts_.clear();
    pictures_.clear();
    has_started_ = false;
}

void LiveRun::commit(const Dataset& dataset, std::size_t entries) {
    const std::scoped_lock lock(mutex_);
    counts_[dataset.name] = entries;
    has_grown_ = true;
}

void LiveRun::note(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    notes_.push_back(text);
}

void LiveRun::progress(const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    progress_ = progress;
    has_started_ = true;
}

void LiveRun::picture(const std::string& name, const std::shared_ptr<const Array>& values) {
    const std::scoped_lock lock(mutex_);
    pictures_[name] = values;
    has_started_ = has_grown_ = true;
}

}  // namespace orrery::ui

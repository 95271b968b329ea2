#pragma once

#include <mutex>
#include <set>

#include "app/results/memory_result.hpp"
#include "models/view.hpp"

namespace orrery::ui {

/// Datasets and pictures by name.
using Snapshot = std::map<std::string, std::shared_ptr<const Array>>;

/// What a run's views need, handed from its thread to the window's. It keeps only the newest picture, so a slow view
/// drops frames and never holds up the solver.
class LiveResult : public Watcher {
public:
    explicit LiveResult(std::vector<View> views);

    [[nodiscard]] const std::vector<View>& views() const { return views_; }

    /// An array that has not changed since the last call is the same object.
    Snapshot snapshot();
    Progress latest_progress();
    std::vector<std::string> take_notes();

    void begin(const std::vector<Dataset>& datasets) override;
    void write(const Dataset& dataset, std::size_t first, std::span<const std::byte> values) override;
    void commit(const Dataset& dataset, std::size_t entries) override;
    void note(const std::string& text) override;
    void progress(const Progress& progress) override;
    [[nodiscard]] bool shows_pictures() const override { return true; }
    void picture(const std::string& name, const std::shared_ptr<const Array>& values) override;

private:
    std::vector<View> views_;
    std::set<std::string> wanted_;

    std::mutex mutex_;
    MemoryResult stored_;
    std::set<std::string> grown_;
    Snapshot snapshot_;
    Progress progress_;
    std::vector<std::string> notes_;
};

}  // namespace orrery::ui

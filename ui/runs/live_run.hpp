#pragma once

#include <mutex>

#include "app/views/result.hpp"

namespace orrery::ui {

/// Passes a run's output from its thread to the GUI thread. Views read stored data from the result file. Only the
/// newest pictures are kept, so a slow view drops frames and never blocks the solver.
class LiveRun : public Watcher {
public:
    struct Update {
        std::shared_ptr<const Result> result;  ///< Null if there is nothing new to show.
        Progress progress;
        std::vector<std::string> notes;
    };

    explicit LiveRun(std::filesystem::path output) : output_(std::move(output)) {}

    /// Call on the run's thread, before it begins.
    void describe(std::string project_text) { project_text_ = std::move(project_text); }

    /// What has changed since the last call.
    Update take_update();

    void begin(const std::vector<Dataset>& datasets) override;
    void commit(const Dataset& dataset, std::size_t entries) override;
    void note(const std::string& text) override;
    void progress(const Progress& progress) override;
    [[nodiscard]] bool shows_pictures() const override { return true; }
    void picture(const std::string& name, const std::shared_ptr<const Array>& values) override;

private:
    std::filesystem::path output_;
    std::string project_text_;

    std::mutex mutex_;
    std::shared_ptr<const Catalogue> catalogue_;
    Counts counts_;
    Pictures pictures_;
    bool has_started_ = false, has_grown_ = false;
    Progress progress_{.activity = "starting"};
    std::vector<std::string> notes_;
};

}  // namespace orrery::ui

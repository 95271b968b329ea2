#pragma once

#include <mutex>

#include "app/views/result.hpp"

namespace orrery::ui {

/// What a run has made so far, handed from its thread to the window's. Views read stored data from the result file.
/// Only the newest pictures are kept, so a slow view drops some and never holds up the solver.
class LiveRun : public Watcher {
public:
    struct News {
        std::shared_ptr<const Result> result;  ///< Null if there is nothing new to show.
        Progress progress;
        std::vector<std::string> notes;
    };

    explicit LiveRun(std::filesystem::path output) : output_(std::move(output)) {}

    /// Before it begins, on its own thread.
    void describe(std::string project_text) { project_text_ = std::move(project_text); }

    /// Since the last call.
    News take_news();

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

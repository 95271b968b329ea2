#pragma once

#include "ui/shell/banner.hpp"
#include "ui/shell/recovery.hpp"
#include "ui/workspace.hpp"

namespace orrery::ui {

/// Newest first, and only those that still exist.
QStringList recent_files();

/// Opens and saves the workspace's project without losing work. Each command reports its own errors.
class ProjectFiles : public QObject {
public:
    ProjectFiles(Workspace& workspace, Banner& banner, QWidget* window);

    /// Opens a project, the project inside a result, or a new project for a data file. On failure the current project
    /// stays open.
    bool open(const std::filesystem::path& file);
    void choose_and_open();
    bool open_new(const Model& model);
    bool open_example(const std::string& name);
    bool save();
    bool save_as();

    /// Asks about unsaved changes and running jobs.
    bool may_leave();

    void offer_recovery();

private:
    void preview_data(const std::filesystem::path& file);
    bool save_to(const std::filesystem::path& file);
    void recover(const Recovery::Work& work);
    void poll_file();
    void offer_to_locate(const CheckResult& check_result);
    void move_untitled_runs();

    Workspace& workspace_;
    Document& document_;
    Banner& banner_;
    QWidget* window_;
    Recovery recovery_;

    QTimer poll_;
    BackgroundWorker reader_;
    std::string reported_text_;
    std::filesystem::path runs_to_move_;
};

}  // namespace orrery::ui

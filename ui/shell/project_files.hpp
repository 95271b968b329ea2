#pragma once

#include "ui/shell/banner.hpp"
#include "ui/shell/recovery.hpp"
#include "ui/workspace.hpp"

namespace orrery::ui {

/// Newest first, and only those that are still there.
QStringList recent_files();

/// Opens and saves the workspace's project, so that no work is lost. Each command says itself why it failed.
class ProjectFiles : public QObject {
public:
    ProjectFiles(Workspace& workspace, Banner& banner, QWidget* window);

    /// A project, the project inside a result, or a new one for a data file. If that fails the open work stays.
    bool open(const std::filesystem::path& file);
    void choose_and_open();
    bool open_example(const std::string& name);
    bool save();
    bool save_as();

    /// Asks about unsaved changes, and about runs that are under way.
    bool may_leave();

    void offer_recovery();

private:
    void preview_data(const std::filesystem::path& file);
    bool save_to(const std::filesystem::path& file);
    void recover(const Recovery::Work& work);
    void look_at_disk();
    void offer_to_locate(const Verdict& verdict);
    void bring_runs_along();

    Workspace& workspace_;
    Document& document_;
    Banner& banner_;
    QWidget* window_;
    Recovery recovery_;

    QTimer poll_;
    Background reader_;
    std::string reported_text_;
    std::filesystem::path runs_to_bring_;
};

}  // namespace orrery::ui

#pragma once

#include <QDateTime>
#include <QTimer>
#include <set>

#include "ui/background_worker.hpp"
#include "ui/setup/checker.hpp"

namespace orrery::ui {

/// A result file, as described by its header.
struct PastRun {
    std::filesystem::path path;
    QDateTime written;
    std::string problem;  ///< Why it cannot be read.
    Attributes attributes;
    std::string project;
    RunIdentity identity;
    bool can_resume = false;
    bool is_growing = false;  ///< A process has written to it in the last few seconds.
};

/// The results in a folder, and some from elsewhere. It reads them off the GUI thread, and tracks changes by other
/// processes.
class RunHistory : public QObject {
    Q_OBJECT

public:
    RunHistory();

    /// Also forgets the results from elsewhere.
    void follow_folder(const std::filesystem::path& folder);
    void include(const std::filesystem::path& result);
    void scan();

    /// Records that the file is no longer being written.
    void note_closed(const std::filesystem::path& result);

    /// Newest first.
    [[nodiscard]] const std::vector<PastRun>& runs() const { return runs_; }
    [[nodiscard]] const PastRun* find(const std::filesystem::path& result) const;

    /// Whether `runs` reflects the last call of `scan`.
    [[nodiscard]] bool is_current() const { return scans_done_ == scans_asked_; }

Q_SIGNALS:
    void changed();

private:
    void read_files();

    std::filesystem::path folder_;
    std::set<std::filesystem::path> others_;
    std::map<std::filesystem::path, QDateTime> closed_;
    std::vector<PastRun> runs_;
    std::size_t scans_asked_ = 0, scans_done_ = 0;
    QTimer poll_;
    BackgroundWorker background_;
};

}  // namespace orrery::ui

#pragma once

#include <QLockFile>
#include <QTimer>
#include <mutex>

#include "ui/background_worker.hpp"
#include "ui/setup/document.hpp"

namespace orrery::ui {

/// Keeps a copy of unsaved work in the data folder while this object lives. After a crash the copy remains.
class Recovery : public QObject {
public:
    struct Work {
        std::filesystem::path copy, project;
        bool untitled;
        std::string text;
    };

    explicit Recovery(Document& document);
    ~Recovery() override;

    /// The copies left by processes that have ended, newest first.
    static std::vector<Work> abandoned_copies();
    static void discard(const Work& work);

    /// Writes the copy at once, without the usual delay.
    void keep_now();

private:
    /// Shared with a write that may be in progress.
    struct Slot {
        std::filesystem::path copy;
        std::mutex mutex;
        bool is_closed = false;

        void store(const std::optional<Work>& work);
    };

    [[nodiscard]] std::optional<Work> unsaved_work() const;

    Document& document_;
    std::shared_ptr<Slot> slot_;
    QLockFile lock_;
    QTimer delay_;
    BackgroundWorker background_;
};

}  // namespace orrery::ui

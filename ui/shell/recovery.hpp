#pragma once

#include <QLockFile>
#include <QTimer>
#include <mutex>

#include "ui/background.hpp"
#include "ui/setup/document.hpp"

namespace orrery::ui {

/// Keeps a copy of unsaved work in the data folder, for as long as this object lives. A crash leaves it there.
class Recovery : public QObject {
public:
    struct Work {
        std::filesystem::path copy, project;
        bool untitled;
        std::string text;
    };

    explicit Recovery(Document& document);
    ~Recovery() override;

    /// What a process that is gone has left; the newest first.
    static std::vector<Work> left_behind();
    static void discard(const Work& work);

    /// Without the usual delay.
    void keep_now();

private:
    /// Shared with a write that may be under way.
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
    Background background_;
};

}  // namespace orrery::ui

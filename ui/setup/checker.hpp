#pragma once

#include <QObject>
#include <QTimer>
#include <thread>

#include "app/project/project.hpp"
#include "ui/runs/live_result.hpp"

namespace orrery::ui {

/// A project's text with the window's own flags.
struct Draft {
    std::string text;
    std::filesystem::path path;
    std::vector<Override> overrides;
};

struct Verdict {
    std::optional<InputError> error;
    std::vector<std::string> warnings;
    std::string summary;                  ///< Size, memory and device.
    std::shared_ptr<LiveResult> preview;  ///< The state before the first step.
};

/// Checks drafts off the window's thread, shortly after the last edit. Only the newest draft gets a verdict.
class Checker : public QObject {
    Q_OBJECT

public:
    Checker();

    void check(Draft draft);

Q_SIGNALS:
    void checked(const Verdict& verdict);

private:
    void start();

    std::optional<Draft> waiting_;
    bool busy_ = false;
    QTimer delay_;
    std::jthread worker_;
};

}  // namespace orrery::ui

#pragma once

#include <QTimer>

#include "app/project/project.hpp"
#include "app/views/result.hpp"
#include "ui/background_worker.hpp"

namespace orrery::ui {

/// A project's text with the window's overrides.
struct Draft {
    std::string text;
    std::filesystem::path path;
    std::vector<Override> overrides;

    /// With the overrides applied. Throws InputError.
    [[nodiscard]] Value tree() const;
};

/// Everything that determines a run's results.
struct RunIdentity {
    Value settings;
    std::vector<std::string> input_hashes;

    [[nodiscard]] bool is_same_as(const RunIdentity& other) const;
};

struct CheckResult {
    std::optional<InputError> error;
    std::vector<InputError> further_errors;
    Value::Table planned;
    bool lacks_device = false;  ///< The error is a missing device.
    std::vector<std::string> warnings;
    std::string summary;  ///< Size, memory and device.
    std::string source;   ///< The project's own code, if the device has compiled some.

    std::optional<RunIdentity> identity;
    std::shared_ptr<const Result> preview;  ///< The state before the first step.
};

/// Checks drafts off the GUI thread, shortly after the last edit. Only the newest draft's result is emitted.
class Checker : public QObject {
    Q_OBJECT

public:
    Checker();

    void check(Draft draft, bool at_once = false);
    [[nodiscard]] bool is_checking() const { return delay_.isActive() || background_.is_busy(); }

Q_SIGNALS:
    void checked(const CheckResult& check_result);

private:
    void start();

    Draft waiting_;
    CheckResult last_with_preview_;
    QTimer delay_;
    BackgroundWorker background_;
};

}  // namespace orrery::ui

#pragma once

#include <QTimer>

#include "app/project/project.hpp"
#include "app/views/result.hpp"
#include "ui/background.hpp"

namespace orrery::ui {

/// A project's text with the window's own flags.
struct Draft {
    std::string text;
    std::filesystem::path path;
    std::vector<Override> overrides;

    /// With the overrides. Throws InputError.
    [[nodiscard]] Value tree() const;
};

/// What decides a run's numbers.
struct Recipe {
    Value settings;
    std::vector<std::string> input_hashes;

    [[nodiscard]] bool is_same_as(const Recipe& other) const;
};

struct Verdict {
    std::optional<InputError> error;
    bool lacks_device = false;  ///< That is the error.
    std::vector<std::string> warnings;
    std::string summary;  ///< Size, memory and device.
    std::string source;   ///< The project's own code, if the device has compiled some.

    std::optional<Recipe> recipe;
    std::shared_ptr<const Result> preview;  ///< The state before the first step.
};

/// Checks drafts off the window's thread, shortly after the last edit. Only the newest draft gets a verdict.
class Checker : public QObject {
    Q_OBJECT

public:
    Checker();

    void check(Draft draft, bool at_once = false);
    [[nodiscard]] bool is_checking() const { return delay_.isActive() || background_.is_busy(); }

Q_SIGNALS:
    void checked(const Verdict& verdict);

private:
    void start();

    Draft waiting_;
    Verdict last_with_preview_;
    QTimer delay_;
    Background background_;
};

}  // namespace orrery::ui

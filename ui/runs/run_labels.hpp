#pragma once

#include "ui/runs/run_history.hpp"

/// Text that describes runs and their settings.
namespace orrery::ui {

/// A label for each of these settings, as in "g = 500": a few keys that vary among them, starting with those that
/// differ from the next run.
QStringList distinguishing_labels(const std::vector<const Value*>& settings);

/// Each key that differs, with its two values on the lines below it.
QString differences_text(const Value& first, const QString& first_name, const Value& second,
                         const QString& second_name);

/// The run's backend, duration and date.
QString run_summary(const PastRun& run);

/// The run's warnings and accepted violations, each prefixed with its name.
QStringList warnings_of(const PastRun& run);

/// As in "setup.dt = 0.01".
QString fix_text(const Fix& fix);

/// The shell command that runs the project in its current state. `saved` is the project as in its file.
QString command_for(const Draft& draft, const Value& saved);

}  // namespace orrery::ui

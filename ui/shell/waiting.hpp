#pragma once

#include <QString>
#include <functional>

class QWidget;

namespace orrery::ui {

/// Receives the fraction done. Returns false once the user has cancelled.
using ReportProgress = std::function<bool(double)>;

/// Runs `work` on another thread while the window keeps painting, with a progress dialog if it takes long. Exceptions
/// propagate to the caller.
void wait_for(QWidget* parent, const QString& activity, const std::function<void(const ReportProgress&)>& work);

/// The same, but shows an error under the heading `failure`. Returns false if the work failed or was cancelled.
bool attempt(QWidget* parent, const QString& activity, const QString& failure,
             const std::function<void(const ReportProgress&)>& work);

}  // namespace orrery::ui

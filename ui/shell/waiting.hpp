#pragma once

#include <QString>
#include <functional>

class QWidget;

namespace orrery::ui {

/// Told the share that is done. It returns false once the user has cancelled.
using ReportProgress = std::function<bool(double)>;

/// Does `work` on another thread while the window goes on drawing, behind a progress dialog if it takes long.
/// What it throws comes back.
void wait_for(QWidget* parent, const QString& activity, const std::function<void(const ReportProgress&)>& work);

/// The same, but a failure is shown under the heading `failure`. False if it failed or was cancelled.
bool attempt(QWidget* parent, const QString& activity, const QString& failure,
             const std::function<void(const ReportProgress&)>& work);

}  // namespace orrery::ui

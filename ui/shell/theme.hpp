#pragma once

#include <QStringList>

namespace orrery::ui {

/// "System", "Light" and "Dark".
const QStringList& theme_names();

/// The theme that was last set.
QString chosen_theme();

/// Applies to all windows, and is remembered across restarts.
void set_theme(const QString& name);

}  // namespace orrery::ui

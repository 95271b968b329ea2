#pragma once

#include <QStringList>

namespace orrery::ui {

/// "System", "Light" and "Dark".
const QStringList& theme_names();

/// As it was last set.
QString chosen_theme();

/// For all windows, and for later starts.
void set_theme(const QString& name);

}  // namespace orrery::ui

#pragma once

#include <QStringList>
#include <functional>

class QLineEdit;

namespace orrery::ui {

/// Completes the word being typed from `names`. Enter or Tab accepts a completion.
void complete_names(QLineEdit& line, const std::function<QStringList()>& names);

}  // namespace orrery::ui

#pragma once

#include <QStringList>
#include <functional>

class QLineEdit;

namespace orrery::ui {

/// Offers those of `names` that begin as the word being typed does. Enter or Tab takes one.
void complete_names(QLineEdit& line, const std::function<QStringList()>& names);

}  // namespace orrery::ui

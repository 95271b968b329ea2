#pragma once

#include <QStringList>
#include <functional>
#include "ui/setup/editors/text_box.hpp"

namespace orrery::ui {

/// Completes the word being typed from `names`. Tab accepts a completion. Enter does only if one was selected.
void complete_names(TextBox& line, const std::function<QStringList()>& names);

}  // namespace orrery::ui

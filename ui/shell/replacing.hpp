#pragma once

#include <QString>
#include <filesystem>
#include <vector>

class QWidget;

namespace orrery::ui {

/// Whether these files may be written. Refuses, under the heading `failure`, any that is among `files` or `results` or
/// is an input of those results. Asks before replacing any other existing file.
bool may_write(QWidget* parent, const QString& failure, const std::vector<std::filesystem::path>& outputs,
               const std::vector<std::filesystem::path>& files, const std::vector<std::filesystem::path>& results);

}  // namespace orrery::ui

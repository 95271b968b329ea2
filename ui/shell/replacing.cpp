#include "ui/shell/replacing.hpp"

#include "app/export/output_guard.hpp"
#include "compute/system/file_marks.hpp"
#include "ui/shell/questions.hpp"
#include "ui/shell/waiting.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

namespace fs = std::filesystem;

bool may_write(QWidget* parent, const QString& failure, const std::vector<fs::path>& outputs,
               const std::vector<fs::path>& files, const std::vector<fs::path>& results) {
    QStringList taken, foreign;
    const auto inspect = [&](const ReportProgress&) {
        refuse_inputs(outputs, files, results);
        for (const fs::path& output : outputs) {
            if (!fs::exists(output)) continue;
            taken.append(qt(output.filename().string()));
            if (!is_own(output)) foreign.append(qt(output.string()));
        }
    };
    if (!attempt(parent, "Checking the files…", failure, inspect)) return false;
    return taken.isEmpty() ||
           confirm(parent, "Replace " + (taken.size() == 1 ? taken[0] : QString::number(taken.size()) + " files") + "?",
                   foreign.isEmpty() ? "What Orrery wrote there before will be lost."
                                     : "This was not written by Orrery, or has been changed since, and will be lost:",
                   "Replace", foreign);
}

}  // namespace orrery::ui

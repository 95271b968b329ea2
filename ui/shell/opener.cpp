#include "ui/shell/opener.hpp"

#include <QFileDialog>

#include "app/project/file_references.hpp"
#include "app/project/project.hpp"
#include "app/views/result.hpp"
#include "compute/base/text.hpp"
#include "ui/shell/questions.hpp"
#include "ui/shell/waiting.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

namespace fs = std::filesystem;

std::vector<FileReference> missing_references(const std::string& text, const fs::path& project) {
    std::vector<FileReference> missing;
    try {
        missing = file_references(parse_toml(text, project));
    } catch (const InputError&) {
        return {};
    }
    std::error_code absent;
    std::erase_if(missing, [&](const FileReference& data) {
        return fs::is_regular_file(project.parent_path() / data.path, absent);
    });
    return missing;
}

/// A run in `NAME.runs/` belongs to `NAME.orrery`, and any other result to a project beside it.
fs::path project_of(const fs::path& result) {
    return (result.parent_path().extension() == ".runs" ? result.parent_path() : fs::path(result))
        .replace_extension(".orrery");
}

}  // namespace

std::optional<fs::path> missing_data(const std::string& text, const fs::path& project) {
    const auto missing = missing_references(text, project);
    return missing.empty() ? std::nullopt : std::optional(missing[0].path);
}

std::optional<std::string> locate_data(QWidget* parent, std::string text, const fs::path& project) {
    const auto missing = missing_references(text, project);
    if (missing.empty()) return text;
    const fs::path folder = project.parent_path();
    const fs::path found = QFileDialog::getOpenFileName(
                               parent, "Where is " + qt(missing[0].path.filename().string()) + "?", qt(folder.string()))
                               .toStdString();
    if (found.empty()) return std::nullopt;
    for (const auto& [key, path] : missing) {
        const fs::path file = path == missing[0].path ? found : found.parent_path() / path.filename();
        if (std::error_code absent; fs::is_regular_file(file, absent))
            text = with_value(text, key, path_as_toml(file, folder));
    }
    return text;
}

std::optional<PreparedProject> prepare_to_open(QWidget* parent, const fs::path& file) {
    const fs::path path = fs::absolute(file).lexically_normal();
    const QString name = qt(path.filename().string());
    const bool is_result = std::ranges::count(std::array{".h5", ".hdf5"}, lower_case(path.extension().string())) > 0;
    PreparedProject opening{.project = is_result ? project_of(path) : path};
    if (is_result) opening.result = path;
    for (;;) {
        std::optional<InputError> flaw;
        const auto read = [&](const ReportProgress&) {
            opening.text = is_result ? Result::open(path)->catalogue().project : read_project_text(path);
            try {
                if (!is_result) const Project checked(opening.relocated.value_or(opening.text), path);
            } catch (const InputError& error) {
                // The editor would not preserve bytes that are not valid text.
                if (qt(opening.text).toStdString() != opening.text || opening.text.find('\0') != std::string::npos)
                    throw;
                flaw = error;
            }
        };
        if (!attempt(parent, "Opening " + name + "…", name + " cannot be opened.", read)) return std::nullopt;
        if (!flaw) return opening;
        const std::string text = opening.relocated.value_or(opening.text);
        QStringList answers{"Open and fix it"};
        if (missing_data(text, path)) answers.prepend("Locate data…");
        const int answer = ask(parent, name + " cannot run as it is.", flaw->what(), answers);
        if (answer < 0) return std::nullopt;
        if (answer == answers.size() - 1) return opening;
        if (auto located = locate_data(parent, text, path)) opening.relocated = std::move(located);
    }
}

}  // namespace orrery::ui

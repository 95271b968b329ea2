#include "ui/shell/project_files.hpp"

#include <fmt/format.h>

#include <QFileDialog>
#include <QSettings>

#include "app/export/output_guard.hpp"
#include "app/project/examples.hpp"
#include "app/project/file_references.hpp"
#include "app/project/new_projects.hpp"
#include "app/project/wanted_columns.hpp"
#include "app/version.hpp"
#include "compute/base/text.hpp"
#include "ui/runs/run_files.hpp"
#include "ui/setup/data_dialog.hpp"
#include "ui/shell/opener.hpp"
#include "ui/shell/questions.hpp"
#include "ui/shell/waiting.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

namespace fs = std::filesystem;

void remember(const fs::path& file) {
    QStringList files = recent_files();
    files.removeAll(qt(file.string()));
    files.prepend(qt(file.string()));
    QSettings().setValue("recent", files.mid(0, 8));
}

/// An example's data files are copied along when it is first saved.
void copy_example_data(const Value& project, const fs::path& folder) {
    for (const FileReference& data : file_references(project)) {
        if (!data.path.has_parent_path() && fs::is_regular_file(data_folder() / data.path))
            fs::copy_file(data_folder() / data.path, folder / data.path, fs::copy_options::skip_existing);
    }
}

std::optional<std::string> text_on_disk(const fs::path& file) {
    try {
        return read_project_text(file);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

}  // namespace

QStringList recent_files() {
    QStringList files = QSettings().value("recent").toStringList();
    files.removeIf([](const QString& file) { return !QFile::exists(file); });
    return files;
}

ProjectFiles::ProjectFiles(Workspace& workspace, Banner& banner, QWidget* window)
    : workspace_(workspace),
      document_(workspace.document),
      banner_(banner),
      window_(window),
      recovery_(workspace.document) {
    connect(&poll_, &QTimer::timeout, this, &ProjectFiles::poll_file);
    poll_.start(1000);
    connect(&workspace.checker, &Checker::checked, this, &ProjectFiles::offer_to_locate);
    connect(&workspace.queue, &RunQueue::changed, this, &ProjectFiles::move_untitled_runs, Qt::QueuedConnection);
    connect(&document_, &Document::replaced, this, [this] {
        runs_to_move_.clear();
        reported_text_.clear();
        reader_.cancel();
        banner_.withdraw("reload");
    });
}

void ProjectFiles::preview_data(const fs::path& file) {
    const QString name = qt(file.filename().string());
    std::vector<DataStart> starts;
    if (!attempt(window_, "Reading " + name + "…", name + " cannot be opened.",
                 [&](const ReportProgress& progress) { starts = starts_for(file, progress); }) ||
        starts.empty())
        return;
    const fs::path project = fs::absolute(file).replace_extension(".orrery");
    auto* dialog = new DataDialog(starts[0].key, {file.filename().string()}, project, window_);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    std::vector<std::pair<QString, Key>> uses;
    for (const DataStart& start : starts)
        uses.emplace_back(qt(start.purpose + " (" + start.model->name + ")"), start.key);
    dialog->offer_uses(uses);
    connect(dialog, &QDialog::accepted, this, [this, dialog, starts, project] {
        const std::string text =
            starts[dialog->chosen_use()].project(project.stem(), dialog->as_toml(), dialog->row_count());
        if (may_leave()) workspace_.open(text, project, true);
    });
    dialog->open();
}

bool ProjectFiles::open_new(const Model& model) {
    const auto make_folder = [](const ReportProgress&) { fs::create_directories(data_folder()); };
    if (!attempt(window_, "Starting a project…", "The project cannot be started.", make_folder) || !may_leave())
        return false;
    workspace_.open(new_project(model), data_folder() / (model.name + ".orrery"), true);
    return true;
}

bool ProjectFiles::open(const fs::path& file) {
    if (has_data_extension(file)) {
        preview_data(file);
        return true;
    }
    const auto opening = prepare_to_open(window_, file);
    if (!opening || !may_leave()) return false;
    // Read it again: `may_leave` may just have saved this file.
    const std::string text = opening->result ? opening->text : text_on_disk(opening->project).value_or(opening->text);
    workspace_.open(text, opening->project, opening->result.has_value(), opening->result);
    if (opening->relocated && text == opening->text) document_.edit(*opening->relocated);
    remember(opening->result.value_or(opening->project));
    return true;
}

void ProjectFiles::choose_and_open() {
    const QString chosen = QFileDialog::getOpenFileName(
        window_, "Open", QFileInfo(recent_files().value(0)).path(),
        "Projects, results and data (*.orrery *.h5 *.csv *.tsv *.txt *.dat *.npy *.mat *.xlsx);;All files (*)");
    if (!chosen.isEmpty()) open(chosen.toStdString());
}

bool ProjectFiles::open_example(const std::string& name) {
    const auto lay_out_data = [&](const ReportProgress&) {
        fs::create_directories(data_folder());
        write_example_data(find_example(name), data_folder());
    };
    if (!attempt(window_, "Opening the example…", "The example cannot be opened.", lay_out_data) || !may_leave())
        return false;
    workspace_.open(std::string(find_example(name).text), data_folder() / (name + ".orrery"), true);
    return true;
}

bool ProjectFiles::save() {
    if (document_.is_untitled()) return save_as();
    const bool changed_there =
        text_on_disk(document_.path()).value_or(document_.saved_text()) != document_.saved_text();
    const int answer = !changed_there ? 1
                                      : ask(window_, "Another program has changed this file.",
                                            "Saving over it would lose those changes.", {"Save as…", "Overwrite"});
    return answer == 0 ? save_as() : answer == 1 && save_to(document_.path());
}

bool ProjectFiles::save_as() {
    QFileDialog dialog(window_, "Save as", qt((document_.folder_for_files() / document_.path().filename()).string()),
                       "Projects (*.orrery)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("orrery");
    return dialog.exec() == QDialog::Accepted && save_to(dialog.selectedFiles().value(0).toStdString());
}

bool ProjectFiles::save_to(const fs::path& file) {
    const fs::path before = document_.path();
    const bool was_untitled = document_.is_untitled();
    std::vector<fs::path> kept = files_named_by(document_.text(), before);
    kept.erase(kept.begin());  // The project file itself.
    for (const PastRun& run : workspace_.history.runs()) kept.push_back(run.path);
    try {
        refuse_inputs({file}, kept, {});
        workspace_.views.store_framing();
        if (before.parent_path() == data_folder()) copy_example_data(document_.tree(), file.parent_path());
        document_.save(file);
    } catch (const std::system_error& error) {
        show_error_box(window_, "The project was not saved.",
                       QString(error.what()) + "\nUse Save as, with another folder.");
        return false;
    } catch (const InputError&) {
        show_error_box(window_, "The project was not saved.",
                       qt(file.string()) + " is one of its data files or results.\nUse Save as, with another name.");
        return false;
    }
    reader_.cancel();
    banner_.withdraw("reload");
    remember(file);
    if (was_untitled && runs_folder(before) != runs_folder(file)) runs_to_move_ = runs_folder(before);
    move_untitled_runs();
    return true;
}

// Moves an untitled project's runs beside its first file, once none is being written.
void ProjectFiles::move_untitled_runs() {
    if (runs_to_move_.empty() || !workspace_.queue.is_idle()) return;
    const fs::path from = std::exchange(runs_to_move_, {}), to = runs_folder(document_.path());
    // Outside the data folder, other runs may belong to a saved project of the same name.
    std::vector<fs::path> runs = results_in(from);
    std::erase_if(runs, [&](const fs::path& run) {
        return from.parent_path() != data_folder() && std::ranges::count(workspace_.own_runs(), run) == 0;
    });
    attempt(window_, "Moving the runs beside the project…", "Some runs stay in " + qt(from.string()) + ".",
            [&](const ReportProgress& progress) { move_runs(runs, to, progress); });
    workspace_.history.scan();
}

bool ProjectFiles::may_leave() {
    const Job* job = workspace_.queue.current();
    const bool is_busy = job != nullptr && (!job->is_live || !workspace_.queue.waiting().empty());
    if (is_busy && ask(window_, "A run is under way. Stop it?",
                       "It keeps what it has computed, and can be resumed later.", {"Stop"}) != 0)
        return false;
    if (document_.history().isClean()) return true;
    const int answer =
        ask(window_, "Save the changes to " + qt(document_.path().filename().string()) + "?", {}, {"Save", "Discard"});
    return answer == 1 || (answer == 0 && save());
}

void ProjectFiles::poll_file() {
    if (document_.is_untitled()) return;
    reader_.run([this, path = document_.path()] {
        return [this, text = text_on_disk(path)] {
            if (!text || *text == document_.saved_text()) {
                reported_text_.clear();
                banner_.withdraw("reload");
            } else if (std::exchange(reported_text_, *text) != *text) {
                banner_.post("reload", "Another program has changed this project's file.",
                             {{"Reload", [this, text] { document_.notice_file(*text, true); }},
                              {"Keep mine", [this, text] { document_.notice_file(*text, false); }}});
            }
        };
    });
}

void ProjectFiles::offer_to_locate(const CheckResult& check_result) {
    banner_.withdraw("data");
    const auto missing = check_result.error ? missing_data(document_.text(), document_.path()) : std::nullopt;
    if (!missing) return;
    const auto locate = [this] {
        if (const auto text = locate_data(window_, document_.text(), document_.path())) document_.edit(*text);
        workspace_.checker.check(workspace_.draft());
    };
    banner_.post("data", "The data file " + qt(missing->string()) + " is missing.", {{"Locate…", locate}});
}

void ProjectFiles::offer_recovery() {
    const auto left = Recovery::abandoned_copies();
    if (left.empty()) return;
    const auto discard = [this, work = left[0]] {
        Recovery::discard(work);
        offer_recovery();
    };
    banner_.post("recovery", "Orrery ended with unsaved changes to " + qt(left[0].project.filename().string()) + ".",
                 {{"Recover", [this, work = left[0]] { recover(work); }}, {"Discard", discard}, {"Later", {}}});
}

void ProjectFiles::recover(const Recovery::Work& work) {
    if (may_leave()) {
        const auto saved = work.untitled ? std::nullopt : text_on_disk(work.project);
        // A file that is newer than the recovery copy counts as changed by another program.
        const bool is_basis = saved && QFileInfo(work.project).lastModified() <= QFileInfo(work.copy).lastModified();
        workspace_.open(is_basis ? *saved : work.text, work.project, !saved);
        document_.edit(work.text);
        if (!is_basis) document_.history().resetClean();
        recovery_.keep_now();
        Recovery::discard(work);
    }
    offer_recovery();
}

}  // namespace orrery::ui

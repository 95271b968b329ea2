#include "ui/shell/pack_dialog.hpp"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QListWidget>
#include <QPushButton>
#include <QRadioButton>
#include <QVBoxLayout>

#include "app/export/pack.hpp"
#include "compute/base/text.hpp"
#include "ui/runs/run_files.hpp"
#include "ui/shell/questions.hpp"
#include "ui/shell/replacing.hpp"
#include "ui/shell/waiting.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

PackDialog::PackDialog(Workspace& workspace, QWidget* parent)
    : QDialog(parent), workspace_(workspace), results_(new QListWidget), as_zip_(new QRadioButton("One &zip file")) {
    setWindowTitle("Pack for a colleague");
    setAttribute(Qt::WA_DeleteOnClose);
    QLabel* contents = plain_label("The pack holds " + qt(workspace.document.path().filename().string()) +
                                   ", the data files that a run of it reads, and the results that you tick.");
    contents->setWordWrap(true);
    results_->setAccessibleName("Results");
    for (const PastRun& run : workspace.history.runs()) {
        if (!run.problem.empty() || run.is_growing) continue;
        auto* item = new QListWidgetItem(
            run_name(run.path) + "  (" + qt(format_bytes(static_cast<double>(QFileInfo(run.path).size()))) + ")",
            results_);
        item->setData(Qt::UserRole, QByteArray::fromStdString(run.path));
        item->setCheckState(std::ranges::count(workspace.selection.selected(), run.path) > 0 ? Qt::Checked
                                                                                             : Qt::Unchecked);
    }
    as_zip_->setChecked(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* go = buttons->addButton("&Pack…", QDialogButtonBox::AcceptRole);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    auto* layout = new QVBoxLayout(this);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{contents, results_, as_zip_, new QRadioButton("A new &folder"), buttons})
        layout->addWidget(widget);
    go->setDefault(true);
    resize(26 * fontMetrics().height(), 22 * fontMetrics().height());
}

void PackDialog::accept() {
    const QString failure = "The project was not packed.";
    const Document& document = workspace_.document;
    workspace_.views.store_framing();
    std::vector<std::filesystem::path> results;
    for (int row = 0; row < results_->count(); ++row) {
        if (results_->item(row)->checkState() == Qt::Checked)
            results.emplace_back(results_->item(row)->data(Qt::UserRole).toByteArray().toStdString());
    }
    std::unique_ptr<PackContents> contents;
    const auto gather = [&, text = document.text(), project = document.path()](const ReportProgress&) {
        contents = std::make_unique<PackContents>(text, project, results);
    };
    if (!attempt(this, "Reading the project's data…", failure, gather)) return;
    QStringList outside;
    for (const std::string& file : contents->outside) outside.append(qt(file));
    if (!outside.isEmpty() && !confirm(this, "Pack files from outside the project's folder?",
                                       "The recipient will be able to read them:", "Pack them", outside))
        return;

    const std::filesystem::path name = document.path().stem().string() + (as_zip_->isChecked() ? ".zip" : "-pack");
    QFileDialog dialog(this, "Pack", qt((document.folder_for_files() / name).string()),
                       as_zip_->isChecked() ? "Zip files (*.zip)" : "");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setOption(QFileDialog::DontConfirmOverwrite);
    if (as_zip_->isChecked()) dialog.setDefaultSuffix("zip");
    if (dialog.exec() != QDialog::Accepted) return;
    const std::filesystem::path output = dialog.selectedFiles().value(0).toStdString();
    if (!may_write(this, failure, {output}, contents->named_files, results)) return;
    const auto work = [&](const ReportProgress& progress) {
        pack(*contents, {.output = output, .force = true, .allows_outside = true, .progress = progress});
    };
    if (attempt(this, "Packing…", failure, work)) QDialog::accept();
}

}  // namespace orrery::ui

#include "ui/shell/pack_dialog.hpp"

#include <QDialogButtonBox>
#include <QFileDialog>
#include <QListWidget>
#include <QPushButton>
#include <QRadioButton>
#include <QVBoxLayout>

#include "app/export/pack.hpp"
#include "app/project/file_references.hpp"
#include "compute/base/text.hpp"
#include "ui/runs/run_files.hpp"

#include "ui/shell/waiting.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

PackDialog::PackDialog(Workspace& workspace, QWidget* parent)
    : QDialog(parent), workspace_(workspace), results_(new QListWidget), as_zip_(new QRadioButton("One &zip file")) {
    setWindowTitle("Pack for a colleague");
    setAttribute(Qt::WA_DeleteOnClose);
    QStringList files{qt(workspace.document.path().filename().string())};
    for (const FileReference& input : file_references(workspace.document.tree()))
        files.append(qt(input.path.filename().string()));
    files.removeDuplicates();
    QLabel* contents = plain_label("The pack holds " + files.join(", ") + ", and the results that you tick.");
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
    const Document& document = workspace_.document;
    const std::filesystem::path name = document.path().stem().string() + (as_zip_->isChecked() ? ".zip" : "-pack");
    QFileDialog dialog(this, "Pack", qt((document.folder_for_files() / name).string()),
                       as_zip_->isChecked() ? "Zip files (*.zip)" : "");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    if (as_zip_->isChecked()) dialog.setDefaultSuffix("zip");
    if (dialog.exec() != QDialog::Accepted) return;

    workspace_.views.store_framing();
    PackRequest request{document.text(), document.path(), {}, dialog.selectedFiles().value(0).toStdString()};
    for (int row = 0; row < results_->count(); ++row) {
        if (results_->item(row)->checkState() == Qt::Checked)
            request.results.emplace_back(results_->item(row)->data(Qt::UserRole).toByteArray().toStdString());
    }
    const auto work = [&](const ReportProgress& progress) {
        request.progress = progress;
        pack(request);
    };
    if (attempt(this, "Packing…", "The project was not packed.", work)) QDialog::accept();
}

}  // namespace orrery::ui

#pragma once

#include <QDialog>

#include "app/export/export_request.hpp"
#include "ui/background_worker.hpp"
#include "ui/drawing/drawing.hpp"

class QCheckBox;
class QComboBox;
class QFormLayout;
class QLabel;
class QPushButton;
class QSpinBox;

namespace orrery::ui {

/// Copies a view's picture to the clipboard, or shows why it cannot.
void copy_picture(QWidget* parent, const PlotRequest& shown, const std::optional<ExportRequest>& chosen = {});

/// Exports one view or its page as a figure, a movie or a data file, with a preview.
class ExportDialog : public QDialog {
public:
    /// `stem` is the proposed path, without an extension. `project_files` are never replaced.
    ExportDialog(PlotRequest shown, std::vector<View> page, std::filesystem::path stem,
                 std::vector<std::filesystem::path> project_files, QWidget* parent);

    /// Starts with the whole page, as a PDF of two columns.
    void choose_page();

    void accept() override;

private:
    void add_options();
    void choose_format();
    void preview();
    [[nodiscard]] ExportRequest request() const;

    PlotRequest shown_;
    std::vector<View> page_;
    std::filesystem::path stem_;
    std::vector<std::filesystem::path> project_files_;
    QFormLayout* form_;
    QComboBox *format_, *size_, *font_;
    QSpinBox *resolution_, *rate_, *font_size_;
    QCheckBox *titled_, *whole_page_;
    QLabel *picture_, *remark_;
    QPushButton *copy_ = nullptr, *export_ = nullptr;
    BackgroundWorker background_;
};

}  // namespace orrery::ui

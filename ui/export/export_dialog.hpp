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
void copy_picture(QWidget* parent, const PlotRequest& shown, const FigureSize& size = parse_figure_size("1600", 0));

/// Exports one view as a figure, a movie or a data file, with a preview.
class ExportDialog : public QDialog {
public:
    /// `stem` is the proposed path, without an extension. `project_files` are never replaced.
    ExportDialog(PlotRequest shown, std::filesystem::path stem, std::vector<std::filesystem::path> project_files,
                 QWidget* parent);

    void accept() override;

private:
    void add_options();
    void choose_format();
    void preview();
    [[nodiscard]] ExportRequest request() const;

    PlotRequest shown_;
    std::filesystem::path stem_;
    std::vector<std::filesystem::path> project_files_;
    QFormLayout* form_;
    QComboBox *format_, *size_;
    QSpinBox *resolution_, *rate_;
    QCheckBox* titled_;
    QLabel *picture_, *remark_;
    QPushButton *copy_ = nullptr, *export_ = nullptr;
    BackgroundWorker background_;
};

}  // namespace orrery::ui

#include "ui/export/export_dialog.hpp"

#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QGuiApplication>
#include <QPushButton>
#include <QSpinBox>

#include <QFontComboBox>
#include <QSettings>
#include "app/export/data_files.hpp"
#include "ui/drawing/math_text.hpp"
#include "ui/export/figure_files.hpp"
#include "ui/shell/questions.hpp"
#include "ui/shell/replacing.hpp"
#include "ui/shell/waiting.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

struct Format {
    const char *name, *extension, *remark;
    bool all_frames = false, needs_grid = false;
};

constexpr std::array<Format, 9> formats{{
    {"PNG picture", "png", ""},
    {"PDF figure", "pdf", "Text and lines stay vectors."},
    {"SVG figure", "svg", "Text and lines stay vectors."},
    {"MP4 movie", "mp4", "All frames, with the same ranges throughout.", true},
    {"Numbered PNGs", "png", "One picture for each frame, with the same ranges throughout.", true},
    {"CSV data", "csv", "The view's numbers with their coordinates."},
    {"NumPy array", "npy", "The numbers of the view's first layer."},
    {"ParaView field", "vti", "The field of this frame.", false, true},
    {"ParaView series", "pvd", "A field for each frame, and an index file for ParaView to open.", true, true},
}};

/// The files of the runs that a view shows.
std::vector<std::filesystem::path> results_of(const PlotRequest& shown) {
    std::vector<std::filesystem::path> paths;
    for (const auto& result : {shown.result, shown.other}) {
        if (result && !result->path().empty()) paths.push_back(result->path());
    }
    return paths;
}

/// Whether the runs shown are complete, or the user agrees to export them anyway.
bool may_export(QWidget* parent, const PlotRequest& shown, const QString& failure) {
    std::string why;
    const auto inspect = [&](const ReportProgress&) {
        for (const auto& result : {shown.result, shown.other}) {
            if (result && why.empty()) why = ExportRequest{.result = result}.why_unfinished();
        }
    };
    if (!attempt(parent, "Reading the run…", failure, inspect)) return false;
    return why.empty() ||
           confirm(parent, "Export an unfinished run?",
                   "Data are missing, and some may be only estimates or bounds: " + qt(why) + ".", "Export as it is");
}

ExportRequest request_for(const PlotRequest& shown) {
    return {.result = shown.result, .view = shown.view, .position = shown.position};
}

}  // namespace

void copy_picture(QWidget* parent, const PlotRequest& shown, const std::optional<ExportRequest>& chosen) {
    ExportRequest request = chosen.value_or(request_for(shown));
    if (!chosen) request.size = parse_figure_size("1600", 0);
    QImage image;
    if (attempt(parent, "Drawing…", "The picture was not copied.",
                [&](const ReportProgress&) { image = figure_image(request, shown); }))
        QGuiApplication::clipboard()->setImage(image);
}

ExportDialog::ExportDialog(PlotRequest shown, std::vector<View> page, std::filesystem::path stem,
                           std::vector<std::filesystem::path> project_files, QWidget* parent)
    : QDialog(parent),
      shown_(std::move(shown)),
      page_(std::move(page)),
      stem_(std::move(stem)),
      project_files_(std::move(project_files)),
      form_(new QFormLayout),
      format_(new QComboBox),
      size_(new QComboBox),
      font_(new QFontComboBox),
      resolution_(new QSpinBox),
      rate_(new QSpinBox),
      font_size_(new QSpinBox),
      titled_(new QCheckBox("&Title and time")),
      whole_page_(new QCheckBox("&Whole page, with panel letters")),
      picture_(plain_label()),
      remark_(secondary_label()) {
    setWindowTitle("Export " + without_markup(qt(shown_.view.title)));
    setAttribute(Qt::WA_DeleteOnClose);
    const int line = fontMetrics().height();
    picture_->setObjectName("preview");
    picture_->setAccessibleName("Preview");
    picture_->setFixedSize(34 * line, 26 * line);
    picture_->setAlignment(Qt::AlignCenter);
    picture_->setWordWrap(true);
    picture_->setFrameShape(QFrame::StyledPanel);
    remark_->setWordWrap(true);
    remark_->setFixedWidth(17 * line);
    add_options();

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    copy_ = buttons->addButton("&Copy picture", QDialogButtonBox::ResetRole);
    export_ = buttons->addButton("&Export…", QDialogButtonBox::AcceptRole);

    auto* layout = new QGridLayout(this);
    layout->addLayout(form_, 0, 0);
    layout->addWidget(picture_, 0, 1);
    layout->addWidget(buttons, 1, 0, 1, 2);
    layout->setHorizontalSpacing(line);
    form_->setSpacing(line / 2);
    format_->setFocus();
    export_->setDefault(true);
    layout->setSizeConstraint(QLayout::SetFixedSize);

    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(copy_, &QPushButton::clicked, this, [this] { copy_picture(this, shown_, request()); });
    connect(format_, &QComboBox::currentIndexChanged, this, &ExportDialog::choose_format);
    connect(size_, &QComboBox::currentTextChanged, this, &ExportDialog::preview);
    connect(resolution_, &QSpinBox::valueChanged, this, &ExportDialog::preview);
    connect(titled_, &QCheckBox::toggled, this, &ExportDialog::preview);
    connect(font_, &QComboBox::currentTextChanged, this, &ExportDialog::preview);
    connect(font_size_, &QSpinBox::valueChanged, this, &ExportDialog::preview);
    connect(whole_page_, &QCheckBox::toggled, this, [this](bool is_whole) {
        if (is_whole && size_->currentText() == "86mm") size_->setCurrentText("178mm");
        preview();
    });
    choose_format();
}

void ExportDialog::add_options() {
    const View& view = shown_.view;
    const bool has_grid =
        !view.layers.empty() && view.layers[0].type >= Layer::Type::image && kind_of(view) != View::Kind::table;
    for (int k = 0; const Format& format : formats) {
        const bool suits = (has_grid || !format.needs_grid) && (!format.all_frames || shown_.result->frame_count() > 1);
        if (suits) format_->addItem(format.name, k);
        ++k;
    }
    format_->setObjectName("format");
    if (kind_of(view) == View::Kind::table) format_->setCurrentText("CSV data");
    font_->setObjectName("font");
    font_->setEditable(false);
    font_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    font_->setCurrentText(QSettings().value("figure/font", default_font).toString());
    font_size_->setRange(4, 36);
    font_size_->setSuffix(" pt");
    font_size_->setValue(QSettings().value("figure/font size", default_font_points).toInt());
    size_->setObjectName("size");
    size_->setEditable(true);
    size_->setInsertPolicy(QComboBox::NoInsert);
    size_->setCompleter(nullptr);
    size_->addItems({"1600", "1920x1080", "86mm", "86x60mm", "178mm"});
    size_->setToolTip("A width, or width x height: in pixels, or with mm, cm or in");
    resolution_->setRange(0, 4800);
    resolution_->setSingleStep(150);
    resolution_->setSuffix(" dpi");
    resolution_->setSpecialValueText("automatic");
    rate_->setRange(1, 240);
    rate_->setValue(25);
    rate_->setSuffix(" frames/s");
    titled_->setChecked(true);
    form_->addRow("&Format", format_);
    form_->addRow("&Size", size_);
    form_->addRow("&Resolution", resolution_);
    form_->addRow("S&peed", rate_);
    form_->addRow("F&ont", font_);
    form_->addRow("Te&xt size", font_size_);
    form_->addRow(titled_);
    form_->addRow(whole_page_);
    form_->addRow(remark_);
}

ExportRequest ExportDialog::request() const {
    const Format& format = formats.at(format_->currentData().toUInt());
    ExportRequest request = request_for(shown_);
    request.output = stem_.string() + "." + format.extension;
    request.all_frames = format.all_frames;
    request.frames_per_second = rate_->value();
    request.titled = titled_->isChecked();
    if (!request.is_figure()) return request;
    request.size = parse_figure_size(size_->currentText().toStdString(), resolution_->value(), font_size_->value());
    request.font = font_->currentText().toStdString();
    if (whole_page_->isChecked()) request.page = page_;
    return request;
}

void ExportDialog::choose_page() {
    format_->setCurrentText("PDF figure");
    whole_page_->setChecked(true);
}

void ExportDialog::choose_format() {
    const std::string extension = formats.at(format_->currentData().toUInt()).extension;
    const bool is_figure = ExportRequest{.output = "a." + extension}.is_figure();
    for (QWidget* option : std::initializer_list<QWidget*>{size_, resolution_, font_, font_size_, titled_})
        form_->setRowVisible(option, is_figure);
    form_->setRowVisible(whole_page_, is_figure && page_.size() > 1);
    form_->setRowVisible(rate_, extension == "mp4");
    if ((extension == "pdf" || extension == "svg") && size_->currentText() == size_->itemText(0))
        size_->setCurrentText(whole_page_->isChecked() ? "178mm" : "86mm");
    preview();
}

void ExportDialog::preview() {
    const QString remark = formats.at(format_->currentData().toUInt()).remark;
    ExportRequest small;
    background_.cancel();
    try {
        small = request();
    } catch (const InputError& error) {
        picture_->setText(cause_and_hint(error));
    }
    export_->setEnabled(small.result != nullptr);
    copy_->setEnabled(small.is_figure());
    remark_->setText(remark);
    if (!small.is_figure()) {
        if (small.result) picture_->setText(remark + (shown_.other ? "\nOf " + shown_.name + " alone." : ""));
        remark_->clear();
        return;
    }
    const FigureSize full = small.size;
    const QSize room = picture_->contentsRect().size() * devicePixelRatioF();
    small.size.pixels_per_unit =
        std::min(room.width() / full.width, full.height > 0 ? room.height() / full.height : HUGE_VAL);
    background_.run([this, small, full, room, remark, shown = shown_]() -> BackgroundWorker::Completion {
        try {
            const QImage image = figure_image(small, shown);
            const QSizeF pixels = QSizeF(image.size()) * full.width * full.pixels_per_unit / image.width(),
                         millimetres = pixels * 25.4 / full.dots_per_inch;
            return [=, this] {
                QPixmap fitted = QPixmap::fromImage(
                    image.height() > room.height() ? image.scaled(room, Qt::KeepAspectRatio, Qt::SmoothTransformation)
                                                   : image);
                fitted.setDevicePixelRatio(devicePixelRatioF());
                picture_->setPixmap(fitted);
                remark_->setText(QString("About %1 × %2 pixels, or %3 × %4  mm.  ")
                                     .arg(qRound(pixels.width()))
                                     .arg(qRound(pixels.height()))
                                     .arg(qRound(millimetres.width()))
                                     .arg(qRound(millimetres.height())) +
                                 remark);
            };
        } catch (const std::exception& error) {
            return [this, message = QString(error.what())] { picture_->setText(message); };
        }
    });
}

void ExportDialog::accept() {
    const QString failure = "The view was not exported.";
    if (!may_export(this, shown_, failure)) return;
    ExportRequest chosen = request();
    const QString extension = qt(chosen.format());
    QFileDialog dialog(this, "Export", qt(chosen.output.string()), format_->currentText() + " (*." + extension + ")");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setOption(QFileDialog::DontConfirmOverwrite);
    dialog.setDefaultSuffix(extension);
    if (dialog.exec() != QDialog::Accepted) return;
    const bool is_figure = chosen.is_figure();
    chosen.output = dialog.selectedFiles().value(0).toStdString();
    // The dot in a name such as "g=0.5" does not start an extension.
    if (qt(chosen.format()) != extension) chosen.output += "." + extension.toStdString();
    if (!may_write(this, failure, chosen.outputs(), project_files_, results_of(shown_))) return;
    chosen.force = chosen.unfinished = true;
    QSettings().setValue("figure/font", font_->currentText());
    QSettings().setValue("figure/font size", font_size_->value());
    const auto work = [&](const ReportProgress& progress) {
        chosen.progress = progress;
        is_figure ? export_figure(chosen, shown_) : export_data(chosen);
    };
    if (attempt(this, "Writing " + qt(chosen.output.filename().string()) + "…", failure, work)) QDialog::accept();
}

}  // namespace orrery::ui

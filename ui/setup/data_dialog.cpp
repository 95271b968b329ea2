#include "ui/setup/data_dialog.hpp"

#include <QDialogButtonBox>
#include <QHeaderView>
#include <QListWidget>
#include <QPushButton>
#include <QTableWidget>

#include <QComboBox>
#include <QFileDialog>
#include "app/data/column_choice.hpp"
#include "app/project/file_references.hpp"
#include "compute/base/text.hpp"
#include "ui/drawing/scales.hpp"
#include "ui/setup/form_panel.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QString summary_of(const Array& array, const DataReport& report) {
    const std::vector<double> values = to_doubles(array);
    const Range range = range_of(values);
    QString text = qt(array.shape.size() > 1 ? format_shape(array.shape) : std::to_string(values.size())) +
                   (is_complex(array.element) ? " complex numbers" : " numbers");
    if (!range.is_empty() && !is_complex(array.element))
        text += ", from " + quantity_text(range.low, "1", 7) + " to " + quantity_text(range.high, "1", 7);
    if (const auto gaps = std::ranges::count_if(values, [](double value) { return !std::isfinite(value); }))
        text += QString("; %1 are gaps").arg(gaps);
    for (const std::string& note : report.notes) text += "\nOrrery " + qt(note) + ".";
    return text;
}

QString request_for(const WantedColumns& wanted) {
    if (wanted.is_one_column()) return "Click the column to use.";
    if (wanted.forms.empty() || wanted.or_matrix) return "Click the columns to use.";
    QStringList names;
    for (const WantedColumn& column : wanted.forms[0]) names.append(column.name.empty() ? "values" : qt(column.name));
    return "It needs the columns " + names.join(", ") + ".";
}

/// The column's heading, and below it its role.
QTableWidgetItem* heading_of(const DataReport::Column& column, std::size_t place) {
    auto* item = new QTableWidgetItem(
        (column.heading.empty() ? QString::number(place + 1) : qt(abridged(column.heading)).simplified()) + "\n" +
        (column.taken_as.empty() ? qt(column.contents) + ", not read"
                                 : "→ " + qt(abridged(column.taken_as)).simplified()));
    if (column.taken_as.empty()) item->setForeground(QPalette().placeholderText());
    return item;
}

}  // namespace

DataDialog::DataDialog(Key key, const Value& source, const std::filesystem::path& project, QWidget* parent)
    : QDialog(parent),
      key_(std::move(key)),
      form_(new FormPanel(
          keys_, {.tables = [](const Value&) { return std::vector<FormTable>{{&data_table_key(), {"data"}}}; }})),
      parts_(new QListWidget),
      table_(new QTableWidget),
      summary_(plain_label("Reading…")),
      request_(secondary_label(request_for(key_.columns))),
      uses_(new QComboBox),
      choosers_(new QWidget) {
    uses_->setObjectName("uses");
    uses_->setAccessibleName("Use of the data");
    uses_->hide();
    (new QGridLayout(choosers_))->setContentsMargins({});
    setWindowTitle("Data for " + qt(key_.label));
    const int line = fontMetrics().height();
    form_->setFixedWidth(20 * line);
    parts_->setAccessibleName("Sheets or datasets");
    parts_->setObjectName("parts");
    parts_->setMaximumHeight(6 * line);
    parts_->hide();
    table_->setObjectName("rows");
    table_->setAccessibleName("The first rows");
    table_->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table_->setSelectionBehavior(QAbstractItemView::SelectColumns);
    table_->setSelectionMode(key_.columns.is_one_column() ? QAbstractItemView::SingleSelection
                                                          : QAbstractItemView::ExtendedSelection);
    table_->setTabKeyNavigation(false);
    table_->horizontalHeader()->setHighlightSections(false);
    table_->verticalHeader()->setDefaultSectionSize(line + 6);
    summary_->setObjectName("reading");
    summary_->setWordWrap(true);
    summary_->setMinimumHeight(4 * line);
    summary_->setAlignment(Qt::AlignTop);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    use_ = buttons->addButton("&Use these data", QDialogButtonBox::AcceptRole);

    auto* right = new QVBoxLayout;
    for (QWidget* widget : std::initializer_list<QWidget*>{uses_, parts_, request_, choosers_, table_, summary_})
        right->addWidget(widget);
    auto* layout = new QGridLayout(this);
    layout->addWidget(form_, 0, 0);
    layout->addLayout(right, 0, 1);
    layout->addWidget(buttons, 1, 0, 1, 2);
    use_->setDefault(true);
    resize(62 * line, 34 * line);

    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(&keys_, &Document::changed, this, &DataDialog::read);
    connect(parts_, &QListWidget::currentTextChanged, this, [this](const QString& part) {
        const bool is_workbook =
            qt(to_toml(*keys_.tree().find(KeyPath{"data", "file"}))).contains(".xls", Qt::CaseInsensitive);
        keys_.set({"data", is_workbook ? "sheet" : "dataset"}, toml_string(part.toStdString()));
    });
    connect(table_, &QTableWidget::itemSelectionChanged, this, [this] {
        std::vector<std::size_t> columns;
        for (const QModelIndex& column : table_->selectionModel()->selectedColumns())
            columns.push_back(static_cast<std::size_t>(column.column()));
        pick_columns(columns);
    });
    keys_.reset(
        "data = " + (source.as<std::string>() != nullptr ? "{ file = " + to_toml(source) + " }" : to_toml(source)),
        project);
}

// The form refers to the keys, so destroy it first.
DataDialog::~DataDialog() {
    delete form_;
}

std::string DataDialog::as_toml() const {
    const Value& table = *keys_.tree().find("data");
    return to_toml(table.as<Value::Table>()->size() == 1 && !key_.or_data ? *table.find("file") : table);
}

void DataDialog::offer_uses(const std::vector<std::pair<QString, Key>>& uses) {
    setWindowTitle("New project from data");
    for (const auto& [purpose, key] : uses) uses_->addItem(purpose);
    uses_->show();
    connect(uses_, &QComboBox::currentIndexChanged, this, [this, uses] {
        key_ = uses[chosen_use()].second;
        has_proposed_ = false;
        request_->setText(request_for(key_.columns));
        table_->setSelectionMode(key_.columns.is_one_column() ? QAbstractItemView::SingleSelection
                                                              : QAbstractItemView::ExtendedSelection);
        pick_columns({});
        read();
    });
}

std::size_t DataDialog::chosen_use() const {
    return static_cast<std::size_t>(uses_->currentIndex());
}

// One list of the file's columns for each column that the key wants.
void DataDialog::show_choosers(const DataReport& report) {
    for (QWidget* old : choosers_->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        old->setObjectName("");
        old->hide();
        old->deleteLater();  // The caller may be one of them.
    }
    const auto& forms = key_.columns.forms;
    if (forms.empty() || report.columns.empty() || (key_.columns.or_matrix && forms[0].size() == 1)) return;
    constexpr int per_row = 4;
    auto& grid = static_cast<QGridLayout&>(*choosers_->layout());
    QList<QComboBox*> boxes;
    for (const WantedColumn& wanted : forms[0]) {
        const auto place = static_cast<int>(boxes.size());
        const QString role = wanted.name.empty()
                                 ? (forms[0].size() == 1 ? "values" : QString("column %1").arg(place + 1))
                                 : qt(wanted.name);
        auto* box = boxes.emplace_back(new QComboBox);
        box->setObjectName("column for " + role);
        box->setAccessibleName(box->objectName());
        box->addItem("none");
        for (const DataReport::Column& column : report.columns) {
            box->addItem(column.heading.empty() ? QString::number(box->count())
                                                : qt(abridged(column.heading)).simplified());
            if (column.is_picked && column.role == static_cast<std::size_t>(place))
                box->setCurrentIndex(box->count() - 1);
        }
        grid.addWidget(plain_label(role), place / per_row, 2 * (place % per_row), Qt::AlignRight);
        grid.addWidget(box, place / per_row, 2 * (place % per_row) + 1);
    }
    grid.setColumnStretch(2 * per_row, 1);
    for (QComboBox* box : boxes) {
        connect(box, &QComboBox::activated, this, [this, boxes] {
            std::vector<std::size_t> columns;
            for (const QComboBox* one : boxes) {
                if (one->currentIndex() > 0) columns.push_back(static_cast<std::size_t>(one->currentIndex() - 1));
            }
            // Until enough are chosen, reading would fail and clear the choices.
            if (form_of_width(key_.columns, columns.size()) != nullptr) pick_columns(columns);
        });
    }
}

void DataDialog::read() {
    use_->setEnabled(false);
    background_.run([this, key = key_, table = *keys_.tree().find("data"), folder = keys_.path().parent_path()] {
        DataPreview preview;
        try {
            const DataSource source = describe_source(table, key, {.key = "data"}, {});
            const Array array = read_data(folder / source.file, source, preview.report);
            preview.summary = summary_of(array, preview.report);
            preview.count = array.shape.empty() ? 0 : array.shape[0];
        } catch (const InputError& error) {
            preview.error = error;
        } catch (const std::exception& error) {
            preview.error.emplace(error.what(), "Try a smaller file.");
        }
        return [this, preview] { show_preview(preview); };
    });
}

void DataDialog::show_preview(const DataPreview& preview) {
    if (background_.has_waiting_job()) return;
    const DataReport& report = preview.report;
    names_.clear();
    for (const DataReport::Column& column : report.columns) names_.push_back(column.heading);
    count_ = preview.count;
    show_rows(report);
    show_choosers(report);
    if (parts_->count() != std::ssize(report.parts)) {
        const QSignalBlocker quiet(parts_);
        parts_->clear();
        for (const std::string& part : report.parts) parts_->addItem(qt(part));
        parts_->setVisible(parts_->count() > 1);
    }
    form_->show_errors(preview.error ? std::vector{*preview.error} : std::vector<InputError>());
    summary_->setText(preview.error ? qt(preview.error->cause() + ".\n" + preview.error->hint()) : preview.summary);
    QPalette colours;
    if (preview.error) colours.setColor(QPalette::WindowText, error_colour());
    summary_->setPalette(colours);
    use_->setEnabled(!preview.error);

    // Loggers write the time first and the measurement after it. A time that is a number would be the first numeric
    // column.
    const bool has_choice = keys_.tree().find(KeyPath{"data", "column"}) != nullptr ||
                            keys_.tree().find(KeyPath{"data", "columns"}) != nullptr;
    std::vector<std::size_t> numeric;
    for (std::size_t k = 0; k < report.columns.size(); ++k) {
        if (report.columns[k].contents == "numbers") numeric.push_back(k);
    }
    const bool has_stamps = std::ranges::count(report.columns, "time stamps", &DataReport::Column::contents) > 0;
    if (key_.columns.is_one_column() && preview.error && !has_choice && report.columns.size() > 1 && !numeric.empty() &&
        !std::exchange(has_proposed_, true))
        pick_columns({has_stamps ? numeric.front() : numeric.back()});
}

void DataDialog::show_rows(const DataReport& report) {
    const auto& rows = report.first_rows;
    const QSignalBlocker quiet(table_);
    table_->setRowCount(static_cast<int>(rows.size()));
    table_->setColumnCount(rows.empty() ? 0 : static_cast<int>(rows[0].size()));
    for (int column = 0; column < table_->columnCount(); ++column) {
        const auto k = static_cast<std::size_t>(column);
        const DataReport::Column about = k < report.columns.size() ? report.columns[k] : DataReport::Column();
        table_->setHorizontalHeaderItem(column, heading_of(about, k));
        for (int row = 0; const auto& cells : rows)
            table_->setItem(row++, column, new QTableWidgetItem(k < cells.size() ? qt(cells[k]) : ""));
        // Keep the existing selection, in the order in which it was clicked.
        if (about.is_picked != table_->selectionModel()->isColumnSelected(column) &&
            std::ranges::any_of(report.columns, &DataReport::Column::is_picked))
            table_->selectionModel()->select(table_->model()->index(0, column),
                                             QItemSelectionModel::Toggle | QItemSelectionModel::Columns);
    }
    table_->resizeColumnsToContents();
    table_->viewport()->update();
}

void DataDialog::pick_columns(const std::vector<std::size_t>& columns) {
    std::vector<std::string> picked;
    for (const std::size_t k : columns) {
        const bool has_own_name = k < names_.size() && !names_[k].empty() && std::ranges::count(names_, names_[k]) == 1;
        picked.push_back(has_own_name ? toml_string(names_[k]) : std::to_string(k + 1));
    }
    keys_.set({"data", picked.size() == 1 ? "columns" : "column"}, "");
    keys_.set({"data", picked.size() == 1 ? "column" : "columns"},
              picked.size() > 1 ? "[" + joined(picked) + "]" : joined(picked));
}

void preview_data(QWidget* parent, const Key& key, const Value& source, const std::filesystem::path& project,
                  const std::function<void(const std::string&)>& take) {
    auto* dialog = new DataDialog(key, source, project, parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QDialog::accepted, dialog, [dialog, take] { take(dialog->as_toml()); });
    dialog->open();
}

void ask_for_data(QWidget* parent, const Key& key, const std::filesystem::path& project,
                  const std::filesystem::path& folder, const std::function<void(const std::string&)>& take) {
    auto* dialog = new QFileDialog(parent, "Choose a data file", qt(folder.string()));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFile);
    QObject::connect(
        dialog, &QFileDialog::fileSelected, parent,
        [=](const QString& file) { preview_data(parent, key, path_from(project, file), project, take); },
        Qt::QueuedConnection);
    dialog->open();
}

Value path_from(const std::filesystem::path& project, const QString& file) {
    return *parse_toml("path = " + path_as_toml(file.toStdString(), project.parent_path()), "").find("path");
}

}  // namespace orrery::ui

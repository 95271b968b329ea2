#include "ui/setup/data_dialog.hpp"

#include <QDialogButtonBox>
#include <QHeaderView>
#include <QListWidget>
#include <QPushButton>
#include <QTableWidget>

#include "app/data/table_layout.hpp"
#include "compute/base/text.hpp"
#include "ui/drawing/scales.hpp"
#include "ui/setup/form_panel.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QString summary_of(const Array& array, const DataReport& report) {
    const std::vector<double> values = plane_of(array);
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

}  // namespace

DataDialog::DataDialog(const Key& key, const Value& source, const std::filesystem::path& project, QWidget* parent)
    : QDialog(parent),
      key_(key),
      form_(new FormPanel(
          keys_, {.tables = [](const Value&) { return std::vector<FormTable>{{&data_table_key(), {"data"}}}; }})),
      parts_(new QListWidget),
      table_(new QTableWidget),
      summary_(plain_label("Reading…")) {
    setWindowTitle("Data for " + qt(key.label));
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
    table_->setSelectionMode(key.one_column ? QAbstractItemView::SingleSelection
                                            : QAbstractItemView::ExtendedSelection);
    table_->setTabKeyNavigation(false);
    table_->verticalHeader()->setDefaultSectionSize(line + 6);
    summary_->setObjectName("reading");
    summary_->setWordWrap(true);
    summary_->setMinimumHeight(4 * line);
    summary_->setAlignment(Qt::AlignTop);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    use_ = buttons->addButton("&Use these data", QDialogButtonBox::AcceptRole);

    auto* right = new QVBoxLayout;
    for (QWidget* widget : std::initializer_list<QWidget*>{
             parts_, quiet_label(key.one_column ? "Click the column to use." : "Click the columns to use."), table_,
             summary_})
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

// The form refers to the keys, so it goes first.
DataDialog::~DataDialog() {
    delete form_;
}

std::string DataDialog::as_toml() const {
    const Value& table = *keys_.tree().find("data");
    return to_toml(table.as<Value::Table>()->size() == 1 && !key_.or_data ? *table.find("file") : table);
}

void DataDialog::read() {
    use_->setEnabled(false);
    background_.run([this, &key = key_, table = *keys_.tree().find("data"), folder = keys_.path().parent_path()] {
        Reading reading;
        try {
            const DataSource source = describe_source(table, key, {.key = "data"}, {});
            const Array array = read_data(folder / source.file, source, reading.report);
            reading.summary = summary_of(array, reading.report);
            reading.count = array.size();
            if (!source.columns.empty()) reading.columns = wanted_columns(source, reading.report.names, SIZE_MAX);
        } catch (const InputError& error) {
            reading.error = error;
        } catch (const std::exception& error) {
            reading.error.emplace(error.what(), "Try a smaller file.");
        }
        return [this, reading] { show_reading(reading); };
    });
}

void DataDialog::show_reading(const Reading& reading) {
    if (background_.has_waiting_job()) return;
    const DataReport& report = reading.report;
    names_ = report.names;
    count_ = reading.count;
    show_rows(reading);
    if (parts_->count() != std::ssize(report.parts)) {
        const QSignalBlocker quiet(parts_);
        parts_->clear();
        for (const std::string& part : report.parts) parts_->addItem(qt(part));
        parts_->setVisible(parts_->count() > 1);
    }
    form_->show_error(reading.error);
    summary_->setText(reading.error ? qt(reading.error->cause() + ".\n" + reading.error->mend()) : reading.summary);
    QPalette colours;
    if (reading.error) colours.setColor(QPalette::WindowText, error_colour());
    summary_->setPalette(colours);
    use_->setEnabled(!reading.error);

    // A logger's time comes first, and what it measures after.
    const bool has_choice = keys_.tree().find(KeyPath{"data", "column"}) != nullptr ||
                            keys_.tree().find(KeyPath{"data", "columns"}) != nullptr;
    if (key_.one_column && !has_choice && table_->columnCount() > 1 && report.last_numeric_column &&
        !std::exchange(has_proposed_, true))
        pick_columns({*report.last_numeric_column});
}

void DataDialog::show_rows(const Reading& reading) {
    const auto& rows = reading.report.first_rows;
    const QSignalBlocker quiet(table_);
    table_->setRowCount(static_cast<int>(rows.size()));
    table_->setColumnCount(rows.empty() ? 0 : static_cast<int>(rows[0].size()));
    for (int column = 0; column < table_->columnCount(); ++column) {
        const auto k = static_cast<std::size_t>(column);
        table_->setHorizontalHeaderItem(
            column, new QTableWidgetItem(k < names_.size() && !names_[k].empty() ? qt(abridged(names_[k]))
                                                                                 : QString::number(k + 1)));
        for (int row = 0; const auto& cells : rows)
            table_->setItem(row++, column, new QTableWidgetItem(k < cells.size() ? qt(cells[k]) : ""));
    }
    table_->resizeColumnsToContents();
    if (!reading.columns.empty()) table_->clearSelection();
    for (const std::size_t column : reading.columns)
        table_->selectionModel()->select(table_->model()->index(0, static_cast<int>(column)),
                                         QItemSelectionModel::Select | QItemSelectionModel::Columns);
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

}  // namespace orrery::ui

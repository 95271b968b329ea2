#include "ui/setup/matrix_dialog.hpp"

#include <QClipboard>
#include <QDialogButtonBox>
#include <QGuiApplication>
#include <QHeaderView>
#include <QPushButton>
#include <QRegularExpression>
#include <QSpinBox>
#include <QTableWidget>
#include <QVBoxLayout>

#include "ui/setup/typed_value.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

MatrixDialog::MatrixDialog(const Key& key, const Value& value, QWidget* parent)
    : QDialog(parent), table_(new QTableWidget(1, 1)), rows_(new QSpinBox), columns_(new QSpinBox) {
    setWindowTitle(qt(key.label));
    setAttribute(Qt::WA_DeleteOnClose);
    table_->setAccessibleName(qt(key.label));
    table_->setTabKeyNavigation(false);
    table_->horizontalHeader()->setMinimumSectionSize(4 * fontMetrics().height());
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    auto* sizes = new QHBoxLayout;
    for (const auto& [box, name] : {std::pair{rows_, "&Rows"}, {columns_, "Co&lumns"}}) {
        box->setRange(1, 1000);
        QLabel* label = plain_label(name);
        label->setBuddy(box);
        sizes->addWidget(label);
        sizes->addWidget(box);
    }
    auto* paste_button = new QPushButton("&Paste cells");
    paste_button->setShortcut(QKeySequence::Paste);
    paste_button->setAutoDefault(false);
    sizes->addStretch();
    sizes->addWidget(paste_button);
    QLabel* help = secondary_label(qt(key.help) + " An empty cell is 0.");
    help->setWordWrap(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(help);
    layout->addLayout(sizes);
    layout->addWidget(table_);
    layout->addWidget(buttons);
    resize(34 * fontMetrics().height(), 20 * fontMetrics().height());

    connect(rows_, &QSpinBox::valueChanged, table_, &QTableWidget::setRowCount);
    connect(columns_, &QSpinBox::valueChanged, table_, &QTableWidget::setColumnCount);
    connect(paste_button, &QPushButton::clicked, this, &MatrixDialog::paste);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    put(cells_of(value.is_absent() ? key.fallback : value), 0, 0);
    table_->setFocus();
}

void MatrixDialog::put(const std::vector<std::vector<std::string>>& cells, int first_row, int first_column) {
    for (int row = first_row; const auto& line : cells) {
        rows_->setValue(std::max(rows_->value(), row + 1));
        columns_->setValue(std::max(columns_->value(), first_column + static_cast<int>(line.size())));
        for (int column = first_column; const std::string& cell : line) {
            if (row < rows_->value() && column < columns_->value())
                table_->setItem(row, column++, new QTableWidgetItem(qt(cell)));
        }
        ++row;
    }
}

// Spreadsheets put tabs between cells and end each row with a line break.
void MatrixDialog::paste() {
    static const QRegularExpression line_break("\r\n|\n|\r");
    QStringList lines = QGuiApplication::clipboard()->text().split(line_break);
    if (lines.back().isEmpty()) lines.removeLast();
    std::vector<std::vector<std::string>> cells;
    for (const QString& line : lines) {
        auto& row = cells.emplace_back();
        for (const QString& cell : line.split('\t')) row.push_back(cell.trimmed().toStdString());
    }
    put(cells, std::max(table_->currentRow(), 0), std::max(table_->currentColumn(), 0));
}

std::string MatrixDialog::as_toml() const {
    std::vector<std::vector<std::string>> cells;
    for (int row = 0; row < table_->rowCount(); ++row) {
        auto& line = cells.emplace_back();
        for (int column = 0; column < table_->columnCount(); ++column)
            line.push_back(table_->model()->index(row, column).data().toString().toStdString());
    }
    return matrix_from(cells);
}

}  // namespace orrery::ui

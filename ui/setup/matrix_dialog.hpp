#pragma once

#include <QDialog>

#include "models/settings/key.hpp"

class QSpinBox;
class QTableWidget;

namespace orrery::ui {

/// Edits a matrix as a table, and accepts cells pasted from a spreadsheet.
class MatrixDialog : public QDialog {
public:
    MatrixDialog(const Key& key, const Value& value, QWidget* parent);

    [[nodiscard]] std::string as_toml() const;

private:
    void put(const std::vector<std::vector<std::string>>& cells, int first_row, int first_column);
    void paste();

    QTableWidget* table_;
    QSpinBox *rows_, *columns_;
};

}  // namespace orrery::ui

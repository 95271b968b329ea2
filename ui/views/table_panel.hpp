#pragma once

#include <QLabel>
#include <QTimer>

#include "ui/views/table_model.hpp"

class QSpinBox;
class QTableView;

namespace orrery::ui {

/// A view of kind `table`. Its current row is marked in the other views.
class TablePanel : public QWidget {
public:
    explicit TablePanel(ViewState& view_state);

    void set_view(const View& view);

private:
    void load();
    void show_state();
    void copy();

    ViewState& view_state_;
    View view_;
    TableModel model_;
    QTimer later_;
    bool is_picking_ = false;
    QTableView* table_;
    QSpinBox* part_;
    QLabel* message_;
};

}  // namespace orrery::ui

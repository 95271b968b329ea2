#pragma once

#include <QTableWidget>
#include <QTimer>
#include "app/views/summary.hpp"
#include "ui/background_worker.hpp"
#include "ui/views/view_state.hpp"

namespace orrery::ui {

/// The headline numbers, with a column for each selected run. It computes them only while it is visible.
class SummaryPanel : public QTableWidget {
public:
    explicit SummaryPanel(const ViewState& view_state);

protected:
    void showEvent(QShowEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    struct Column {
        QString name;
        std::vector<SummaryRow> rows;
    };

    void load();
    void fill(const std::vector<Column>& columns);
    void copy() const;

    const ViewState& view_state_;
    QTimer later_;
    BackgroundWorker reader_;
};

}  // namespace orrery::ui

#pragma once

#include <QWidget>

#include "ui/background_worker.hpp"
#include "ui/setup/document.hpp"
#include "ui/views/view_state.hpp"

class QGridLayout;
class QLabel;
class QPushButton;
class QSlider;

namespace orrery::ui {

/// The bar below a study's views: a slider for each axis of a sweep, or a fit's values and *Apply fit*.
class StudyBar : public QWidget {
public:
    StudyBar(Document& document, ViewState& view_state);

private:
    struct Row {
        QSlider* slider;
        QLabel* values;
    };

    void refresh();
    void show_sliders(const std::vector<Selector>& selectors);

    ViewState& view_state_;
    QGridLayout* grid_;
    std::vector<Row> rows_;
    QLabel* state_;
    QPushButton* apply_;
    Value::Table fitted_;
    BackgroundWorker reader_;
};

}  // namespace orrery::ui

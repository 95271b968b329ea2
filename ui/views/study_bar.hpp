#pragma once

#include <QWidget>

#include "ui/background.hpp"
#include "ui/setup/document.hpp"
#include "ui/views/showing.hpp"

class QGridLayout;
class QLabel;
class QPushButton;
class QSlider;

namespace orrery::ui {

/// Under the views of a study: a slider for each axis of a sweep, or a fit's values and *Apply fit*.
class StudyBar : public QWidget {
public:
    StudyBar(Document& document, Showing& showing);

private:
    struct Row {
        QSlider* slider;
        QLabel* values;
    };

    void refresh();
    void show_sliders(const std::vector<Selector>& selectors);

    Showing& showing_;
    QGridLayout* grid_;
    std::vector<Row> rows_;
    QLabel* state_;
    QPushButton* apply_;
    Value::Table fitted_;
    Background reader_;
};

}  // namespace orrery::ui

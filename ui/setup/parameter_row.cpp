#include "ui/setup/parameter_row.hpp"

#include <QGridLayout>
#include <algorithm>
#include "app/analysis/units.hpp"
#include "app/project/project.hpp"
#include "app/views/study/swept_parameters.hpp"
#include "ui/drawing/scales.hpp"
#include "ui/icons.hpp"
#include "ui/setup/parameter_slider.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QGridLayout* parameter_grid(QWidget& row, const Document& document) {
    auto* grid = new QGridLayout(&row);
    const int line = row.fontMetrics().height();
    int names = 3 * line;
    for (const auto& entry : *document.tree().find("parameters")->as<Value::Table>())
        names = std::clamp(row.fontMetrics().horizontalAdvance(qt(entry.name)) + 2, names, 6 * line);
    grid->setContentsMargins({});
    grid->setHorizontalSpacing(3);
    grid->setVerticalSpacing(0);
    for (int column = 0; const int width : {names, 3 * line, 9 * line / 2, line + 4, line + 4})
        grid->setColumnMinimumWidth(column++, width);
    grid->setColumnStretch(1, 1);
    return grid;
}

}  // namespace

QWidget* ParameterRow::headings(const Document& document) {
    auto* row = new QWidget;
    QGridLayout* grid = parameter_grid(*row, document);
    for (int column = 0; const char* heading : {"Name", "Expression", "Value"})
        grid->addWidget(secondary_label(heading), 0, column++);
    return row;
}

ParameterRow::ParameterRow(Document& document, Field* field, std::set<std::string>& with_sliders)
    : document_(document), path_(field->path()), value_(plain_label()), description_(new TextBox) {
    const QString name = qt(path_.back());
    QLabel* label = plain_label(fontMetrics().elidedText(name, Qt::ElideRight, 6 * fontMetrics().height()));

    value_->setObjectName("value of " + name);
    description_->setObjectName("description of " + name);
    description_->setAccessibleName("Description of " + name);
    description_->set_placeholder("description");
    description_->setFrameShape(QFrame::NoFrame);
    description_->viewport()->setAutoFillBackground(false);
    auto* slider = new ParameterSlider(document, path_);
    QToolButton* asks = icon_button(Icon::slider, "Slider for " + name, [this, slider, &with_sliders](bool shown) {
        slider->setVisible(shown);
        with_sliders.erase(path_.back());
        if (shown) with_sliders.insert(path_.back());
    });
    asks->setCheckable(true);
    asks->setChecked(with_sliders.contains(path_.back()));

    QGridLayout* grid = parameter_grid(*this, document);
    QWidget* remove = icon_button(Icon::close, "Remove " + name, [this] { document_.set(path_, ""); });
    for (int column = 0; QWidget* widget : std::initializer_list<QWidget*>{label, field, value_, asks, remove})
        grid->addWidget(widget, 0, column++);
    grid->addWidget(description_, 1, 1, 1, 4);
    grid->addWidget(slider, 2, 1, 1, 4);
    slider->setVisible(asks->isChecked());
    connect(description_, &TextBox::edited, this, [this] {
        document_.try_edit([&] { return with_comment(document_.text(), path_, description_->text().toStdString()); },
                           "description");
    });
    connect(&document, &Document::changed, this, &ParameterRow::refresh);
    refresh();
}

void ParameterRow::refresh() {
    const Value& tree = document_.tree();
    if (!document_.parses() || tree.find(path_) == nullptr || model_named_in(tree) == nullptr) return;
    const QString description = qt(comment_on(document_.text(), path_));
    if (description != description_->text().trimmed()) description_->set_text(description);
    try {
        const Scope values = parameters_in(tree, "");
        const std::string units = analysis::units_of_parameters(tree, values)[path_.back()];
        value_->setText(quantity_text(values.at(path_.back()).value.re.constant().value_or(NAN), units, 4));
    } catch (const InputError&) {
        value_->clear();
    }
}

}  // namespace orrery::ui

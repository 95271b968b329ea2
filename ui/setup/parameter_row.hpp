#pragma once

#include <QWidget>
#include <set>
#include <string>
#include "ui/setup/field.hpp"

namespace orrery::ui {

/// A row of the table of parameters: name, expression and value, and below them its description. That is the comment
/// on its line in the project.
class ParameterRow : public QWidget {
public:
    /// `with_sliders` has the names of the parameters for which the user has asked for a slider.
    ParameterRow(Document& document, Field* field, std::set<std::string>& with_sliders);

    static QWidget* headings(const Document& document);

private:
    void refresh();

    Document& document_;
    KeyPath path_;
    QLabel* value_;
    TextBox* description_;
};

}  // namespace orrery::ui

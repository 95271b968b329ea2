#pragma once

#include <QAbstractButton>
#include <QFormLayout>
#include <QScrollArea>

#include "compute/base/error.hpp"
#include "ui/setup/field.hpp"
#include "ui/setup/form_rows.hpp"

namespace orrery::ui {

/// A form generated from the declarations of its keys. It is rebuilt only when its rows change.
class FormPanel : public QScrollArea {
public:
    FormPanel(Document& document, FormSource source);

    void search(const QString& words);

    /// Marks the fields that the errors name.
    void show_errors(const std::vector<InputError>& errors);

    /// Shows the model's choices for keys that are not given, by dotted path.
    void show_planned(const Value& planned);

    /// Scrolls to the field of the first error. Returns false if there is none.
    bool reveal_error();

private:
    [[nodiscard]] std::vector<FormRow> list_rows();
    void fold_long_lists();
    void refresh();
    void rebuild();
    QFormLayout* add_section(QLayout& column, std::size_t first_row);
    void add_row(QFormLayout& form, const FormRow& row);
    void add_item_header(QFormLayout& form, const FormRow& row);
    void add_field(QFormLayout& form, const FormRow& row);
    void offer_studies(QMenu& menu, const KeyPath& key);
    void add_entry(const FormRow& row);
    QWidget* table_switch(const FormRow& row, const QString& text);

    Document& document_;
    FormSource source_;
    FormFilter filter_;
    std::vector<FormRow> rows_;
    std::vector<Field*> fields_;
    std::vector<std::pair<QAbstractButton*, FormRow>> headings_;
    std::vector<InputError> errors_;
    Value planned_;
    std::set<std::string> with_sliders_;
    Field* marked_ = nullptr;
    std::map<std::string, bool> opened_;  ///< Sections that the user has opened or closed.
};

}  // namespace orrery::ui

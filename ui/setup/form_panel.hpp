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

    /// Marks the field that the error names, if there is one.
    void show_error(const std::optional<InputError>& error);

    /// Scrolls to the marked field. Returns false if there is none.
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
    void add_entry(const KeyPath& table);

    Document& document_;
    FormSource source_;
    FormFilter filter_;
    std::vector<FormRow> rows_;
    std::vector<Field*> fields_;
    std::vector<std::pair<QAbstractButton*, FormRow>> headings_;
    std::optional<InputError> error_;
    Field* marked_ = nullptr;
    std::map<std::string, bool> opened_;  ///< Sections that the user has opened or closed.
};

}  // namespace orrery::ui

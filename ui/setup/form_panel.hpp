#pragma once

#include <QFormLayout>
#include <QScrollArea>
#include <set>

#include "compute/base/error.hpp"
#include "ui/setup/field.hpp"

namespace orrery::ui {

/// The project as a form, generated from the declarations of its keys.
class FormPanel : public QScrollArea {
public:
    explicit FormPanel(Document& document);

    /// Marks the field that the error names, if there is one.
    void show_error(const std::optional<InputError>& error);

    /// Scrolls to the marked field. False if there is none.
    bool reveal_error();

private:
    /// One row of the form, or the start of a section. The form is built anew only when these change.
    struct Row {
        enum class Kind : std::uint8_t { section, field, entry, add_entry, item, add_item, show_all };
        Kind kind;
        std::string label;
        const Key* key = nullptr;
        KeyPath path;

        bool operator==(const Row&) const = default;
    };

    void list_table(std::vector<Row>& rows, const Key& table, const KeyPath& path) const;
    void list_item(std::vector<Row>& rows, const Key& table, const KeyPath& path) const;
    [[nodiscard]] std::vector<Row> list_rows() const;

    void refresh();
    void rebuild();
    QFormLayout* add_section(QLayout& column, std::size_t first_row);
    void add_row(QFormLayout& form, const Row& row);
    void add_entry(const KeyPath& table);

    Document& document_;
    std::vector<Row> rows_;
    std::vector<Field*> fields_;
    Field* marked_ = nullptr;
    std::map<std::string, bool> opened_;  ///< Sections that the user has opened or closed.
    std::set<KeyPath> showing_all_;
};

}  // namespace orrery::ui

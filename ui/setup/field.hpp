#pragma once

#include <QLabel>
#include <QWidget>

#include "models/key.hpp"
#include "ui/setup/document.hpp"

namespace orrery::ui {

/// The editor for one key, made from its declaration, with a label for its errors that the form places.
/// The editor's object name is the key's dotted path.
class Field : public QWidget {
public:
    Field(Document& document, const Key& key, KeyPath path);

    [[nodiscard]] const KeyPath& path() const { return path_; }
    [[nodiscard]] QWidget* editor() const { return editor_; }

    [[nodiscard]] QLabel* error_label() const { return error_; }

    /// Shows what the document says.
    void refresh();

    /// Empty for none.
    void show_error(const QString& message);

private:
    QWidget* make_line();
    QWidget* make_tick_box();
    QWidget* make_choice();
    QWidget* make_choices();

    Document& document_;
    const Key& key_;
    KeyPath path_;
    std::function<void(const Value&)> show_;
    QWidget* editor_;
    QLabel* error_;
};

}  // namespace orrery::ui

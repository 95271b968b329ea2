#pragma once

#include <QLabel>
#include <QWidget>

#include "models/settings/key.hpp"
#include "ui/setup/document.hpp"
#include "ui/setup/editors/text_box.hpp"

class QMenu;

namespace orrery::ui {

/// The editor for one key, built from its declaration, with an error label for the form to place. The editor's object
/// name is the key's dotted path.
class Field : public QWidget {
public:
    /// `names` returns the names that a formula here may use.
    Field(Document& document, const Key& key, KeyPath path, const std::function<QStringList()>& names = {});

    [[nodiscard]] const KeyPath& path() const { return path_; }
    [[nodiscard]] QWidget* editor() const { return editor_; }
    [[nodiscard]] QLabel* error_label() const { return error_; }

    /// `fill` adds items to the context menu each time it opens.
    void extend_menu(const std::function<void(QMenu&)>& fill);

    /// Shows the document's current value.
    void refresh();

    /// The value that the model has chosen for a key that is not given, if it has.
    void show_planned(const Value* planned);

    /// An empty message clears the error.
    void show_error(const QString& message);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    TextBox* make_line();
    QWidget* make_paragraphs();
    QWidget* make_tick_box();
    QWidget* make_choice();
    void add_line_tools(TextBox& line);
    void show_tools();
    void offer_choices(TextBox& line);
    void choose_file();

    void preview(const Value& source);
    [[nodiscard]] Value value() const;
    [[nodiscard]] QString default_text() const;
    [[nodiscard]] std::function<void(const std::string&)> setter() const;

    Document& document_;
    const Key& key_;
    KeyPath path_;
    QString planned_;
    std::function<void(const Value&)> show_;
    QWidget* editor_;
    QLabel *error_, *unit_ = nullptr;
    QAction* reset_;
    QObject listener_;  ///< Destroyed before the children, whose destruction moves the focus.

    QList<QAction*> tools_;  ///< Shown inside a line edit while it has the focus.
};

}  // namespace orrery::ui

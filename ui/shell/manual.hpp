#pragma once

#include <QWidget>

class QLineEdit;
class QListWidget;
class QTextBrowser;

namespace orrery::ui {

/// A window with the pages of `docs/`, which are built in.
class Manual : public QWidget {
    Q_OBJECT
public:
    explicit Manual(QWidget* parent);

    /// As in "pulse.md#views". One that does not exist gives the contents.
    void show_page(const QString& link);

private:
    void list_pages();
    void search();

    QLineEdit* wanted_;
    QListWidget* pages_;
    QTextBrowser* text_;
};

}  // namespace orrery::ui

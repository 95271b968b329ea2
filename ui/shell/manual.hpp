#pragma once

#include <QWidget>

class QLineEdit;
class QListWidget;
class QTextBrowser;

namespace orrery::ui {

/// A window that shows the embedded pages of `docs/`.
class Manual : public QWidget {
    Q_OBJECT
public:
    explicit Manual(QWidget* parent);

    /// `link` is as in "pulse.md#views". An unknown page shows the contents.
    void show_page(const QString& link);

private:
    void list_pages();
    void search();

    QLineEdit* wanted_;
    QListWidget* pages_;
    QTextBrowser* text_;
};

}  // namespace orrery::ui

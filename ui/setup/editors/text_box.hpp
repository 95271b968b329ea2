#pragma once

#include <QPlainTextEdit>

class QToolButton;

namespace orrery::ui {

/// An editor for one line of text, which wraps and grows to show all of it.
class TextBox : public QPlainTextEdit {
    Q_OBJECT

public:
    TextBox();

    [[nodiscard]] QString text() const { return toPlainText(); }

    /// Does not count as an edit.
    void set_text(const QString& text);

    /// Shown while the box is empty, shortened to one line.
    void set_placeholder(const QString& text);

    /// A button inside the box, while the action is visible.
    void add_tool(QAction* tool);

Q_SIGNALS:
    void edited();

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void insertFromMimeData(const QMimeData* source) override;

private:
    void fit();

    QList<QToolButton*> tools_;
    QString placeholder_;
    bool is_setting_ = false;
};

}  // namespace orrery::ui

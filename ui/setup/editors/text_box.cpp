#include "ui/setup/editors/text_box.hpp"

#include <QAbstractTextDocumentLayout>
#include <QAction>
#include <QMimeData>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QToolButton>
#include <algorithm>
#include <utility>

namespace orrery::ui {

TextBox::TextBox() {
    setTabChangesFocus(true);
    setUndoRedoEnabled(false);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setMinimumWidth(3 * fontMetrics().height());
    viewport()->setAcceptDrops(false);
    document()->setDocumentMargin(3);
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this, &TextBox::fit);
    connect(this, &QPlainTextEdit::textChanged, this, [this] {
        if (!is_setting_) Q_EMIT edited();
    });
    fit();
}

void TextBox::set_text(const QString& text) {
    const QScopedValueRollback setting(is_setting_, true);
    setPlainText(text);
}

void TextBox::set_placeholder(const QString& text) {
    if (std::exchange(placeholder_, text) != text) fit();
}

void TextBox::add_tool(QAction* tool) {
    auto* button = new QToolButton(this);
    button->setDefaultAction(tool);
    button->setAutoRaise(true);
    button->setFocusPolicy(Qt::NoFocus);
    button->setIconSize({14, 14});
    tools_.prepend(button);
    addAction(tool);
    connect(tool, &QAction::visibleChanged, this, &TextBox::fit);
    fit();
}

void TextBox::fit() {
    constexpr int max_lines = 12;  // Data that are written in the project can be pages long.
    const int line = fontMetrics().lineSpacing(), side = line + 6;
    int taken = 0;
    for (QToolButton* button : tools_) {
        button->setVisible(button->defaultAction()->isVisible());
        if (button->defaultAction()->isVisible()) button->setGeometry(width() - 1 - (taken += side), 1, side, side);
    }
    if (viewportMargins().right() != taken) setViewportMargins(0, 0, taken, 0);
    setPlaceholderText(fontMetrics().elidedText(placeholder_, Qt::ElideRight, width() - taken - 12));
    const int lines = std::clamp(qRound(document()->size().height()), 1, max_lines);
    setFixedHeight(lines * (line + 1) + 7 + 2 * frameWidth());
    if (lines < max_lines) verticalScrollBar()->setValue(0);
}

// Return goes to a dialog's default button.
void TextBox::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) {
        event->ignore();
    } else {
        QPlainTextEdit::keyPressEvent(event);
    }
}

void TextBox::focusInEvent(QFocusEvent* event) {
    QPlainTextEdit::focusInEvent(event);
    if (event->reason() == Qt::TabFocusReason || event->reason() == Qt::BacktabFocusReason) selectAll();
}

void TextBox::focusOutEvent(QFocusEvent* event) {
    QPlainTextEdit::focusOutEvent(event);
    if (event->reason() != Qt::PopupFocusReason && event->reason() != Qt::ActiveWindowFocusReason)
        moveCursor(QTextCursor::End);
}

void TextBox::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    fit();
}

void TextBox::insertFromMimeData(const QMimeData* source) {
    insertPlainText(source->text().simplified());
}

}  // namespace orrery::ui

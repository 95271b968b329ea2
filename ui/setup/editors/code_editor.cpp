#include "ui/setup/editors/code_editor.hpp"

#include <QFontDatabase>
#include <QPainter>
#include <QScrollBar>
#include <QTextBlock>

#include "ui/strings.hpp"

namespace orrery::ui {

CodeEditor::CodeEditor() : margin_(new QWidget(this)) {
    margin_->installEventFilter(this);
    setTabChangesFocus(true);
    setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    setLineWrapMode(NoWrap);
    setFrameShape(QFrame::NoFrame);
    setUndoRedoEnabled(false);
    connect(this, &QPlainTextEdit::blockCountChanged, this, &CodeEditor::lay_out_margin);
    connect(this, &QPlainTextEdit::updateRequest, margin_, qOverload<>(&QWidget::update));
    connect(this, &QPlainTextEdit::textChanged, this, [this] {
        // Highlighting also emits this signal.
        if (!refreshing_ && std::exchange(shown_, text()) != text()) take_edit();
    });
}

std::string CodeEditor::text() const {
    return document()
        ->toRawText()
        .replace(QChar::ParagraphSeparator, '\n')
        .replace(QChar::LineSeparator, '\n')
        .toStdString();
}

void CodeEditor::show_text(std::string_view new_text) {
    const int position = textCursor().position(), scrolled = verticalScrollBar()->value();
    refreshing_ = true;
    setPlainText(qt(new_text));
    refreshing_ = false;
    shown_ = text();
    QTextCursor cursor = textCursor();
    cursor.setPosition(std::min(position, document()->characterCount() - 1));
    setTextCursor(cursor);
    verticalScrollBar()->setValue(scrolled);
}

void CodeEditor::lay_out_margin() {
    const int width = fontMetrics().horizontalAdvance(QString::number(std::max(blockCount(), 10))) + 10;
    setViewportMargins(width, 0, 0, 0);
    margin_->setGeometry(0, 0, width, viewport()->height());
}

void CodeEditor::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    lay_out_margin();
}

bool CodeEditor::eventFilter(QObject* watched, QEvent* event) {
    if (watched == margin_ && event->type() == QEvent::Paint) paint_line_numbers();
    return QPlainTextEdit::eventFilter(watched, event);
}

void CodeEditor::paint_line_numbers() {
    QPainter painter(margin_);
    painter.setPen(palette().placeholderText().color());
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        const QRectF line = blockBoundingGeometry(block).translated(contentOffset());
        if (line.top() > margin_->height()) break;
        painter.drawText(QRectF(0, line.top(), margin_->width() - 5, line.height()), Qt::AlignRight,
                         QString::number(block.blockNumber() + 1));
    }
}

void CodeEditor::mark_error(int line) {
    QTextEdit::ExtraSelection mark{QTextCursor(document()->findBlockByNumber(line - 1))};
    QColor wash = error_colour();
    wash.setAlpha(50);
    mark.format.setBackground(wash);
    mark.format.setProperty(QTextFormat::FullWidthSelection, true);
    setExtraSelections(line > 0 && line <= blockCount() ? QList{mark} : QList<QTextEdit::ExtraSelection>());
}

void CodeEditor::go_to_line(int line) {
    setTextCursor(QTextCursor(document()->findBlockByNumber(std::clamp(line - 1, 0, blockCount() - 1))));
    setFocus();
}

}  // namespace orrery::ui

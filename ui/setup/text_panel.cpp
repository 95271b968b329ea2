#include "ui/setup/text_panel.hpp"

#include <QFontDatabase>
#include <QPainter>
#include <QScrollBar>
#include <QTextBlock>

#include "compute/base/text.hpp"
#include "ui/setup/toml_highlighter.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

TextPanel::TextPanel(Document& document) : project_(document), margin_(new QWidget(this)) {
    new TomlHighlighter(*this);
    margin_->installEventFilter(this);
    setTabChangesFocus(true);
    setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    setLineWrapMode(NoWrap);
    setFrameShape(QFrame::NoFrame);
    setUndoRedoEnabled(false);
    setObjectName("text");
    setAccessibleName("Project text");
    connect(&document, &Document::changed, this, &TextPanel::refresh);
    connect(this, &QPlainTextEdit::blockCountChanged, this, &TextPanel::lay_margin);
    connect(this, &QPlainTextEdit::updateRequest, margin_, qOverload<>(&QWidget::update));
    connect(this, &QPlainTextEdit::textChanged, this, [this] {
        // Highlighting signals a change too.
        if (!refreshing_ && std::exchange(shown_, as_in_file()) != as_in_file()) project_.edit(shown_, "text");
    });
}

std::string TextPanel::as_in_file() const {
    const std::string& file = project_.text();
    const std::string text = document()
                                 ->toRawText()
                                 .replace(QChar::ParagraphSeparator, '\n')
                                 .replace(QChar::LineSeparator, '\n')
                                 .toStdString();
    return std::string(file.starts_with(byte_order_mark) ? byte_order_mark : "") +
           (file.find("\r\n") == std::string::npos ? text : replace_all(text, "\n", "\r\n"));
}

void TextPanel::refresh() {
    if (as_in_file() == project_.text()) return;
    const int position = textCursor().position(), scrolled = verticalScrollBar()->value();
    const std::string_view text = project_.text();
    refreshing_ = true;
    setPlainText(qt(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0)));
    refreshing_ = false;
    shown_ = as_in_file();
    QTextCursor cursor = textCursor();
    cursor.setPosition(std::min(position, document()->characterCount() - 1));
    setTextCursor(cursor);
    verticalScrollBar()->setValue(scrolled);
}

void TextPanel::lay_margin() {
    const int width = fontMetrics().horizontalAdvance(QString::number(std::max(blockCount(), 10))) + 10;
    setViewportMargins(width, 0, 0, 0);
    margin_->setGeometry(0, 0, width, viewport()->height());
}

void TextPanel::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    lay_margin();
}

bool TextPanel::eventFilter(QObject* watched, QEvent* event) {
    if (watched == margin_ && event->type() == QEvent::Paint) paint_line_numbers();
    return QPlainTextEdit::eventFilter(watched, event);
}

void TextPanel::paint_line_numbers() {
    QPainter painter(margin_);
    painter.setPen(palette().placeholderText().color());
    for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
        const QRectF line = blockBoundingGeometry(block).translated(contentOffset());
        if (line.top() > margin_->height()) break;
        painter.drawText(QRectF(0, line.top(), margin_->width() - 5, line.height()), Qt::AlignRight,
                         QString::number(block.blockNumber() + 1));
    }
}

void TextPanel::mark_error(int line) {
    QTextEdit::ExtraSelection mark{QTextCursor(document()->findBlockByNumber(line - 1))};
    QColor wash = error_colour();
    wash.setAlpha(50);
    mark.format.setBackground(wash);
    mark.format.setProperty(QTextFormat::FullWidthSelection, true);
    setExtraSelections(line > 0 && line <= blockCount() ? QList{mark} : QList<QTextEdit::ExtraSelection>());
}

void TextPanel::go_to_line(int line) {
    setTextCursor(QTextCursor(document()->findBlockByNumber(std::clamp(line - 1, 0, blockCount() - 1))));
    setFocus();
}

}  // namespace orrery::ui

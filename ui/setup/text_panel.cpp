#include "ui/setup/text_panel.hpp"

#include <QFontDatabase>
#include <QScrollBar>
#include <QTextBlock>

#include "compute/base/text.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

TextPanel::TextPanel(Document& document) : project_(document) {
    setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    setLineWrapMode(NoWrap);
    setFrameShape(QFrame::NoFrame);
    setUndoRedoEnabled(false);
    setObjectName("text");
    setAccessibleName("Project text");
    connect(&document, &Document::changed, this, &TextPanel::refresh);
    connect(this, &QPlainTextEdit::textChanged, this, [this] {
        if (!refreshing_) project_.edit(as_in_file(), "text");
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
    QTextCursor cursor = textCursor();
    cursor.setPosition(std::min(position, document()->characterCount() - 1));
    setTextCursor(cursor);
    verticalScrollBar()->setValue(scrolled);
}

void TextPanel::go_to_line(int line) {
    setTextCursor(QTextCursor(document()->findBlockByNumber(std::clamp(line - 1, 0, blockCount() - 1))));
    setFocus();
}

}  // namespace orrery::ui

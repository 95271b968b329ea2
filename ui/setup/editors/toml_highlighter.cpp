#include "ui/setup/editors/toml_highlighter.hpp"

#include <QPlainTextEdit>
#include <QRegularExpression>

namespace orrery::ui {

TomlHighlighter::TomlHighlighter(QPlainTextEdit& editor) : QSyntaxHighlighter(editor.document()) {}

// A block's state is the quote of a multi-line string that is still open at its end.
void TomlHighlighter::highlightBlock(const QString& line) {
    static const QRegularExpression token(
        R"re((#.*)|("""|''')|("(?:[^"\\]|\\.)*+"?|'[^']*+'?)|(^\s*\[\[?[A-Za-z_][\w. -]*\]\]?)|([\w.-]++(?=\s*=))|([-+]?\b(?:\d[\w.+-]*|true|false|inf|nan)\b))re");
    enum Group : std::uint8_t { comment = 1, long_string, string, header, key, number };
    constexpr std::array<QRgb, 7> colours{0, 0x858585, 0x2F9149, 0x2F9149, 0xA65FD1, 0x3584D6, 0xC96F1A};

    QChar open(std::max(previousBlockState(), 0));
    for (qsizetype at = 0; at < line.size();) {
        qsizetype start = at;
        int group = long_string;
        if (open.isNull()) {
            const QRegularExpressionMatch found = token.match(line, at);
            if (!found.hasMatch()) break;
            start = found.capturedStart();
            at = found.capturedEnd();
            group = found.lastCapturedIndex();
            if (group == long_string) open = line[start];
        } else {
            const qsizetype end = line.indexOf(QString(3, open), at);
            at = end < 0 ? line.size() : end + 3;
            if (end >= 0) open = {};
        }
        QTextCharFormat format;
        format.setForeground(QColor(colours[static_cast<std::size_t>(group)]));
        if (group == header) format.setFontWeight(QFont::Bold);
        setFormat(static_cast<int>(start), static_cast<int>(at - start), format);
    }
    setCurrentBlockState(open.unicode());
}

}  // namespace orrery::ui

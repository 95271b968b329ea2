#include "ui/setup/editors/source_highlighter.hpp"

#include <QRegularExpression>

namespace orrery::ui {

// A block's state is 1 if a comment is still open at its end.
void SourceHighlighter::highlightBlock(const QString& line) {
    static const QRegularExpression token(
        R"((//.*|/\*.*?(?:\*/|$))|(^\s*#\s*\w+|\b(?:THREAD|WORKGROUP|ARGUMENTS|step_number|__\w+)\b))"
        R"(|\b(if|else|for|while|do|switch|case|default|break|continue|return|const|constexpr|struct|template|inline|static|shared|in|out|inout|true|false)\b)"
        R"(|\b(void|real|float|double|u?int|unsigned|long|bool|auto|[dbiu]?vec[234]|d?mat[234])\b|(\b\d[\w.]*|\.\d\w*))");
    enum Group : std::uint8_t { comment = 1 };
    constexpr std::array<QRgb, 6> colours{0, 0x858585, 0x2F9149, 0xA65FD1, 0x3584D6, 0xC96F1A};

    const qsizetype opening = previousBlockState() == 1 ? 2 : 0;
    const QString text = (opening > 0 ? "/*" : "") + line;
    setCurrentBlockState(0);
    for (const QRegularExpressionMatch& found : token.globalMatch(text)) {
        const qsizetype start = std::max<qsizetype>(found.capturedStart() - opening, 0);
        setFormat(static_cast<int>(start), static_cast<int>(found.capturedEnd() - opening - start),
                  QColor(colours.at(static_cast<std::size_t>(found.lastCapturedIndex()))));
        const QString part = found.captured(comment);
        if (part.startsWith("/*") && !part.mid(2).endsWith("*/")) setCurrentBlockState(1);
    }
}

}  // namespace orrery::ui

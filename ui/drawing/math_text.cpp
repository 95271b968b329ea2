#include "ui/drawing/math_text.hpp"

#include <QFontInfo>
#include <QFontMetricsF>
#include <QHash>
#include <QRegularExpression>
#include <algorithm>
#include <array>
#include <vector>

namespace orrery::ui {
namespace {

/// A stretch of text in one style.
struct TextRun {
    QString text;
    int level = 0;  ///< 1 in a superscript, and -1 in a subscript.
    bool is_italic = false;
};

/// Two prices, as in "$5 and $6", are no mathematics.
const QRegularExpression& math_pattern() {
    static const QRegularExpression pattern(R"(\$([^$\s](?:[^$]*[^$\s])?)\$(?!\d))");
    return pattern;
}

QString symbol_named(const QString& name) {
    static const QHash<QString, QString> symbols = [] {
        QHash<QString, QString> all{
            {"hbar", "ħ"}, {"infty", "∞"},  {"times", "×"},      {"cdot", "·"},  {"pm", "±"},     {"sqrt", "√"},
            {"int", "∫"},  {"sum", "∑"},    {"partial", "∂"},    {"nabla", "∇"}, {"langle", "⟨"}, {"rangle", "⟩"},
            {"leq", "≤"},  {"geq", "≥"},    {"approx", "≈"},     {"to", "→"},    {"circ", "°"},   {"ell", "ℓ"},
            {"perp", "⊥"}, {"varphi", "φ"}, {"varepsilon", "ε"}, {",", "\u2009"}};
        const QStringList greek = QString(
                                      "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi "
                                      "omicron pi rho varsigma sigma tau upsilon phi chi psi omega")
                                      .split(' ');
        for (int k = 0; const QString& letter : greek) {
            all[letter] = QChar(0x3B1 + k++);
            all[letter.left(1).toUpper() + letter.mid(1)] = all[letter].toUpper();
        }
        return all;
    }();
    return symbols.value(name, name);
}

void add_math(const QString& math, std::vector<TextRun>& runs) {
    static const QRegularExpression token(R"(\\([A-Za-z]+|.) ?|.)");
    std::vector<TextRun> groups{{.is_italic = true}};
    TextRun next = groups.back();
    for (const QRegularExpressionMatch& match : token.globalMatch(math)) {
        const QString text = match.captured(), command = match.captured(1);
        if (text == "^" || text == "_") {
            next.level = text == "^" ? 1 : -1;
        } else if (command == "mathrm" || command == "text") {
            next.is_italic = false;
        } else if (text == "{") {
            groups.push_back(next);
        } else if (text == "}") {
            if (groups.size() > 1) groups.pop_back();
            next = groups.back();
        } else {
            next.text = command.isEmpty() ? (text == "-" ? "−" : text) : symbol_named(command);
            next.is_italic = next.is_italic && next.text.size() == 1 &&
                             (next.text[0].isLower() || (next.text[0].isUpper() && command.isEmpty()));
            runs.push_back(next);
            next = groups.back();
        }
    }
}

std::vector<TextRun> runs_of(const QString& text) {
    std::vector<TextRun> runs;
    qsizetype end = 0;
    for (const QRegularExpressionMatch& match : math_pattern().globalMatch(text)) {
        runs.push_back({text.mid(end, match.capturedStart() - end)});
        add_math(match.captured(1), runs);
        end = match.capturedEnd();
    }
    runs.push_back({text.mid(end)});
    return runs;
}

/// Calls `place(run, its font, its x)`, and returns the width. A subscript and a superscript lie above each other.
template <class Place>
double lay_out_runs(const QFont& base, const QString& text, const Place& place) {
    double end = 0;
    std::array<double, 3> next{};  // By level.
    for (const TextRun& run : runs_of(text)) {
        QFont font = base;
        font.setItalic(base.italic() || run.is_italic);
        if (run.level != 0) font.setPixelSize(qRound(0.72 * QFontInfo(base).pixelSize()));
        if (run.level == 0) next.fill(end);
        double& x = next[run.level < 0 ? 2 : static_cast<std::size_t>(run.level)];
        place(run, font, x);
        x += QFontMetricsF(font).horizontalAdvance(run.text);
        end = std::max(end, x);
        if (run.level == 0) next.fill(end);
    }
    return end;
}

}  // namespace

double text_width(const QFont& font, const QString& text) {
    if (!text.contains('$')) return QFontMetricsF(font).horizontalAdvance(text);
    return lay_out_runs(font, text, [](const TextRun&, const QFont&, double) {});
}

void write_at(QPainter& painter, QPointF anchor, Qt::Alignment side, const QString& text) {
    if (!text.contains(math_pattern())) {
        painter.drawText(QRectF(anchor, QSizeF()), static_cast<int>(side) | Qt::TextDontClip | Qt::TextSingleLine,
                         text);
        return;
    }
    const QFont base = painter.font();
    const QFontMetricsF metrics(base);
    const double across = side.testFlag(Qt::AlignRight) ? 1 : (side.testFlag(Qt::AlignHCenter) ? 0.5 : 0);
    const double down = side.testFlag(Qt::AlignBottom) ? 1 : (side.testFlag(Qt::AlignVCenter) ? 0.5 : 0);
    const QPointF start =
        anchor + QPointF(-across * text_width(base, text), metrics.ascent() - down * metrics.height());
    lay_out_runs(base, text, [&](const TextRun& run, const QFont& font, double x) {
        painter.setFont(font);
        painter.drawText(start + QPointF(x, -run.level * (run.level > 0 ? 0.4 : 0.2) * metrics.ascent()), run.text);
    });
    painter.setFont(base);
}

QString elided(const QFont& font, const QString& text, double room) {
    return text.contains(math_pattern()) ? text : QFontMetricsF(font).elidedText(text, Qt::ElideRight, room);
}

QString without_markup(const QString& text) {
    const QString plain = "0123456789+−", raised = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", lowered = "₀₁₂₃₄₅₆₇₈₉₊₋";
    QString all;
    for (const TextRun& run : runs_of(text)) {
        const qsizetype place = run.level != 0 ? plain.indexOf(run.text) : -1;
        all += place < 0 ? run.text : (run.level > 0 ? raised : lowered).mid(place, 1);
    }
    return all;
}

}  // namespace orrery::ui

#pragma once

#include <QSyntaxHighlighter>

namespace orrery::ui {

/// Highlights both CUDA and GLSL, in the colours of the project's text.
class SourceHighlighter : public QSyntaxHighlighter {
public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

protected:
    void highlightBlock(const QString& line) override;
};

}  // namespace orrery::ui

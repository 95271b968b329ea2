#pragma once

#include <QSyntaxHighlighter>

class QPlainTextEdit;

namespace orrery::ui {

/// Its colours are legible on both light and dark backgrounds.
class TomlHighlighter : public QSyntaxHighlighter {
public:
    explicit TomlHighlighter(QPlainTextEdit& editor);

protected:
    void highlightBlock(const QString& line) override;
};

}  // namespace orrery::ui

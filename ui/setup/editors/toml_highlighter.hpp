#pragma once

#include <QSyntaxHighlighter>

class QPlainTextEdit;

namespace orrery::ui {

/// Its colours can be read on a light ground and on a dark one.
class TomlHighlighter : public QSyntaxHighlighter {
public:
    explicit TomlHighlighter(QPlainTextEdit& editor);

protected:
    void highlightBlock(const QString& line) override;
};

}  // namespace orrery::ui

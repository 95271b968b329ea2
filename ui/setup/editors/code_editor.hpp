#pragma once

#include <QPlainTextEdit>

namespace orrery::ui {

/// A plain-text editor with line numbers and a mark on the line of an error. It has no undo history of its own.
class CodeEditor : public QPlainTextEdit {
public:
    CodeEditor();

    void go_to_line(int line);

    /// From 1; 0 for none.
    void mark_error(int line);

protected:
    /// With `\n` line endings.
    [[nodiscard]] std::string text() const;

    /// Keeps the cursor and the scroll position, and does not count as an edit.
    void show_text(std::string_view new_text);

    /// Called when the user has changed the text.
    virtual void take_edit() = 0;

    void resizeEvent(QResizeEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void lay_out_margin();
    void paint_line_numbers();

    QWidget* margin_;
    std::string shown_;
    bool refreshing_ = false;
};

}  // namespace orrery::ui

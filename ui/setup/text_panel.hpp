#pragma once

#include <QPlainTextEdit>

#include "ui/setup/document.hpp"

namespace orrery::ui {

/// The project as TOML, in step with the form.
class TextPanel : public QPlainTextEdit {
public:
    explicit TextPanel(Document& document);

    void go_to_line(int line);

    /// From 1; 0 for none.
    void mark_error(int line);

protected:
    void resizeEvent(QResizeEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void lay_margin();
    void paint_line_numbers();
    void refresh();

    /// Qt's editor holds neither carriage returns nor a byte-order mark: they are put back as the file has them.
    [[nodiscard]] std::string as_in_file() const;

    Document& project_;
    QWidget* margin_;
    std::string shown_;
    bool refreshing_ = false;
};

}  // namespace orrery::ui

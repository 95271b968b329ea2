#pragma once

#include <QPlainTextEdit>

#include "ui/setup/document.hpp"

namespace orrery::ui {

/// The project as TOML, in step with the form.
class TextPanel : public QPlainTextEdit {
public:
    explicit TextPanel(Document& document);

    void go_to_line(int line);

private:
    void refresh();

    /// Qt's editor holds neither carriage returns nor a byte-order mark: they are put back as the file has them.
    [[nodiscard]] std::string as_in_file() const;

    Document& project_;
    bool refreshing_ = false;
};

}  // namespace orrery::ui

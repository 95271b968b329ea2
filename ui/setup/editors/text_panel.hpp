#pragma once

#include "ui/setup/document.hpp"
#include "ui/setup/editors/code_editor.hpp"

namespace orrery::ui {

/// The project as TOML, kept in sync with the form.
class TextPanel : public CodeEditor {
public:
    explicit TextPanel(Document& document);

private:
    void take_edit() override { project_.edit(as_in_file(), "text"); }
    void refresh();

    /// Qt's editor drops carriage returns and the byte-order mark; this restores them as in the file.
    [[nodiscard]] std::string as_in_file() const;

    Document& project_;
};

}  // namespace orrery::ui

#pragma once

#include "ui/setup/document.hpp"
#include "ui/setup/editors/code_editor.hpp"

namespace orrery::ui {

/// The project as TOML, in step with the form.
class TextPanel : public CodeEditor {
public:
    explicit TextPanel(Document& document);

private:
    void take_edit() override { project_.edit(as_in_file(), "text"); }
    void refresh();

    /// Qt's editor holds neither carriage returns nor a byte-order mark: they are put back as the file has them.
    [[nodiscard]] std::string as_in_file() const;

    Document& project_;
};

}  // namespace orrery::ui

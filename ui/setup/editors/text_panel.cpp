#include "ui/setup/editors/text_panel.hpp"

#include "compute/base/text.hpp"
#include "ui/setup/editors/toml_highlighter.hpp"

namespace orrery::ui {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

TextPanel::TextPanel(Document& document) : project_(document) {
    new TomlHighlighter(*this);
    setObjectName("text");
    setAccessibleName("Project text");
    connect(&document, &Document::changed, this, &TextPanel::refresh);
}

std::string TextPanel::as_in_file() const {
    const std::string& file = project_.text();
    return std::string(file.starts_with(byte_order_mark) ? byte_order_mark : "") +
           (file.find("\r\n") == std::string::npos ? text() : replace_all(text(), "\n", "\r\n"));
}

void TextPanel::refresh() {
    const std::string_view file = project_.text();
    if (as_in_file() != file) show_text(file.substr(file.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
}

}  // namespace orrery::ui

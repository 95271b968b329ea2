#include "ui/setup/editors/source_panel.hpp"

#include <QKeyEvent>
#include <QTextBlock>
#include <QVBoxLayout>

#include "app/project/input_reader.hpp"
#include "compute/base/text.hpp"
#include "ui/setup/editors/code_editor.hpp"
#include "ui/setup/editors/source_highlighter.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

/// A multi-line literal string, if TOML allows one for this text.
std::string as_toml(const std::string& source, std::string_view newline) {
    const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7F; };
    if (source.find("'''") != std::string::npos || source.ends_with('\'') || std::ranges::any_of(source, is_control))
        return toml_string(source);
    return replace_all("'''\n" + source + "'''", "\n", newline);
}

class SourceEditor : public CodeEditor {
public:
    SourceEditor(Document& document, const Key& key) : project_(document), path_{"setup", key.name} {
        new SourceHighlighter(this->document());
        setObjectName(qt(joined(path_, ".")));
        setAccessibleName(qt(key.language + " source"));
        setPlaceholderText(qt(key.help));
        connect(&document, &Document::changed, this, &SourceEditor::refresh);
        refresh();
    }

private:
    void take_edit() override {
        const bool has_returns = project_.text().find("\r\n") != std::string::npos;
        project_.set(path_, text().empty() ? "" : as_toml(text(), has_returns ? "\r\n" : "\n"));
    }

    void refresh() {
        const Value* value = project_.tree().find(path_);
        const auto* written = value != nullptr ? value->as<std::string>() : nullptr;
        const bool is_file = value != nullptr && value->as<Value::Table>() != nullptr;
        const std::string source = is_file ? text_of_file(*value) : (written != nullptr ? *written : "");
        setReadOnly(is_file || !project_.parses());
        if (source != text()) show_text(source);
    }

    [[nodiscard]] std::string text_of_file(const Value& table) const {
        try {
            return InputReader(project_.path(), "", {}).source_code(table, {}).text;
        } catch (const std::exception&) {
            return "";  // The checker reports the error.
        }
    }

    // A new line keeps the previous line's indentation.
    void keyPressEvent(QKeyEvent* event) override {
        if (!event->matches(QKeySequence::InsertParagraphSeparator) || isReadOnly()) {
            CodeEditor::keyPressEvent(event);
            return;
        }
        const QString before = textCursor().block().text().left(textCursor().positionInBlock());
        insertPlainText(
            "\n" + before.left(std::ranges::find_if_not(before, [](QChar c) { return c.isSpace(); }) - before.begin()));
    }

    Document& project_;
    KeyPath path_;
};

}  // namespace

SourcePanel::SourcePanel(Document& document, const Key& key)
    : key_(key), editor_(new SourceEditor(document, key)), remark_(plain_label()) {
    remark_->setObjectName(qt("remark on " + key.name));
    remark_->setWordWrap(true);
    remark_->setMargin(6);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(editor_, 1);
    column->addWidget(remark_);
}

void SourcePanel::show_check_result(const CheckResult& check_result) {
    error_line_.reset();
    if (check_result.error && (check_result.error->place().key + ".").starts_with("setup." + key_.name + "."))
        error_line_ = check_result.error->place().source_line;
    editor_->mark_error(error_line_.value_or(0));
    QString remark = "It is compiled when its backend is the run's device.";
    if (!check_result.source.empty() && qt(check_result.source) == editor_->toPlainText()) remark = "It compiles.";
    if (editor_->isReadOnly()) remark += " Edit it in its file.";
    remark_->setText(error_line_ ? qt(check_result.error->cause()) : remark);
    QPalette colours;
    colours.setColor(QPalette::WindowText, error_line_ ? error_colour() : palette().placeholderText().color());
    remark_->setPalette(colours);
}

void SourcePanel::go_to_error() {
    editor_->go_to_line(error_line_.value_or(0));
}

}  // namespace orrery::ui

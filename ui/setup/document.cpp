#include "ui/setup/document.hpp"

#include <QDir>
#include <QStandardPaths>
#include <utility>

#include "app/project/file_references.hpp"

#include "compute/base/error.hpp"
#include "compute/base/stopwatch.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery::ui {

class Document::Edit : public QUndoCommand {
public:
    Edit(Document& document, std::string after, std::string source)
        : document_(document), before_(document.text_), after_(std::move(after)), source_(std::move(source)) {}

    void undo() override { document_.take(before_); }
    void redo() override { document_.take(after_); }
    [[nodiscard]] int id() const override { return 0; }

    bool mergeWith(const QUndoCommand* command) override {
        constexpr double pause_seconds = 2;
        const auto* next = static_cast<const Edit*>(command);
        if (source_.empty() || next->source_ != source_ || since_edit_.seconds() > pause_seconds) return false;
        after_ = next->after_;
        since_edit_.restart();
        return true;
    }

private:
    Document& document_;
    std::string before_, after_, source_;
    Stopwatch since_edit_;
};

std::filesystem::path data_folder() {
    return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation).toStdString();
}

std::filesystem::path Document::folder_for_files() const {
    return path_.parent_path() == data_folder() ? QDir::current().filesystemPath() : path_.parent_path();
}

void Document::reset(const std::string& text, const std::filesystem::path& path, bool untitled) {
    untitled_ = untitled;
    path_ = path;
    saved_text_ = text;
    history_.clear();
    tree_ = {};
    take(text);
    Q_EMIT replaced();
}

void Document::take(const std::string& text) {
    text_ = text;
    try {
        tree_ = parse_toml(text_, path_);
        parses_ = true;
    } catch (const InputError&) {
        parses_ = false;  // The checker reports the error.
    }
    Q_EMIT changed();
}

void Document::edit(std::string text, const std::string& source) {
    if (text == text_) return;
    const Value before = parses_ && !source.empty() ? tree_ : Value();
    history_.push(new Edit(*this, std::move(text), source));
    if (!before.is_absent()) Q_EMIT typed(before, source);
}

void Document::try_edit(const std::function<std::string()>& edited, const std::string& source) {
    try {
        edit(edited(), source);
    } catch (const InputError& error) {
        Q_EMIT refused(parses_ ? error.what()
                               : "This edit needs a project whose text can be read. Fix the text first.");
    }
}

void Document::set(const KeyPath& path, const std::string& value) {
    const auto edited = [&] {
        if (value.empty()) {
            removal_ = {path, text_, without_value(text_, path)};
            return removal_.after;
        }
        const bool retyped = removal_.path == path && removal_.after == text_;
        return with_value(retyped ? removal_.before : text_, path, value);
    };
    const Value* old = tree_.find(path);
    const bool removes_table = value.empty() && old != nullptr && old->as<Value::Table>() != nullptr;
    try_edit(edited, removes_table ? "" : joined(path, "."));
}

void Document::save(const std::filesystem::path& path) {
    const std::string text = parses_ ? moved_project(text_, path_.parent_path(), path.parent_path()) : text_;
    write_file_atomically(path, {text});
    remove_temporaries_beside(std::filesystem::weakly_canonical(path));
    const std::filesystem::path from = path_;
    path_ = path;
    const bool was_untitled = std::exchange(untitled_, false);
    notice_file(text, true);
    if (from != path || was_untitled) Q_EMIT moved(was_untitled);
}

void Document::notice_file(const std::string& text, bool take) {
    saved_text_ = text;
    if (take) edit(text);
    if (text == text_) {
        history_.setClean();
    } else {
        history_.resetClean();
    }
}

}  // namespace orrery::ui

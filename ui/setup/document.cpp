#include "ui/setup/document.hpp"

#include <QStandardPaths>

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

void Document::reset(const std::string& text, const std::filesystem::path& path, const std::string& name) {
    untitled_ = path.empty();
    const std::filesystem::path data_folder =
        QStandardPaths::writableLocation(QStandardPaths::AppDataLocation).toStdString();
    path_ = untitled_ ? data_folder / (name + ".orrery") : std::filesystem::absolute(path);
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
        parses_ = false;  // The checker says why.
    }
    Q_EMIT changed();
}

void Document::edit(std::string text, const std::string& source) {
    if (text != text_) history_.push(new Edit(*this, std::move(text), source));
}

void Document::try_edit(const std::function<std::string()>& edited, const std::string& source) {
    try {
        edit(edited(), source);
    } catch (const InputError& error) {
        Q_EMIT refused(error.what());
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

void Document::append_table(const KeyPath& path) {
    try_edit([&] { return with_table_appended(text_, path); }, "");
}

void Document::save(const std::filesystem::path& path) {
    write_file_atomically(path, {text_});
    const bool moved = path_ != std::filesystem::absolute(path);
    path_ = std::filesystem::absolute(path);
    untitled_ = false;
    history_.setClean();
    if (moved) Q_EMIT changed();  // Data paths count from the new folder.
}

}  // namespace orrery::ui

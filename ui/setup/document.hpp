#pragma once

#include <QObject>
#include <QUndoStack>
#include <filesystem>

#include "app/project/toml_text.hpp"

namespace orrery::ui {

/// The open project. Its text is the one truth: the form and the text tab both edit that, through one undo history.
class Document : public QObject {
    Q_OBJECT

public:
    /// Without a path it is untitled, and `name` stands in.
    void reset(const std::string& text, const std::filesystem::path& path, const std::string& name = "untitled");

    [[nodiscard]] const std::string& text() const { return text_; }

    /// Of the last text that parsed.
    [[nodiscard]] const Value& tree() const { return tree_; }
    [[nodiscard]] bool parses() const { return parses_; }

    [[nodiscard]] bool is_untitled() const { return untitled_; }

    /// An untitled project has a place in the user's data folder, for its runs.
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    QUndoStack& history() { return history_; }

    /// Consecutive edits with the same, non-empty `source` are one step of the history.
    void edit(std::string text, const std::string& source = "");

    /// `value` is TOML; an empty one removes the key.
    void set(const KeyPath& path, const std::string& value);
    void append_table(const KeyPath& path);

    /// Throws std::system_error.
    void save(const std::filesystem::path& path);

Q_SIGNALS:
    void changed();
    void replaced();
    void refused(const QString& message);

private:
    class Edit;
    void take(const std::string& text);
    void try_edit(const std::function<std::string()>& edited, const std::string& source);

    std::string text_;
    Value tree_;
    bool parses_ = false, untitled_ = true;
    std::filesystem::path path_;
    QUndoStack history_;

    /// The last one, so that a value which is cleared and typed anew keeps its place and its comment.
    struct Removal {
        KeyPath path;
        std::string before, after;
    } removal_;
};

}  // namespace orrery::ui

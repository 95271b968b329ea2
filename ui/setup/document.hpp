#pragma once

#include <QObject>
#include <QUndoStack>
#include <filesystem>

#include "app/project/toml_text.hpp"

namespace orrery::ui {

/// Orrery's folder in the user's data directory. An example keeps its runs there until it is saved.
std::filesystem::path data_folder();

/// The open project. Its text is the single source of truth: the form and the text tab both edit it, through one undo
/// history.
class Document : public QObject {
    Q_OBJECT

public:
    /// An untitled project has no file yet, but its data paths and runs are still relative to `path`.
    void reset(const std::string& text, const std::filesystem::path& path, bool untitled = true);

    [[nodiscard]] const std::string& text() const { return text_; }

    /// The tree of the last text that parsed.
    [[nodiscard]] const Value& tree() const { return tree_; }
    [[nodiscard]] bool parses() const { return parses_; }

    [[nodiscard]] bool is_untitled() const { return untitled_; }

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Where a file dialog starts.
    [[nodiscard]] std::filesystem::path folder_for_files() const;

    QUndoStack& history() { return history_; }

    /// Consecutive edits with the same non-empty `source` merge into one undo step.
    void edit(std::string text, const std::string& source = "");

    /// `value` is TOML; an empty string removes the key.
    void set(const KeyPath& path, const std::string& value);

    /// If `edited` throws InputError, the edit is refused.
    void try_edit(const std::function<std::string()>& edited, const std::string& source = "");

    /// When saving to another folder, rewrites data paths to reach the same files. Throws system_error.
    void save(const std::filesystem::path& path);

    /// The file's contents when it was last read or written.
    [[nodiscard]] const std::string& saved_text() const { return saved_text_; }

    /// Records the file's new contents. With `take`, also loads them into the project as an undoable edit.
    void notice_file(const std::string& text, bool take);

Q_SIGNALS:
    void changed();

    /// Emitted after an edit that has a `source`. `before` is the tree before the edit.
    void typed(const Value& before, const std::string& source);
    void replaced();
    void moved(bool was_untitled);
    void refused(const QString& message);

private:
    class Edit;
    void take(const std::string& text);

    std::string text_, saved_text_;
    Value tree_;
    bool parses_ = false, untitled_ = true;
    std::filesystem::path path_;
    QUndoStack history_;

    /// The last removal, so that a value that is cleared and retyped keeps its position and comment.
    struct Removal {
        KeyPath path;
        std::string before, after;
    } removal_;
};

}  // namespace orrery::ui

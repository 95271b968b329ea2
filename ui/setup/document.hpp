#pragma once

#include <QObject>
#include <QUndoStack>
#include <filesystem>

#include "app/project/toml_text.hpp"

namespace orrery::ui {

/// Orrery's own, among the user's data. An example keeps its runs there until it is saved.
std::filesystem::path data_folder();

/// The open project. Its text is the one truth: the form and the text tab both edit that, through one undo history.
class Document : public QObject {
    Q_OBJECT

public:
    /// An untitled project has no file yet. Its data paths and its runs count from `path` all the same.
    void reset(const std::string& text, const std::filesystem::path& path, bool untitled = true);

    [[nodiscard]] const std::string& text() const { return text_; }

    /// Of the last text that parsed.
    [[nodiscard]] const Value& tree() const { return tree_; }
    [[nodiscard]] bool parses() const { return parses_; }

    [[nodiscard]] bool is_untitled() const { return untitled_; }

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Where a file dialog starts.
    [[nodiscard]] std::filesystem::path folder_for_files() const;

    QUndoStack& history() { return history_; }

    /// Consecutive edits with the same, non-empty `source` are one step of the history.
    void edit(std::string text, const std::string& source = "");

    /// `value` is TOML; an empty one removes the key.
    void set(const KeyPath& path, const std::string& value);

    /// If `edited` throws InputError, the edit is refused.
    void try_edit(const std::function<std::string()>& edited, const std::string& source = "");

    /// In another folder its data paths are rewritten to reach the same files. Throws std::system_error.
    void save(const std::filesystem::path& path);

    /// What the file held when it was last read or written.
    [[nodiscard]] const std::string& saved_text() const { return saved_text_; }

    /// The file now holds this. With `take`, so does the project, which can be undone.
    void notice_file(const std::string& text, bool take);

Q_SIGNALS:
    void changed();

    /// After an edit that has a `source`, to a text that parsed as `before`.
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

    /// The last one, so that a value which is cleared and typed anew keeps its place and its comment.
    struct Removal {
        KeyPath path;
        std::string before, after;
    } removal_;
};

}  // namespace orrery::ui

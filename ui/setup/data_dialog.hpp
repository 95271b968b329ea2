#pragma once

#include <QDialog>

#include <functional>
#include <utility>
#include "app/data/data_source.hpp"
#include "ui/background_worker.hpp"
#include "ui/setup/document.hpp"

class QComboBox;
class QLabel;
class QListWidget;
class QPushButton;
class QTableWidget;

namespace orrery::ui {

class FormPanel;

/// Previews how a data file is read, with columns to pick and the keys that resolve ambiguities.
class DataDialog : public QDialog {
public:
    /// `source` is the key's value in the project at `project`: a path or a `{ file = … }` table.
    DataDialog(Key key, const Value& source, const std::filesystem::path& project, QWidget* parent);
    ~DataDialog() override;

    /// Just the path if no other key is needed.
    [[nodiscard]] std::string as_toml() const;
    [[nodiscard]] std::size_t row_count() const { return count_; }

    /// Lets the user say what the file is for. Each use has its own key, and the first is the dialog's.
    void offer_uses(const std::vector<std::pair<QString, Key>>& uses);
    [[nodiscard]] std::size_t chosen_use() const;

private:
    struct DataPreview {
        DataReport report;
        std::optional<InputError> error;
        QString summary;
        std::size_t count = 0;
    };

    void read();
    void show_preview(const DataPreview& preview);
    void show_rows(const DataReport& report);
    void show_choosers(const DataReport& report);
    void pick_columns(const std::vector<std::size_t>& columns);

    Key key_;
    Document keys_;
    BackgroundWorker background_;
    std::vector<std::string> names_;
    std::size_t count_ = 0;
    bool has_proposed_ = false;
    FormPanel* form_;
    QListWidget* parts_;
    QTableWidget* table_;
    QLabel *summary_, *request_;
    QComboBox* uses_;
    QWidget* choosers_;
    QPushButton* use_ = nullptr;
};

/// Opens that dialog. `take` gets the TOML of the source that the user accepts.
void preview_data(QWidget* parent, const Key& key, const Value& source, const std::filesystem::path& project,
                  const std::function<void(const std::string&)>& take);

/// The same, after asking for a file in `folder`.
void ask_for_data(QWidget* parent, const Key& key, const std::filesystem::path& project,
                  const std::filesystem::path& folder, const std::function<void(const std::string&)>& take);

/// The file's path as this project would name it.
Value path_from(const std::filesystem::path& project, const QString& file);

}  // namespace orrery::ui

#pragma once

#include <QDialog>

#include "app/data/data_source.hpp"
#include "ui/background_worker.hpp"
#include "ui/setup/document.hpp"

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
    [[nodiscard]] std::size_t number_count() const { return count_; }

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
    QLabel* summary_;
    QPushButton* use_ = nullptr;
};

}  // namespace orrery::ui

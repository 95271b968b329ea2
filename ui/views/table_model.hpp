#pragma once

#include <QAbstractTableModel>

#include "app/views/table.hpp"
#include "ui/background_worker.hpp"
#include "ui/views/view_state.hpp"

namespace orrery::ui {

/// A table model that reads rows off the GUI thread as they become visible.
class TableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    /// Qt allocates some bytes for every row, so a longer table is shown in parts.
    static constexpr std::size_t rows_in_part = 1'000'000;

    void load(const PlotRequest& request);
    void show_part(std::size_t part);
    [[nodiscard]] std::size_t all_rows() const { return rows_.table ? rows_.table->row_count() : 0; }

    /// Why there is no table.
    [[nodiscard]] const QString& problem() const { return problem_; }

    /// Empty if the row has not been read yet.
    [[nodiscard]] ViewState::Row row(int index) const;

    /// Copies rows to the clipboard, tab-separated and at full precision.
    void copy(const QList<std::pair<int, int>>& first_and_last_rows);

    [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation direction, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

private:
    struct Rows {
        std::shared_ptr<const Table> table;
        std::shared_ptr<const std::vector<std::size_t>> order;  ///< Null unless sorted.

        [[nodiscard]] std::vector<double> read(std::size_t first, std::size_t count) const;
    };

    void reset(Rows rows, QString problem);
    void fetch_around(int index);
    [[nodiscard]] std::span<const double> cells_of(int index) const;

    PlotRequest request_;
    int sort_column_ = -1;
    bool falls_ = false;

    Rows rows_;
    QString problem_;
    std::size_t part_start_ = 0, cached_start_ = 0;
    std::vector<double> cached_;
    BackgroundWorker loader_, fetcher_, copier_;
};

}  // namespace orrery::ui

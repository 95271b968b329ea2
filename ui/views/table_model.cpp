#include "ui/views/table_model.hpp"

#include <QClipboard>
#include <QGuiApplication>

#include "app/export/data_files.hpp"
#include "compute/base/text.hpp"
#include "models/data/dates.hpp"
#include "ui/drawing/table_painter.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

/// More than a screenful on each side of any visible row.
constexpr std::size_t prefetch_rows = 200;

}  // namespace

std::vector<double> TableModel::Rows::read(std::size_t first, std::size_t count) const {
    if (!order) return table->read(first, count);
    std::vector<double> cells;
    for (std::size_t k = first; k < first + count; ++k)
        std::ranges::copy(table->read((*order)[k], 1), std::back_inserter(cells));
    return cells;
}

void TableModel::load(const PlotRequest& request) {
    request_ = request;
    if (!request.result || request.view.layers.empty()) {
        loader_.cancel();
        reset({}, {});
        return;
    }
    loader_.run([this, request, column = static_cast<std::size_t>(sort_column_), falls = falls_] {
        Rows rows;
        QString problem;
        try {
            rows.table = std::make_shared<const Table>(request.result, request.view.layers[0], request.position);
            if (column < rows.table->columns().size())
                rows.order = std::make_shared<const std::vector<std::size_t>>(rows.table->sorted_by(column, falls));
        } catch (const InputError& error) {
            problem = cause_and_hint(error);
        } catch (const std::exception& error) {
            problem = error.what();
        }
        return [=, this] { reset(rows, problem); };
    });
}

void TableModel::reset(Rows rows, QString problem) {
    // Keep the selection and the scroll position if only the values changed.
    const bool same_shape = rows.table && rows_.table && rows.table->row_count() == all_rows() &&
                            std::ssize(rows.table->columns()) == columnCount();
    if (!same_shape) beginResetModel();
    rows_ = std::move(rows);
    problem_ = std::move(problem);
    fetcher_.cancel();
    if (same_shape) {
        Q_EMIT headerDataChanged(Qt::Horizontal, 0, columnCount() - 1);
        if (all_rows() > 0)
            fetch_around(static_cast<int>(std::max(cached_start_ + prefetch_rows, part_start_) - part_start_));
        return;
    }
    cached_.clear();
    if (part_start_ >= all_rows()) part_start_ = 0;
    endResetModel();
}

void TableModel::show_part(std::size_t part) {
    beginResetModel();
    part_start_ = std::min(part * rows_in_part, all_rows());
    endResetModel();
}

void TableModel::fetch_around(int index) {
    const std::size_t middle = std::min(part_start_ + static_cast<std::size_t>(index), all_rows() - 1),
                      first = middle - std::min(middle, prefetch_rows),
                      count = std::min(2 * prefetch_rows, all_rows() - first);
    fetcher_.run([this, rows = rows_, first, count]() -> BackgroundWorker::Completion {
        try {
            return [this, first, cells = rows.read(first, count)] {
                cached_start_ = first;
                cached_ = cells;
                Q_EMIT dataChanged(this->index(0, 0), this->index(rowCount() - 1, columnCount() - 1));
            };
        } catch (const std::exception& error) {
            return [this, problem = QString(error.what())] { reset({}, problem); };
        }
    });
}

std::span<const double> TableModel::cells_of(int index) const {
    const auto width = static_cast<std::size_t>(columnCount());
    const std::size_t row = part_start_ + static_cast<std::size_t>(index);
    if (index < 0 || row < cached_start_ || (row - cached_start_ + 1) * width > cached_.size()) return {};
    return std::span(cached_).subspan((row - cached_start_) * width, width);
}

ViewState::Row TableModel::row(int index) const {
    ViewState::Row row;
    const auto cells = cells_of(index);
    for (std::size_t k = 0; k < cells.size(); ++k) row[rows_.table->columns()[k].name] = cells[k];
    return row;
}

void TableModel::copy(const QList<std::pair<int, int>>& first_and_last_rows) {
    if (!rows_.table) return;
    copier_.run([rows = rows_, start = part_start_, first_and_last_rows]() -> BackgroundWorker::Completion {
        std::vector<std::string> names;
        for (const Table::Column& column : rows.table->columns()) names.push_back(csv_text(column.name));
        std::string text = joined(names, "\t") + "\n";
        try {
            for (const auto& [first, last] : first_and_last_rows) {
                const auto cells =
                    rows.read(start + static_cast<std::size_t>(first), static_cast<std::size_t>(last - first) + 1);
                for (std::size_t k = 0; k < cells.size(); ++k) {
                    append_csv_cell(text, rows.table->columns()[k % names.size()], cells[k]);
                    text += (k + 1) % names.size() == 0 ? '\n' : '\t';
                }
            }
        } catch (const std::exception& error) {
            text = error.what();
        }
        return [text] { QGuiApplication::clipboard()->setText(qt(text)); };
    });
}

int TableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(std::min(rows_in_part, all_rows() - part_start_));
}

int TableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() || !rows_.table ? 0 : static_cast<int>(rows_.table->columns().size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || index.column() >= columnCount()) return {};
    const Table::Column& column = rows_.table->columns()[static_cast<std::size_t>(index.column())];
    if (role == Qt::TextAlignmentRole)
        return static_cast<int>((column.labels ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
    if (role != Qt::DisplayRole) return {};
    const auto cells = cells_of(index.row());
    if (cells.empty() && !fetcher_.is_busy()) const_cast<TableModel*>(this)->fetch_around(index.row());
    if (cells.empty()) return {};
    return cell_text(column, cells[static_cast<std::size_t>(index.column())]);
}

QVariant TableModel::headerData(int section, Qt::Orientation direction, int role) const {
    if (role != Qt::DisplayRole) return {};
    if (direction == Qt::Vertical) return QString::number(part_start_ + static_cast<std::size_t>(section));
    if (section >= columnCount()) return {};
    return heading_text(rows_.table->columns()[static_cast<std::size_t>(section)]);
}

void TableModel::sort(int column, Qt::SortOrder order) {
    sort_column_ = column;
    falls_ = order == Qt::DescendingOrder;
    load(request_);
}

}  // namespace orrery::ui

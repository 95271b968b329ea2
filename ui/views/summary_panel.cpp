#include "ui/views/summary_panel.hpp"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QPainter>
#include <QShortcut>
#include <array>
#include <cmath>
#include "app/views/study/reanalysis.hpp"
#include "app/views/study/study_result.hpp"
#include "ui/drawing/scales.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

SummaryPanel::SummaryPanel(const ViewState& view_state) : view_state_(view_state) {
    setObjectName("summary table");
    setAccessibleName("Summary");
    setEditTriggers(NoEditTriggers);
    setTabKeyNavigation(false);
    horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    horizontalHeader()->setMinimumSectionSize(9 * fontMetrics().height());
    later_.setSingleShot(true);
    later_.setInterval(500);
    connect(&later_, &QTimer::timeout, this, &SummaryPanel::load);
    connect(&view_state, &ViewState::changed, this, [this](bool grew) {
        if (!grew) load();
        if (grew && !later_.isActive()) later_.start();
    });
    new QShortcut(QKeySequence::Copy, this, this, [this] { copy(); }, Qt::WidgetShortcut);
}

void SummaryPanel::showEvent(QShowEvent* event) {
    QTableWidget::showEvent(event);
    load();
}

void SummaryPanel::paintEvent(QPaintEvent* event) {
    QTableWidget::paintEvent(event);
    if (rowCount() > 0) return;
    QPainter painter(viewport());
    painter.setPen(palette().placeholderText().color());
    painter.drawText(viewport()->rect(), Qt::AlignCenter,
                     "A run's headline numbers appear here, and those of your own Analysis.");
}

void SummaryPanel::load() {
    if (!isVisible()) return;
    reader_.run([this, shown = std::array{view_state_.first(), view_state_.second()}, further = view_state_.further(),
                 analysis = view_state_.analysis(), position = view_state_.position()] {
        std::vector<Column> columns;
        const auto add = [&](const QString& name, const auto& open) {
            columns.push_back({name});
            try {
                columns.back().rows = summary_of(open());
            } catch (const std::exception&) {
                columns.back().name += "\ncannot be read";
            }
        };
        for (const ViewState::Source& source : shown) {
            if (source.result) add((source.name + "\n" + source.legend).trimmed(), [&] { return source.result; });
        }
        for (const auto& run : further)
            add(run.second, [&] { return as_shown(reanalysed(Result::open(run.first), analysis), position); });
        return [this, columns] { fill(columns); };
    });
}

void SummaryPanel::fill(const std::vector<Column>& columns) {
    QStringList labels, names;
    for (const auto& [name, rows] : columns) {
        names.append(name);
        for (const SummaryRow& row : rows) labels.append(qt(row.label));
    }
    labels.removeDuplicates();
    clearContents();
    setRowCount(static_cast<int>(labels.size()));
    setColumnCount(labels.isEmpty() ? 0 : static_cast<int>(names.size()));
    setVerticalHeaderLabels(labels);
    setHorizontalHeaderLabels(names);
    for (int column = 0; column < columnCount(); ++column) {
        for (const SummaryRow& row : columns[static_cast<std::size_t>(column)].rows) {
            QStringList texts;
            for (const double value : row.values)
                texts.append(std::isnan(value) ? "no value" : quantity_text(value, row.units, 6));
            setItem(static_cast<int>(labels.indexOf(qt(row.label))), column, new QTableWidgetItem(texts.join(",  ")));
        }
    }
}

void SummaryPanel::copy() const {
    QString text;
    for (int column = 0; column < columnCount(); ++column)
        text += "\t" + horizontalHeaderItem(column)->text().simplified();
    for (int row = 0; row < rowCount(); ++row) {
        text += "\n" + verticalHeaderItem(row)->text();
        for (int column = 0; column < columnCount(); ++column)
            text += "\t" + model()->index(row, column).data().toString();
    }
    QGuiApplication::clipboard()->setText(text.replace("−", "-") + "\n");
}

}  // namespace orrery::ui

#include "ui/views/table_panel.hpp"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QShortcut>
#include <QSpinBox>
#include <QTableView>
#include <QVBoxLayout>

#include "ui/strings.hpp"

namespace orrery::ui {

TablePanel::TablePanel(ViewState& view_state)
    : view_state_(view_state), table_(new QTableView), part_(new QSpinBox), message_(secondary_label()) {
    table_->setModel(&model_);
    table_->setFrameShape(QFrame::NoFrame);
    table_->setSelectionBehavior(QAbstractItemView::SelectRows);
    table_->setTabKeyNavigation(false);
    table_->setWordWrap(false);
    table_->verticalHeader()->setMinimumSectionSize(1);
    table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    table_->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    QHeaderView& header = *table_->horizontalHeader();
    header.setMinimumSectionSize(fontMetrics().horizontalAdvance("0000"));
    header.setSectionResizeMode(QHeaderView::ResizeToContents);
    header.setResizeContentsPrecision(0);  // Measure only the visible rows.
    header.setSortIndicator(-1, Qt::AscendingOrder);
    header.setSortIndicatorClearable(true);
    header.setHighlightSections(false);
    table_->setSortingEnabled(true);
    part_->setPrefix("Rows from ");
    part_->setSuffix(" million");
    part_->setAccessibleName("Part of the table");
    message_->setWordWrap(true);
    message_->setAlignment(Qt::AlignCenter);
    setFocusProxy(table_);

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    for (QWidget* widget : std::initializer_list<QWidget*>{table_, message_, part_}) layout->addWidget(widget);

    later_.setSingleShot(true);
    later_.setInterval(500);
    connect(&later_, &QTimer::timeout, this, &TablePanel::load);
    connect(&view_state, &ViewState::changed, this, [this](bool grew) {
        if (!grew && !is_picking_) load();
        if (grew && !later_.isActive()) later_.start();
    });
    connect(&model_, &TableModel::modelReset, this, &TablePanel::show_state);
    connect(part_, &QSpinBox::valueChanged, this,
            [this](int part) { model_.show_part(static_cast<std::size_t>(part)); });
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        const QItemSelection rows = table_->selectionModel()->selection();
        const QScopedValueRollback picking(is_picking_, true);
        if (view_state_.first().result) view_state_.pick(model_.row(rows.isEmpty() ? -1 : rows.back().top()));
    });
    new QShortcut(QKeySequence::Copy, table_, this, &TablePanel::copy, Qt::WidgetShortcut);
    show_state();
}

void TablePanel::set_view(const View& view) {
    if (std::exchange(view_, view).layers != view.layers) load();
    table_->setAccessibleName(qt(view.title));
}

void TablePanel::load() {
    model_.load(view_state_.request_for(view_));
}

void TablePanel::show_state() {
    message_->setText(model_.problem());
    message_->setVisible(!model_.problem().isEmpty());
    table_->setVisible(model_.columnCount() > 0 || model_.problem().isEmpty());
    part_->setVisible(model_.all_rows() > TableModel::rows_in_part);
    const QSignalBlocker quiet(part_);
    part_->setMaximum(static_cast<int>((std::max<std::size_t>(model_.all_rows(), 1) - 1) / TableModel::rows_in_part));
}

void TablePanel::copy() {
    QList<std::pair<int, int>> rows;
    for (const QItemSelectionRange& range : table_->selectionModel()->selection())
        rows.append({range.top(), range.bottom()});
    std::ranges::sort(rows);
    model_.copy(rows);
}

}  // namespace orrery::ui

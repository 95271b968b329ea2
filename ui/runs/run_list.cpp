#include "ui/runs/run_list.hpp"

#include <QFileInfo>
#include <QPainter>

#include "compute/base/text.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {

RunList::RunList() {
    setAccessibleName("Runs");
    setFrameShape(QFrame::NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setSpacing(3);
}

void RunList::add(const QString& result_path) {
    const QString name = "Run " + QFileInfo(result_path).baseName();
    insertItem(0, "● " + name + "\nrunning");
    item(0)->setData(Qt::UserRole, name);
    item(0)->setToolTip(as_rich_text(result_path));
}

void RunList::conclude(const Attributes& attributes) {
    const QString mark = attributes.status == "complete" ? "✓" : (attributes.status == "failed" ? "✗" : "■");
    const QString status = attributes.status == "interrupted" ? "stopped" : qt(attributes.status);
    item(0)->setText(QString("%1 %2, %3\n%4, %5, %6")
                         .arg(mark, item(0)->data(Qt::UserRole).toString(), status, qt(attributes.backend),
                              qt(attributes.precision), qt(format_duration(attributes.compute_seconds))));
}

void RunList::paintEvent(QPaintEvent* event) {
    QListWidget::paintEvent(event);
    if (count() > 0) return;
    QPainter painter(viewport());
    painter.setPen(palette().placeholderText().color());
    painter.drawText(viewport()->rect().adjusted(8, 8, -8, -8), Qt::TextWordWrap, "No runs yet.\nPress Run, or F5.");
}

}  // namespace orrery::ui

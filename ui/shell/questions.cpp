#include "ui/shell/questions.hpp"

#include <QGridLayout>
#include <QMessageBox>
#include <QPushButton>

#include "ui/strings.hpp"

namespace orrery::ui {

int ask(QWidget* parent, const QString& question, const QString& details, const QStringList& answers) {
    QMessageBox box(QMessageBox::NoIcon, "Orrery", "<b>" + question.toHtmlEscaped() + "</b>",
                    answers.isEmpty() ? QMessageBox::Ok : QMessageBox::Cancel, parent);
    if (!details.isEmpty()) box.setInformativeText(as_rich_text(details));
    auto* grid = static_cast<QGridLayout*>(box.layout());
    grid->addItem(new QSpacerItem(32 * box.fontMetrics().height(), 0), grid->rowCount(), 0, 1, -1);  // Room for a path.
    QList<QAbstractButton*> buttons;
    for (const QString& answer : answers) buttons.append(box.addButton(answer, QMessageBox::AcceptRole));
    if (!buttons.isEmpty()) box.setDefaultButton(static_cast<QPushButton*>(buttons[0]));
    box.exec();
    return static_cast<int>(buttons.indexOf(box.clickedButton()));
}

void complain(QWidget* parent, const QString& what, const QString& why) {
    ask(parent, what, why, {});
}

}  // namespace orrery::ui

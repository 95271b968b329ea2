#include "ui/shell/questions.hpp"

#include <QGridLayout>
#include <QMessageBox>
#include <QPushButton>

#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

class Box : public QMessageBox {
public:
    Box(QWidget* parent, const QString& question, const QString& details, StandardButton button)
        : QMessageBox(NoIcon, "Orrery", "<b>" + question.toHtmlEscaped() + "</b>", button, parent) {
        if (!details.isEmpty()) setInformativeText(as_rich_text(details));
    }

    void show_and_wait() {
        auto* grid = static_cast<QGridLayout*>(layout());
        grid->addItem(new QSpacerItem(32 * fontMetrics().height(), 0), grid->rowCount(), 0, 1, -1);  // Room for a path.
        exec();
    }
};

}  // namespace

int ask(QWidget* parent, const QString& question, const QString& details, const QStringList& answers) {
    Box box(parent, question, details, answers.isEmpty() ? QMessageBox::Ok : QMessageBox::Cancel);
    QList<QAbstractButton*> buttons;
    for (const QString& answer : answers) buttons.append(box.addButton(answer, QMessageBox::AcceptRole));
    if (!buttons.isEmpty()) box.setDefaultButton(static_cast<QPushButton*>(buttons[0]));
    box.show_and_wait();
    return static_cast<int>(buttons.indexOf(box.clickedButton()));
}

bool confirm(QWidget* parent, const QString& question, const QString& details, const QString& answer,
             const QStringList& items) {
    constexpr qsizetype max_shown = 12;
    QStringList lines = items.mid(0, max_shown);
    if (items.size() > max_shown)
        lines.append(QString("and %1 more, under Show Details").arg(items.size() - max_shown));
    Box box(parent, question, (details + "\n\n" + lines.join('\n')).trimmed(), QMessageBox::Cancel);
    if (items.size() > max_shown) box.setDetailedText(items.join('\n'));
    const QAbstractButton* yes = box.addButton(answer, QMessageBox::AcceptRole);
    box.setDefaultButton(QMessageBox::Cancel);
    box.show_and_wait();
    return box.clickedButton() == yes;
}

void show_error_box(QWidget* parent, const QString& what, const QString& why) {
    ask(parent, what, why, {});
}

}  // namespace orrery::ui

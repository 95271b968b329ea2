#include "ui/setup/editors/completion.hpp"

#include <QAbstractItemView>
#include <QCompleter>
#include <QKeyEvent>

#include <QRegularExpression>
#include <QStringListModel>

namespace orrery::ui {
namespace {

class NameCompleter : public QCompleter {
public:
    using QCompleter::QCompleter;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override {
        const int key =
            event->type() == QEvent::KeyPress && watched == popup() ? static_cast<QKeyEvent*>(event)->key() : 0;
        if (key != Qt::Key_Tab && key != Qt::Key_Return && key != Qt::Key_Enter)
            return QCompleter::eventFilter(watched, event);
        const QModelIndexList selected = popup()->selectionModel()->selectedIndexes();
        popup()->hide();
        if (key == Qt::Key_Tab || !selected.isEmpty())
            Q_EMIT activated(selected.value(0, completionModel()->index(0, 0)).data().toString());
        return true;
    }
};

QString word_before_cursor(const TextBox& line) {
    static const QRegularExpression word(R"(\b[A-Za-z_]\w*$)");
    return word.match(line.text().left(line.textCursor().position()).right(100)).captured();
}

}  // namespace

void complete_names(TextBox& line, const std::function<QStringList()>& names) {
    auto* model = new QStringListModel(&line);
    auto* completer = new NameCompleter(model, &line);
    completer->setWidget(&line);
    QObject::connect(&line, &TextBox::edited, completer, [&line, model, completer, names] {
        const QString word = word_before_cursor(line);
        QStringList known = names();
        known.removeDuplicates();
        known.sort();
        model->setStringList(known);
        completer->setCompletionPrefix(word);
        if (word.isEmpty() || known.contains(word) || completer->completionCount() == 0 || !line.isVisible()) {
            completer->popup()->hide();
            return;
        }
        completer->complete();
        completer->popup()->clearSelection();
    });
    QObject::connect(completer, qOverload<const QString&>(&QCompleter::activated), &line,
                     [&line](const QString& name) { line.insertPlainText(name.mid(word_before_cursor(line).size())); });
}

}  // namespace orrery::ui

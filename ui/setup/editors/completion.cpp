#include "ui/setup/editors/completion.hpp"

#include <QAbstractItemView>
#include <QCompleter>
#include <QKeyEvent>
#include <QLineEdit>
#include <QRegularExpression>
#include <QStringListModel>

namespace orrery::ui {
namespace {

class NameCompleter : public QCompleter {
public:
    using QCompleter::QCompleter;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override {
        if (event->type() != QEvent::KeyPress || static_cast<QKeyEvent*>(event)->key() != Qt::Key_Tab ||
            watched != popup())
            return QCompleter::eventFilter(watched, event);
        popup()->hide();
        Q_EMIT activated(popup()->currentIndex().data().toString());
        return true;
    }
};

QString word_before_cursor(const QLineEdit& line) {
    static const QRegularExpression word(R"(\b[A-Za-z_]\w*$)");
    return word.match(line.text().left(line.cursorPosition()).right(100)).captured();
}

}  // namespace

void complete_names(QLineEdit& line, const std::function<QStringList()>& names) {
    auto* model = new QStringListModel(&line);
    auto* completer = new NameCompleter(model, &line);
    completer->setWidget(&line);
    QObject::connect(&line, &QLineEdit::textEdited, completer, [&line, model, completer, names] {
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
        completer->popup()->setCurrentIndex(completer->completionModel()->index(0, 0));
    });
    QObject::connect(completer, qOverload<const QString&>(&QCompleter::activated), &line,
                     [&line](const QString& name) { line.insert(name.mid(word_before_cursor(line).size())); });
}

}  // namespace orrery::ui

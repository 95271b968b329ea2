#include "tests/gui/driver/driver.hpp"

#include <QAbstractButton>
#include <QContextMenuEvent>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenuBar>
#include <QMessageBox>
#include <QProgressDialog>
#include <QTabBar>
#include <QTest>
#include <QTextDocumentFragment>

#include <QComboBox>
#include <QInputDialog>
#include "compute/base/stopwatch.hpp"

namespace orrery::test {
namespace {

QString without_mnemonic(QString text) {
    return text.remove('&');
}

QAbstractButton& button_named(QWidget& within, const QString& name) {
    for (auto* button : within.findChildren<QAbstractButton*>()) {
        if (button->isVisible() && (without_mnemonic(button->text()) == name || button->accessibleName() == name))
            return *button;
    }
    throw std::runtime_error("no button is named " + name.toStdString());
}

}  // namespace

Driver::Driver() {
    QObject::connect(&poll_, &QTimer::timeout, [this] { serve_dialog(); });
    poll_.start(20);
}

void Driver::start_window() {
    window.reset();
    window = std::make_unique<ui::MainWindow>();
    window->setGeometry(0, 0, 1366, 740);
    window->show();
    window->activateWindow();
    wait_until([this] { return window->isActiveWindow(); }, "the window");
}

QWidget& Driver::front() const {
    return QApplication::activeModalWidget() != nullptr ? *QApplication::activeModalWidget() : *window;
}

void Driver::type_into(const QString& name, const QString& typed) {
    auto& line = named<QWidget>(name);
    front().activateWindow();
    wait_until([this] { return front().isActiveWindow(); }, "the focus");
    line.setFocus();
    QMetaObject::invokeMethod(&line, "selectAll");
    QTest::keyClicks(&line, typed);
}

void Driver::pick(const QString& name, const QString& entry) {
    auto& box = named<QComboBox>(name);
    const int index = box.findText(entry, Qt::MatchStartsWith);
    if (index < 0) throw std::runtime_error(name.toStdString() + " has no " + entry.toStdString());
    box.setCurrentIndex(index);
    Q_EMIT box.activated(index);
    settle();
}

void Driver::choose_data(ui::Canvas& view, const QString& data, const QString& type, const QString& button) {
    choose_in(view, {"Data"});
    type_into("data search", data);
    pick("layer type", type);
    click(button);
    settle();
}

void Driver::will_type(const QString& text) {
    on_next_dialog([text](QDialog& dialog) {
        dialog.findChild<QLineEdit*>()->setText(text);
        dialog.accept();
    });
}

void Driver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
    QWidget* target = QApplication::activePopupWidget();
    if (target == nullptr) {
        front().activateWindow();  // There is no window manager to do that.
        wait_until([this] { return front().isActiveWindow(); }, "the focus");
        target = QApplication::focusWidget() != nullptr ? QApplication::focusWidget() : &front();
    }
    QTest::keyClick(target, key, modifiers);
}

void Driver::click(const QString& name, QWidget* within) {
    QApplication::processEvents();
    QAbstractButton& button = button_named(within != nullptr ? *within : front(), name);
    if (!button.isEnabled()) throw std::runtime_error(name.toStdString() + " is disabled");
    button.click();
    QApplication::processEvents();
}

void Driver::trigger(QWidget& menu, const QStringList& path) {
    for (QAction* action : menu.actions()) {
        if (!without_mnemonic(action->text()).startsWith(path[0]) || !action->isEnabled()) continue;
        if (path.size() > 1) trigger(*action->menu(), path.mid(1));
        if (path.size() == 1) action->trigger();
        return;
    }
    throw std::runtime_error("no menu has " + path[0].toStdString());
}

void Driver::choose(const QStringList& path) {
    trigger(*window->menuBar(), path);
}

void Driver::choose_in(ui::Canvas& view, const QStringList& path, std::optional<QPointF> point) {
    const QPoint place = point ? view.figure()->place(*point).toPoint() : view.rect().center();
    QContextMenuEvent event(QContextMenuEvent::Mouse, place, view.mapToGlobal(place));
    QApplication::sendEvent(&view, &event);
    QWidget* menu = QApplication::activePopupWidget();
    menu->close();
    trigger(*menu, path);
    settle();
}

QList<ui::Canvas*> Driver::canvases() const {
    auto all = window->findChildren<ui::Canvas*>();
    all.removeIf([](const ui::Canvas* canvas) { return !canvas->isVisible(); });
    return all;
}

ui::Canvas& Driver::view(const QString& title) const {
    for (ui::Canvas* canvas : canvases()) {
        if (canvas->accessibleName() == title) return *canvas;
    }
    throw std::runtime_error("no view is titled " + title.toStdString());
}

void Driver::turn_to(const QString& page) {
    auto& tabs = named<QTabBar>("pages");
    for (int tab = 0; tab < tabs.count(); ++tab) {
        if (tabs.tabText(tab) == page) tabs.setCurrentIndex(tab);
    }
    settle();
}

void Driver::drag(QWidget& widget, QPointF from, QPointF to, Qt::KeyboardModifiers modifiers) {
    const auto send = [&](QEvent::Type type, QPointF place, Qt::MouseButton button, Qt::MouseButtons held) {
        QMouseEvent event(type, place, widget.mapToGlobal(place), button, held, modifiers);
        QApplication::sendEvent(&widget, &event);
    };
    send(QEvent::MouseMove, from, Qt::NoButton, {});
    send(QEvent::MouseButtonPress, from, Qt::LeftButton, Qt::LeftButton);
    send(QEvent::MouseMove, to, Qt::NoButton, Qt::LeftButton);
    send(QEvent::MouseButtonRelease, to, Qt::LeftButton, {});
}

void Driver::turn_wheel(QWidget& widget, QPointF place, int notches) {
    QWheelEvent event(place, widget.mapToGlobal(place), {}, {0, 120 * notches}, {}, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(&widget, &event);
}

void Driver::select_runs(const QList<int>& rows) {
    auto& list = named<QListWidget>("runs");
    for (const int row : rows)
        QTest::mouseClick(list.viewport(), Qt::LeftButton, row == rows[0] ? Qt::NoModifier : Qt::ControlModifier,
                          list.visualItemRect(list.item(row)).center());
    settle();
}

void Driver::wait_until(const std::function<bool()>& condition, const std::string& what) {
    QTimer wake;
    wake.start(10);
    for (const Stopwatch clock; !condition();) {
        if (clock.seconds() > 240) throw std::runtime_error("waited in vain for " + what);
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }
}

void Driver::choose_at(const QString& key, const QString& entry) {
    auto& editor = named<QWidget>(key);
    Q_EMIT editor.customContextMenuRequested({});
    QMenu& menu = *editor.parentWidget()->findChild<QMenu*>();
    menu.close();
    trigger(menu, {entry});
    settle();
}

void Driver::settle() {
    QApplication::processEvents();
    wait_until([this] { return window->is_settled(); }, "the window to settle");
}

void Driver::wait_for_status(const QString& start) {
    wait_until([&] { return window->findChild<QLabel*>("status")->text().startsWith(start); },
               "the status " + start.toStdString());
}

void Driver::run() {
    press(Qt::Key_F5);
    wait_until([this] { return window->workspace().queue.is_idle(); }, "the run");
    if (const QString status = named<QLabel>("status").text(); !status.startsWith("Complete"))
        throw std::runtime_error(status.toStdString());
    settle();
}

void Driver::will_answer(const QString& button) {
    on_next_dialog([this, button](QDialog& dialog) {
        const auto& box = dynamic_cast<QMessageBox&>(dialog);
        last_message =
            QTextDocumentFragment::fromHtml(box.text() + " " + box.informativeText()).toPlainText().toStdString();
        button_named(dialog, button).click();
    });
}

void Driver::will_choose_file(const std::filesystem::path& file) {
    on_next_dialog([file](QDialog& dialog) {
        dialog.findChild<QListView*>("listView")->clearSelection();  // A selection would take precedence.
        dynamic_cast<QFileDialog&>(dialog).findChild<QLineEdit*>("fileNameEdit")->setText(file.c_str());
        dialog.accept();
    });
}

void Driver::serve_dialog() {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    if (qobject_cast<QMessageBox*>(dialog) == nullptr && qobject_cast<QFileDialog*>(dialog) == nullptr &&
        qobject_cast<QInputDialog*>(dialog) == nullptr)
        return;
    if (handlers_.empty())
        qFatal("a dialog that was not expected: %s",
               qPrintable(dialog->property("text").toString() + dialog->property("informativeText").toString()));
    const auto handle = std::move(handlers_.front());
    handlers_.pop_front();
    handle(*dialog);
}

}  // namespace orrery::test

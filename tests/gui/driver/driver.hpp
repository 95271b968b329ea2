#pragma once

#include <QApplication>
#include <QTimer>
#include <deque>

#include "ui/main_window.hpp"
#include "ui/setup/editors/text_box.hpp"
#include "ui/views/canvas/canvas.hpp"

class QDialog;
class QMenu;

namespace orrery::test {

/// Operates the real window as a user does: for the tests, the benchmark and the manual's pictures.
/// It throws if a widget is not found or a wait times out.
class Driver {
public:
    Driver();

    /// Replaces the previous window, with a size that fits a screen of 1366 × 768.
    void start_window();

    template <class Widget>
    Widget& named(const QString& name) {
        QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        auto* found = front().findChild<Widget*>(name);
        if (found == nullptr) throw std::runtime_error("no widget is named " + name.toStdString());
        return *found;
    }

    /// The dialog in front, or else the window.
    [[nodiscard]] QWidget& front() const;

    void type_into(const QString& name, const QString& typed);
    /// In a combo box, by prefix.
    void pick(const QString& name, const QString& entry);
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});

    /// By its text or its accessible name.
    void click(const QString& name, QWidget* within = nullptr);

    /// As in {"View", "Theme", "Dark"}. Entries are matched by prefix.
    void choose(const QStringList& path);
    void choose_in(ui::Canvas& view, const QStringList& path, std::optional<QPointF> point = {});

    void choose_data(ui::Canvas& view, const QString& data, const QString& type, const QString& button = "Show");

    /// In the context menu of a key's field.
    void choose_at(const QString& key, const QString& entry);

    /// The visible ones, by their titles.
    [[nodiscard]] QList<ui::Canvas*> canvases() const;
    [[nodiscard]] ui::Canvas& view(const QString& title) const;
    void turn_to(const QString& page);
    static void drag(QWidget& widget, QPointF from, QPointF to, Qt::KeyboardModifiers modifiers = {});
    static void turn_wheel(QWidget& widget, QPointF place, int notches);

    /// Rows of the list of runs.
    void select_runs(const QList<int>& rows);

    void wait_until(const std::function<bool()>& condition, const std::string& what = "a condition");
    void settle();
    void wait_for_status(const QString& start);

    /// Presses F5, and waits until the run is complete and drawn.
    void run();

    /// These deal with the next message box or file dialog, whenever it opens.
    void will_answer(const QString& button);
    void will_type(const QString& text);
    void will_choose_file(const std::filesystem::path& file);
    void on_next_dialog(const std::function<void(QDialog&)>& handle) { handlers_.push_back(handle); }

    std::unique_ptr<ui::MainWindow> window;
    std::string last_message;

private:
    static void trigger(QWidget& menu, const QStringList& path);
    void serve_dialog();

    std::deque<std::function<void(QDialog&)>> handlers_;
    QTimer poll_;
};

}  // namespace orrery::test

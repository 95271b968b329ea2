#pragma once

#include <QFrame>

#include "ui/views/view_set.hpp"

class QLabel;
class QSlider;
class QToolButton;

namespace orrery::ui {

class Canvas;
class TablePanel;

/// One view with its title, its menu and its sliders.
class ViewFrame : public QFrame {
    Q_OBJECT

public:
    ViewFrame(ViewSet& views, ViewState& view_state, QWidget* parent);

    void show_view(std::size_t index, bool is_maximised);
    [[nodiscard]] std::size_t index() const { return index_; }
    [[nodiscard]] Canvas& canvas() const { return *canvas_; }

Q_SIGNALS:
    void maximise_toggled();
    void export_asked();
    void copy_asked();

protected:
    void contextMenuEvent(QContextMenuEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    QLayout* make_header();
    QLayout* make_sliders();
    void show_sliders(const View& view);
    void open_menu(QPoint on_screen, std::optional<QPointF> point);
    void open_settings();

    ViewSet& views_;
    ViewState& view_state_;
    std::size_t index_ = 0;
    QLabel *title_, *caption_;
    QToolButton *menu_ = nullptr, *maximise_ = nullptr, *close_ = nullptr;
    Canvas* canvas_;
    TablePanel* table_ = nullptr;
    QObject listener_;  ///< Destroyed before the children, whose destruction moves the focus.

    /// An isosurface's level, then the three planes of slices.
    std::array<QSlider*, 4> sliders_{};
    std::array<QLabel*, 4> slider_names_{};
};

}  // namespace orrery::ui

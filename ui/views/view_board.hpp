#pragma once

#include <QWidget>

#include "ui/views/tiling.hpp"
#include "ui/views/view_set.hpp"

namespace orrery::ui {

class ViewFrame;

/// The views of one page, each in its cell. Dragging the gap between two moves their edge.
class ViewBoard : public QWidget {
    Q_OBJECT

public:
    ViewBoard(ViewSet& views, ViewState& view_state);

    void show_page(const std::string& page);

    /// The view that last had the focus, or else the first on the page.
    [[nodiscard]] std::optional<std::size_t> current_view() const;

Q_SIGNALS:
    void export_asked(std::size_t view);
    void copy_asked(std::size_t view);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    void add_frame();
    void place_frames();
    void align();

    ViewSet& views_;
    ViewState& view_state_;
    std::string page_;
    std::vector<Tile> tiles_;
    QRectF whole_;
    std::vector<ViewFrame*> frames_;
    std::optional<std::size_t> maximised_;
    std::size_t current_ = 0;  ///< An index into `frames_`.

    QObject listener_;  ///< Destroyed before the children, whose destruction moves the focus.

    /// The edge under the mouse.
    Qt::Orientation edge_direction_ = Qt::Horizontal;
    double edge_ = 0;
};

}  // namespace orrery::ui

#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/background_worker.hpp"
#include "ui/drawing/figure_painter.hpp"
#include "ui/drawing/plot_builder.hpp"
#include "ui/views/canvas/navigation.hpp"
#include "ui/views/canvas/overlay.hpp"

namespace orrery::ui {

/// Shows a chart, a map or a 3-D scene. It keeps the last drawing until the next is ready.
class Canvas : public QWidget {
    Q_OBJECT

public:
    explicit Canvas(const ViewState& view_state);

    void set_view(const View& view);

    void set_alignment(const PageAlignment& alignment);
    [[nodiscard]] FigureStyle figure_style() const;

    /// The line cuts to mark on this view.
    void set_cuts(QList<QLineF> cuts);

    /// Null until the first drawing is ready.
    [[nodiscard]] const std::shared_ptr<const Drawing>& drawing() const { return drawing_; }

    /// The layout on the screen; empty while a message is shown.
    [[nodiscard]] const std::optional<FigureLayout>& figure() const { return figure_; }
    [[nodiscard]] bool is_up_to_date() const { return !background_.is_busy() && !is_stale_; }

Q_SIGNALS:
    void redrawn();
    void reframed(const View& view);

    /// In the map's coordinates.
    void cut_drawn(const QLineF& line);
    void clicked_along(const std::string& axis, double value);

    /// Emitted once for each axis of a map.
    void clicked_in_map(const std::string& axis, double value);
    void point_picked(const std::string& selector, std::size_t index);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    struct Drag {
        enum class Kind : std::uint8_t { move, box, cut } kind;
        QPointF start;
        Navigation navigation;
    };

    [[nodiscard]] Navigation navigation() const { return {view_, *drawing_, *figure_}; }
    void redraw(bool takes_turns = false);
    void follow(bool grew);
    void click(QPointF place);
    void take(std::shared_ptr<const Drawing> drawing, const PlotRequest& request, double seconds);
    void paint_overlay(QPainter& painter) const;

    const ViewState& view_state_;
    View view_;
    PageAlignment alignment_;
    QList<QLineF> cuts_;

    BackgroundWorker background_;
    std::shared_ptr<PlotBuilder> builder_ = std::make_shared<PlotBuilder>();
    QTimer pause_;
    bool is_stale_ = true;

    FigurePainter painter_;
    std::shared_ptr<const Drawing> drawing_;
    std::optional<FigureLayout> figure_;
    QImage picture_;

    std::optional<QPointF> cursor_;
    std::optional<Drag> drag_;
};

}  // namespace orrery::ui

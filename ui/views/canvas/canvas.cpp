#include "ui/views/canvas/canvas.hpp"

#include <QEvent>
#include <QPainter>
#include <mutex>

#include <utility>
#include "compute/base/stopwatch.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QString message_for(const Drawing& drawing) {
    if (drawing.is_waiting) return "This view fills in as the project runs.";
    const bool blames_view = drawing.problem->hint().find("layer") != std::string::npos ||
                             drawing.problem->cause().find("no dataset") != std::string::npos;
    return cause_and_hint(*drawing.problem) +
           (blames_view ? "\n\nIf the setup has changed, View > Reset views gives views that suit it." : "");
}

}  // namespace

Canvas::Canvas(const ViewState& view_state) : view_state_(view_state) {
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    pause_.setSingleShot(true);
    connect(&pause_, &QTimer::timeout, this, [this] {
        if (is_stale_) redraw(true);
    });
    connect(&view_state, &ViewState::changed, this, &Canvas::follow);
}

void Canvas::set_view(const View& view) {
    if (view == view_) return;
    view_ = view;
    setAccessibleName(qt(view.title));
    redraw();
}

void Canvas::set_alignment(const PageAlignment& alignment) {
    if (std::exchange(alignment_, alignment) != alignment) redraw();
}

void Canvas::set_cuts(QList<QLineF> cuts) {
    cuts_ = std::move(cuts);
    update();
}

FigureStyle Canvas::figure_style() const {
    return {palette().base().color(), palette().text().color(), font()};
}

void Canvas::follow(bool grew) {
    is_stale_ = true;
    if (!grew || (!background_.is_busy() && !pause_.isActive())) redraw(grew);
}

void Canvas::redraw(bool takes_turns) {
    is_stale_ = !isVisible();
    if (is_stale_) return;
    PlotRequest request = view_state_.request_for(view_);
    if (!request.result) {
        background_.cancel();
        take(nullptr, request, 0);
        return;
    }
    request.size = size();
    request.pixel_ratio = devicePixelRatioF();
    request.figure_style = figure_style();
    request.alignment = alignment_;
    background_.run([this, builder = builder_, request, takes_turns] {
        // Views that follow a run take turns; together they would compete with the solver for cores.
        static std::mutex one_at_a_time;
        const auto turn = takes_turns ? std::unique_lock(one_at_a_time) : std::unique_lock<std::mutex>();
        const Stopwatch clock;
        const auto drawing = builder->build_drawing(request);
        return [=, this, seconds = clock.seconds()] { take(drawing, request, seconds); };
    });
}

void Canvas::take(std::shared_ptr<const Drawing> drawing, const PlotRequest& request, double seconds) {
    const Stopwatch clock;
    drawing_ = std::move(drawing);
    figure_.reset();
    if (drawing_ && !drawing_->problem) {
        figure_.emplace(*drawing_, request.figure_style, QRectF({}, request.size));
        picture_ = QImage((request.size * request.pixel_ratio).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
        picture_.setDevicePixelRatio(request.pixel_ratio);
        picture_.setDotsPerMeterX(qRound(logicalDpiX() / 0.0254));
        picture_.setDotsPerMeterY(qRound(logicalDpiY() / 0.0254));
        picture_.fill(request.figure_style.background);
        QPainter painter(&picture_);
        painter_.paint(painter, *drawing_, request.figure_style, *figure_);
    }
    // During a run, a view pauses for several times as long as it worked, to leave the cores to the solver.
    constexpr double pause_per_work = 10;
    const bool is_growing = view_state_.first().is_growing || view_state_.second().is_growing;
    if (is_growing || is_stale_)
        pause_.start(std::min(qRound(1000 * pause_per_work * (seconds + clock.seconds())), 3000));
    update();
    Q_EMIT redrawn();
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    if (figure_) {
        painter.drawImage(QPoint(), picture_);
        paint_overlay(painter);
    } else if (drawing_) {
        painter.setPen(palette().placeholderText().color());
        painter.drawText(rect().adjusted(16, 4, -16, -4), Qt::AlignCenter | Qt::TextWordWrap, message_for(*drawing_));
    }
}

void Canvas::paint_overlay(QPainter& painter) const {
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setClipRect(figure_->area);
    if (drawing_->time_cursor) paint_time_cursor(painter, *drawing_->time_cursor, figure_style(), *figure_);
    for (const QLineF& cut : cuts_) paint_guide(painter, {{figure_->place(cut.p1()), figure_->place(cut.p2())}});
    paint_picked(painter, view_state_.picked(), *drawing_, *figure_);
    if (!cursor_) return;
    if (drag_ && drag_->kind == Drag::Kind::box) paint_guide(painter, QRectF(drag_->start, *cursor_));
    if (drag_ && drag_->kind == Drag::Kind::cut) paint_guide(painter, {{drag_->start, *cursor_}});
    painter.setClipping(false);
    if (const auto read = drag_ ? std::nullopt : read_out(*drawing_, *figure_, *cursor_))
        paint_read_out(painter, *read, figure_style(), rect());
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
    redraw();
}

void Canvas::showEvent(QShowEvent* /*event*/) {
    if (is_stale_) redraw();
}

void Canvas::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) redraw();
}

}  // namespace orrery::ui

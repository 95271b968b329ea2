#include "ui/views/canvas/canvas.hpp"

#include <QEvent>
#include <QPainter>
#include <mutex>

#include "compute/base/stopwatch.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

QString message_for(const Drawing& drawing) {
    if (drawing.is_waiting) return "This is filled as the project runs.";
    const bool blames_view = drawing.problem->hint().find("layer") != std::string::npos ||
                             drawing.problem->cause().find("no dataset") != std::string::npos;
    return cause_and_mend(*drawing.problem) +
           (blames_view ? "\n\nIf the setup has changed, View > Reset views gives views that suit it." : "");
}

}  // namespace

Canvas::Canvas(const Showing& showing) : showing_(showing) {
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    rest_.setSingleShot(true);
    connect(&rest_, &QTimer::timeout, this, [this] {
        if (is_stale_) draft(true);
    });
    connect(&showing, &Showing::changed, this, &Canvas::follow);
}

void Canvas::set_view(const View& view) {
    if (view == view_) return;
    view_ = view;
    setAccessibleName(qt(view.title));
    draft();
}

void Canvas::set_cuts(QList<QLineF> cuts) {
    cuts_ = std::move(cuts);
    update();
}

Look Canvas::look() const {
    return {palette().base().color(), palette().text().color(), font()};
}

void Canvas::follow(bool grew) {
    is_stale_ = true;
    if (!grew || (!background_.is_busy() && !rest_.isActive())) draft(grew);
}

void Canvas::draft(bool takes_turns) {
    is_stale_ = !isVisible();
    if (is_stale_) return;
    DraftRequest request = showing_.request_for(view_);
    if (!request.result) {
        background_.cancel();
        take(nullptr, request, 0);
        return;
    }
    request.size = size();
    request.pixel_ratio = devicePixelRatioF();
    request.look = look();
    background_.run([this, drafter = drafter_, request, takes_turns] {
        // Views that all follow a run at once would push the solver off its core.
        static std::mutex one_at_a_time;
        const auto turn = takes_turns ? std::unique_lock(one_at_a_time) : std::unique_lock<std::mutex>();
        const Stopwatch clock;
        const auto drawing = drafter->draft(request);
        return [=, this, seconds = clock.seconds()] { take(drawing, request, seconds); };
    });
}

void Canvas::take(std::shared_ptr<const Drawing> drawing, const DraftRequest& request, double seconds) {
    const Stopwatch clock;
    drawing_ = std::move(drawing);
    figure_.reset();
    if (drawing_ && !drawing_->problem) {
        figure_.emplace(*drawing_, request.look, QRectF({}, request.size));
        picture_ = QImage((request.size * request.pixel_ratio).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
        picture_.setDevicePixelRatio(request.pixel_ratio);
        picture_.setDotsPerMeterX(qRound(logicalDpiX() / 0.0254));
        picture_.setDotsPerMeterY(qRound(logicalDpiY() / 0.0254));
        picture_.fill(request.look.paper);
        QPainter painter(&picture_);
        painter_.paint(painter, *drawing_, request.look, *figure_);
    }
    // While a run computes, a view rests for several times as long as it worked, and leaves the cores to the solver.
    constexpr double rest_per_work = 10;
    const bool is_growing = showing_.first().is_growing || showing_.second().is_growing;
    if (is_growing || is_stale_)
        rest_.start(std::min(qRound(1000 * rest_per_work * (seconds + clock.seconds())), 3000));
    update();
    Q_EMIT drafted();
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
    if (drawing_->time_cursor) paint_time_cursor(painter, *drawing_->time_cursor, look(), *figure_);
    for (const QLineF& cut : cuts_) paint_guide(painter, {{figure_->place(cut.p1()), figure_->place(cut.p2())}});
    paint_picked(painter, showing_.picked(), *drawing_, *figure_);
    if (!cursor_) return;
    if (drag_ && drag_->kind == Drag::Kind::box) paint_guide(painter, QRectF(drag_->start, *cursor_));
    if (drag_ && drag_->kind == Drag::Kind::cut) paint_guide(painter, {{drag_->start, *cursor_}});
    painter.setClipping(false);
    if (const auto read = drag_ ? std::nullopt : read_out(*drawing_, *figure_, *cursor_))
        paint_read_out(painter, *read, look(), rect());
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
    draft();
}

void Canvas::showEvent(QShowEvent* /*event*/) {
    if (is_stale_) draft();
}

void Canvas::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange) draft();
}

}  // namespace orrery::ui

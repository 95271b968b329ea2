#include "ui/views/view_board.hpp"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>

#include "ui/drawing/alignment.hpp"
#include "ui/views/canvas/canvas.hpp"
#include "ui/views/view_frame.hpp"

namespace orrery::ui {

ViewBoard::ViewBoard(ViewSet& views, ViewState& view_state) : views_(views), view_state_(view_state) {
    setMouseTracking(true);
    setMinimumSize(240, 160);
    connect(qApp, &QApplication::focusChanged, &listener_, [this](QWidget*, QWidget* now) {
        for (std::size_t k = 0; k < frames_.size(); ++k) current_ = frames_[k]->isAncestorOf(now) ? k : current_;
    });
}

std::optional<std::size_t> ViewBoard::current_view() const {
    if (isHidden()) return std::nullopt;
    if (maximised_ || tiles_.empty()) return maximised_;
    return tiles_[current_ < tiles_.size() ? current_ : 0].view;
}

void ViewBoard::add_frame() {
    auto* frame = frames_.emplace_back(new ViewFrame(views_, view_state_, this));
    connect(&frame->canvas(), &Canvas::redrawn, this, &ViewBoard::align);
    connect(frame, &ViewFrame::export_asked, this, [this, frame] { Q_EMIT export_asked(frame->index()); });
    connect(frame, &ViewFrame::copy_asked, this, [this, frame] { Q_EMIT copy_asked(frame->index()); });
    connect(frame, &ViewFrame::maximise_toggled, this, [this, frame] {
        maximised_ = maximised_ ? std::nullopt : std::optional(frame->index());
        show_page(page_);
    });
}

void ViewBoard::align() {
    std::vector<Panel> panels;
    for (const ViewFrame* frame : frames_) {
        const Canvas& canvas = frame->canvas();
        panels.push_back({canvas.isVisible() ? canvas.drawing().get() : nullptr,
                          QRectF(canvas.mapTo(this, QPoint()), canvas.size())});
    }
    if (panels.empty()) return;
    for (std::size_t k = 0; const PageAlignment& alignment : alignment_of(panels, frames_[0]->canvas().figure_style()))
        frames_[k++]->canvas().set_alignment(alignment);
}

void ViewBoard::show_page(const std::string& page) {
    const bool is_another = page != page_;
    page_ = page;
    const std::size_t before = std::exchange(tiles_, tiles_of(views_.all(), page)).size();
    if (is_another || before != tiles_.size()) maximised_.reset();
    while (frames_.size() > (is_another ? 0 : tiles_.size())) {
        frames_.back()->hide();
        frames_.back()->deleteLater();  // The caller may be one of its buttons.
        frames_.pop_back();
    }
    while (frames_.size() < tiles_.size()) add_frame();
    if (before != tiles_.size()) update();
    place_frames();
    for (std::size_t k = 0; k < tiles_.size(); ++k) {
        frames_[k]->show_view(tiles_[k].view, maximised_.has_value());
        frames_[k]->setVisible(!maximised_ || maximised_ == tiles_[k].view);
    }
}

void ViewBoard::place_frames() {
    whole_ = {};
    for (const Tile& tile : tiles_) whole_ |= tile.cell;
    const QTransform onto =
        QTransform::fromScale(width() / whole_.width(), height() / whole_.height()).translate(-whole_.x(), -whole_.y());
    for (std::size_t k = 0; k < tiles_.size(); ++k) {
        const QRectF place = onto.mapRect(maximised_ == tiles_[k].view ? whole_ : tiles_[k].cell);
        frames_[k]->setGeometry(QRect(place.topLeft().toPoint(), place.bottomRight().toPoint()).adjusted(2, 2, -3, -3));
    }
}

void ViewBoard::paintEvent(QPaintEvent* /*event*/) {
    if (!tiles_.empty()) return;
    QPainter painter(this);
    painter.setPen(palette().placeholderText().color());
    painter.drawText(rect(), Qt::AlignCenter, "The views appear once the project has been checked.");
}

void ViewBoard::resizeEvent(QResizeEvent* /*event*/) {
    place_frames();
}

void ViewBoard::mouseMoveEvent(QMouseEvent* event) {
    const double across = whole_.width() / width(), down = whole_.height() / height();
    const QPointF at = whole_.topLeft() + QPointF(event->position().x() * across, event->position().y() * down);
    if (event->buttons() == Qt::LeftButton && edge_ > 0) {
        std::vector<View> views = views_.all();
        edge_ = move_edge(views, page_, edge_direction_, edge_, edge_direction_ == Qt::Horizontal ? at.x() : at.y());
        views_.reframe(std::move(views));
        return;
    }
    edge_ = 0;
    for (const auto& [view, cell] : maximised_ ? std::vector<Tile>() : tiles_) {
        const bool at_left = cell.left() > whole_.left() && std::abs(cell.left() - at.x()) < 4 * across;
        const bool at_top = cell.top() > whole_.top() && std::abs(cell.top() - at.y()) < 4 * down;
        if (!at_left && !at_top) continue;
        edge_direction_ = at_left ? Qt::Horizontal : Qt::Vertical;
        edge_ = at_left ? cell.left() : cell.top();
    }
    const Qt::CursorShape over_edge = edge_direction_ == Qt::Horizontal ? Qt::SplitHCursor : Qt::SplitVCursor;
    setCursor(edge_ > 0 ? over_edge : Qt::ArrowCursor);
}

}  // namespace orrery::ui

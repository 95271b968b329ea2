#include "ui/views/view_grid.hpp"

#include <QGridLayout>

#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

Plot* plot_for(const View& view) {
    switch (view.layers[0].type) {
    case Layer::Type::line: return make_chart_plot(view);
    case Layer::Type::image: return make_image_plot(view);
    default: return make_isosurface_plot(view);
    }
}

QWidget* framed(const View& view, QWidget* plot) {
    auto* frame = new QFrame;
    frame->setFrameShape(QFrame::StyledPanel);
    frame->setBackgroundRole(QPalette::Base);
    frame->setAutoFillBackground(true);
    frame->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    frame->setMinimumSize(220, 170);
    QLabel* title = plain_label(qt(view.title));
    QFont bold = title->font();
    bold.setBold(true);
    title->setFont(bold);
    title->setContentsMargins(8, 5, 8, 0);
    if (plot == nullptr) {
        QLabel* reason = plain_label("3-D views need OpenGL 3.2, which this display lacks.");
        reason->setAlignment(Qt::AlignCenter);
        reason->setWordWrap(true);
        plot = reason;
    }
    plot->setAccessibleName(qt(view.title));
    auto* layout = new QVBoxLayout(frame);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(title);
    layout->addWidget(plot, 1);
    return frame;
}

}  // namespace

ViewGrid::ViewGrid() {
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setSpacing(4);
    next_drawing_.setSingleShot(true);
    connect(&next_drawing_, &QTimer::timeout, this, &ViewGrid::draw);
}

void ViewGrid::follow(const std::shared_ptr<LiveResult>& live) {
    live_ = live;
    if (auto views = live ? live->views() : std::vector<View>(); views != views_) {
        views_ = std::move(views);
        rebuild();
    }
    draw();
}

void ViewGrid::rebuild() {
    qDeleteAll(findChildren<QFrame*>(Qt::FindDirectChildrenOnly));
    plots_.clear();
    drawn_.assign(views_.size(), {{"", nullptr}});
    for (const View& view : views_) {
        const auto place = static_cast<int>(plots_.size());
        plots_.push_back(plot_for(view));
        static_cast<QGridLayout*>(layout())->addWidget(framed(view, plots_.back()), place / 2, place % 2);
    }
}

void ViewGrid::refresh() {
    // Drawing takes at most a quarter of the window's time, which may share a core with the solver.
    const double wait = std::max(0.0, 4 * drawing_seconds_ - since_drawing_.seconds());
    if (!next_drawing_.isActive()) next_drawing_.start(qRound(1000 * wait));
}

void ViewGrid::draw() {
    if (!live_) return;
    since_drawing_.restart();
    const Snapshot all = live_->snapshot();
    for (std::size_t k = 0; k < plots_.size(); ++k) {
        Snapshot own;
        for (const Layer& layer : views_[k].layers) {
            if (all.contains(layer.data)) own.insert(*all.find(layer.data));
        }
        if (plots_[k] == nullptr || own == drawn_[k]) continue;
        drawn_[k] = std::move(own);
        plots_[k]->draw(all);
    }
    // Charts lay themselves out and paint only once the event loop turns.
    QTimer::singleShot(1, this, [this] { drawing_seconds_ = std::min(since_drawing_.seconds(), 0.5); });
}

}  // namespace orrery::ui

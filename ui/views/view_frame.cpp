#include "ui/views/view_frame.hpp"

#include <QApplication>
#include <QContextMenuEvent>
#include <QPainter>
#include <QSlider>
#include <QVBoxLayout>

#include "app/analysis/formulas.hpp"
#include "ui/drawing/math_text.hpp"
#include "ui/icons.hpp"
#include "ui/views/canvas/canvas.hpp"
#include "ui/views/table_panel.hpp"
#include "ui/views/tiling.hpp"
#include "ui/views/view_dialog.hpp"
#include "ui/views/view_edits.hpp"
#include "ui/views/view_menu.hpp"

namespace orrery::ui {

ViewFrame::ViewFrame(ViewSet& views, ViewState& view_state, QWidget* parent)
    : QFrame(parent),
      views_(views),
      view_state_(view_state),
      title_(in_bold(plain_label())),
      caption_(secondary_label()),
      canvas_(new Canvas(view_state)) {
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);
    setCursor(Qt::ArrowCursor);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(1, 1, 1, 1);
    layout->setSpacing(0);
    layout->setSizeConstraint(QLayout::SetNoConstraint);
    layout->addLayout(make_header());
    layout->addWidget(canvas_, 1);
    layout->addLayout(make_sliders());

    connect(canvas_, &Canvas::redrawn, this,
            [this] { caption_->setText(canvas_->drawing() ? canvas_->drawing()->caption : ""); });
    connect(canvas_, &Canvas::reframed, this, [this](const View& view) { views_.reframe(index_, view); });
    connect(canvas_, &Canvas::clicked_along, &view_state, &ViewState::pick_along);
    connect(canvas_, &Canvas::clicked_in_map, &view_state, &ViewState::pick_in_map);
    connect(canvas_, &Canvas::point_picked, &view_state, &ViewState::select);
    connect(canvas_, &Canvas::cut_drawn, this, [this](const QLineF& line) {
        std::vector<View> all = views_.all();
        cut_map(all, index_, line);
        views_.replace(all);
    });
    connect(qApp, &QApplication::focusChanged, &listener_, [this](QWidget* old, QWidget* now) {
        if (isAncestorOf(old) != isAncestorOf(now)) update();
    });
}

QLayout* ViewFrame::make_header() {
    caption_->setObjectName("caption");
    caption_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    title_->setMinimumWidth(1);
    menu_ =
        icon_button(Icon::menu, "View menu", [this] { open_menu(menu_->mapToGlobal(menu_->rect().bottomLeft()), {}); });
    maximise_ = icon_button(Icon::maximise, "Maximise or restore", [this] { Q_EMIT maximise_toggled(); });
    close_ = icon_button(Icon::close, "Close view", [this] {
        std::vector<View> all = views_.all();
        close_view(all, index_);
        views_.replace(all);
    });
    auto* header = new QHBoxLayout;
    header->setContentsMargins(8, 1, 1, 0);
    header->addWidget(title_);
    header->addSpacing(8);
    header->addWidget(caption_, 1);
    for (QToolButton* button : {menu_, maximise_, close_}) header->addWidget(button);
    return header;
}

QLayout* ViewFrame::make_sliders() {
    auto* row = new QHBoxLayout;
    row->setContentsMargins(8, 0, 8, 0);
    row->setSpacing(5);
    for (std::size_t k = 0; k < sliders_.size(); ++k) {
        row->addWidget(slider_names_[k] = secondary_label(std::array{"Level", "x", "y", "z"}[k]));
        row->addWidget(sliders_[k] = new QSlider(Qt::Horizontal), 1);
        sliders_[k]->setRange(0, 100);
        sliders_[k]->setAccessibleName(k == 0 ? "Level" : "Slice along " + slider_names_[k]->text());
        connect(sliders_[k], &QSlider::valueChanged, this, [this, k](int percent) {
            const auto move = [&](View& view) {
                Layer& layer = view.layers[0];
                if (k > 0) layer.planes.resize(3, 0.5);
                (k == 0 ? layer.level : layer.planes[k - 1]) = percent / 100.0;
            };
            views_.change(index_, move, "view slider");
        });
    }
    return row;
}

void ViewFrame::show_sliders(const View& view) {
    const Layer layer = view.layers.empty() ? Layer() : view.layers[0];
    for (std::size_t k = 0; k < sliders_.size(); ++k) {
        const bool applies = layer.type == (k == 0 ? Layer::Type::isosurface : Layer::Type::slices);
        const double plane = k == 0 || layer.planes.empty() ? 0.5 : layer.planes[k - 1];
        const QSignalBlocker quiet(sliders_[k]);
        sliders_[k]->setValue(qRound(100 * (k == 0 ? layer.level : plane)));
        sliders_[k]->setVisible(applies);
        slider_names_[k]->setVisible(applies);
    }
}

void ViewFrame::show_view(std::size_t index, bool is_maximised) {
    index_ = index;
    const View& view = views_[index];
    const bool is_table = kind_of(view) == View::Kind::table;
    title_->setText(without_markup(qt(view.title)));
    maximise_->setIcon(icon(is_maximised ? Icon::restore : Icon::maximise));
    close_->setEnabled(views_.all().size() > 1);
    show_sliders(view);
    canvas_->setVisible(!is_table);
    if (is_table) {
        if (table_ == nullptr)
            static_cast<QVBoxLayout*>(layout())->insertWidget(1, table_ = new TablePanel(view_state_), 1);
        table_->set_view(view);
        caption_->clear();
        return;
    }
    if (table_ != nullptr) {
        table_->hide();
        std::exchange(table_, nullptr)->deleteLater();
    }
    canvas_->set_view(view);
    canvas_->set_cuts(cuts_through(views_.all(), index));
}

void ViewFrame::contextMenuEvent(QContextMenuEvent* event) {
    const QPointF place = canvas_->mapFrom(this, event->pos());
    const auto& figure = canvas_->figure();
    open_menu(event->globalPos(),
              figure && figure->area.contains(place) ? std::optional(figure->point_at(place)) : std::nullopt);
}

void ViewFrame::open_menu(QPoint on_screen, std::optional<QPointF> point) {
    const bool has_data = view_state_.first().result != nullptr;
    auto* menu = new ViewMenu(views_, index_, view_state_.first().result,
                              table_ == nullptr ? canvas_->drawing() : nullptr, point, this);
    menu->addSeparator();
    menu->addAction("&Copy picture", this, &ViewFrame::copy_asked)->setEnabled(has_data);
    menu->addAction("&Export…", this, &ViewFrame::export_asked)->setEnabled(has_data);
    menu->addAction("&Settings…", this, &ViewFrame::open_settings);
    menu->popup(on_screen);
}

void ViewFrame::open_settings() {
    QStringList names;
    if (const auto& result = view_state_.first().result) {
        for (const std::string& name : result->names()) names.append(qt(name));
        for (const auto& parameter : result->catalogue().parameters) names.append(qt(parameter.first));
    }
    for (const std::string& name : analysis::function_names()) names.append(qt(name));
    (new ViewDialog(views_, index_, names, table_ == nullptr ? canvas_->drawing().get() : nullptr, parentWidget()))
        ->open();
}

void ViewFrame::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setPen(palette().color(isAncestorOf(QApplication::focusWidget()) ? QPalette::Highlight : QPalette::Mid));
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
}

}  // namespace orrery::ui

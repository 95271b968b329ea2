#include "ui/views/view_menu.hpp"

#include "app/views/layer_datasets.hpp"
#include "app/views/view_keys.hpp"
#include "ui/setup/data_dialog.hpp"
#include "ui/strings.hpp"
#include "ui/views/canvas/overlay.hpp"
#include "ui/views/data_chooser.hpp"
#include "ui/views/tiling.hpp"
#include "ui/views/view_edits.hpp"

namespace orrery::ui {

ViewMenu::ViewMenu(ViewSet& views, std::size_t index, std::shared_ptr<const Result> result,
                   std::shared_ptr<const Drawing> drawing, std::optional<QPointF> point, QWidget* parent)
    : QMenu(parent),
      views_(views),
      index_(index),
      view_(views[index]),
      result_(std::move(result)),
      drawing_(std::move(drawing)) {
    setAttribute(Qt::WA_DeleteOnClose);
    if (drawing_ && drawing_->problem) drawing_.reset();
    if (result_) add_data();
    if (!view_.layers.empty()) add_style();
    addSeparator();
    if (result_ && drawing_ && !view_.layers.empty() && view_.layers[0].type == Layer::Type::image &&
        !drawing_->rasters.empty())
        add_probes(point.value_or(drawing_->rasters[0].extent.center()));
    addSeparator();
    for (const Qt::Orientation direction : {Qt::Horizontal, Qt::Vertical}) {
        add_rearrangement(direction == Qt::Horizontal ? "Split &right" : "Split do&wn",
                          [this, direction](auto& all) { split_view(all, index_, direction, view_); });
    }
}

QAction* ViewMenu::add_edit(QMenu& menu, const QString& text, const std::function<void(View&)>& edit,
                            std::optional<bool> ticked) {
    QAction* action = menu.addAction(text, this, [this, edit] {
        if (index_ < views_.all().size() && views_[index_].layers == view_.layers) views_.change(index_, edit);
    });
    action->setCheckable(ticked.has_value());
    action->setChecked(ticked.value_or(false));
    return action;
}

void ViewMenu::add_rearrangement(const QString& text, const std::function<void(std::vector<View>&)>& edit) {
    addAction(text, this, [this, edit] {
        std::vector<View> all = views_.all();
        if (index_ >= all.size() || all[index_].layers != view_.layers) return;
        edit(all);
        views_.replace(all);
    });
}

void ViewMenu::add_choices(const char* key, std::size_t chosen, const std::function<void(View&, std::size_t)>& choose) {
    const Key& declared = view_key().member("layer").member(key);
    QMenu& menu = *addMenu(qt(declared.label));
    for (std::size_t k = 0; k < declared.choices.size(); ++k)
        add_edit(menu, qt(declared.choices[k]), [choose, k](View& view) { choose(view, k); }, k == chosen);
}

void ViewMenu::add_data() {
    // The dialogs outlive this menu.
    addAction("&Data…", this, [this] {
        auto* chooser = new DataChooser(result_, kind_of(view_), parentWidget()->window());
        connect(chooser, &DataChooser::chosen, &views_,
                [&views = views_, index = index_](const View& chosen, bool adds) {
                    views.change(index, [&](View& view) {
                        view = adds ? with_layers_added(view, chosen.layers) : in_place_of(view, chosen);
                    });
                });
        chooser->open();
    });
    if (kind_of(view_) <= View::Kind::map) addAction("Add &measured data…", this, &ViewMenu::add_measurement);
    if (view_.layers.empty() || result_->find(view_.layers[0].data) == nullptr) return;
    QMenu& types = *addMenu("Show &as");
    for (const Layer::Type type : types_for(*result_, view_.layers[0].data))
        add_edit(
            types, qt(name_of(type)), [type](View& view) { view = as_type(view, type); }, type == view_.layers[0].type);
}

void ViewMenu::add_measurement() {
    const std::filesystem::path& project = views_.project_path();
    ask_for_data(parentWidget()->window(), view_key().member("layer").member("file"), project, project.parent_path(),
                 [&views = views_, index = index_](const std::string& source) {
                     const Layer measured{
                         .type = Layer::Type::points, .data = file_y, .label = "measured", .file = source};
                     views.change(index, [&](View& view) { view = with_layers_added(view, {measured}); });
                 });
}

void ViewMenu::add_style() {
    const Layer& first = view_.layers[0];
    const View::Kind kind = kind_of(view_);
    const Dataset* dataset = result_ ? result_->find(first.data) : nullptr;
    if (dataset == nullptr || is_complex(dataset->element)) {
        add_choices("part", static_cast<std::size_t>(first.part), [](View& view, std::size_t k) {
            set_scale(view, Scale::linear);
            view.layers[0].range.clear();
            for (Layer& layer : view.layers)
                layer.part = layer.data == view.layers[0].data ? static_cast<Layer::Part>(k) : layer.part;
        });
    }
    if (kind == View::Kind::table) return;
    add_choices("scale", static_cast<std::size_t>(first.scale),
                [](View& view, std::size_t k) { set_scale(view, static_cast<Scale>(k)); });
    if (kind == View::Kind::chart) {
        const bool is_linear = view_.x_scale == Scale::linear;
        const auto toggle = [is_linear](View& view) {
            view.x_scale = is_linear ? Scale::log : Scale::linear;
            view.x_range.clear();
        };
        add_edit(*this, "Logarithmic &x", toggle, !is_linear);
    } else {
        add_choices("colormap", static_cast<std::size_t>(first.colour_map),
                    [](View& view, std::size_t k) { view.layers[0].colour_map = static_cast<Layer::ColourMap>(k); });
    }
    add_edit(
        *this, "&Lock range", [this](View& view) { lock_range(view, *drawing_, !is_range_locked(view)); },
        is_range_locked(view_))
        ->setEnabled(drawing_ != nullptr);
    if (first.type == Layer::Type::image)
        add_edit(*this, "C&ontours", [](View& view) { set_contours(view, !has_contours(view)); }, has_contours(view_));
    addAction(kind == View::Kind::scene ? "Reset ca&mera" : "Reset zoo&m", this, [this] {
        view_.x_range = view_.y_range = view_.camera = {};
        if (index_ < views_.all().size()) views_.reframe(index_, view_);
    });
}

void ViewMenu::add_probes(QPointF point) {
    const LayerData& grid = *drawing_->rasters[0].data;
    const auto [column, row] = nearest_point(grid, point);
    const Series &across = grid.axes[0], &up = grid.axes[1];
    const double x = across.values[column], y = up.values[row];
    const Range all_x = range_of(across.values), all_y = range_of(up.values);
    const QString at_x = qt(across.symbol) + " = " + quantity_text(x, across.units, 3),
                  at_y = qt(up.symbol) + " = " + quantity_text(y, up.units, 3);
    add_rearrangement(as_button_text("Line cut at " + at_y),
                      [=, this](auto& views) { cut_map(views, index_, {all_x.low, y, all_x.high, y}); });
    add_rearrangement(as_button_text("Line cut at " + at_x),
                      [=, this](auto& views) { cut_map(views, index_, {x, all_y.low, x, all_y.high}); });
    if (auto line = pinned_point(*result_, view_.layers[0], grid, column, row)) {
        line->label = (grid.follows_timeline ? at_x + ", " + at_y : at_x).toStdString();
        add_rearrangement("&Pin this point", [this, line](auto& views) { add_pinned(views, index_, *line); });
    }
}

}  // namespace orrery::ui

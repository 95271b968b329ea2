#include "ui/views/view_set.hpp"

#include "app/views/project_views.hpp"
#include "app/views/view_keys.hpp"

namespace orrery::ui {
namespace {

auto framing(auto& view) {
    return std::tie(view.cell, view.x_range, view.y_range, view.camera);
}

bool show_the_same(const View& a, const View& b) {
    const auto quantity = [](const Layer& layer) { return std::tie(layer.data, layer.part, layer.scale); };
    return kind_of(a) == kind_of(b) && a.x_scale == b.x_scale &&
           std::ranges::equal(a.layers, b.layers, {}, quantity, quantity);
}

/// Rounds to enough digits to distinguish the range's ends clearly.
void round_range(std::vector<double>& range) {
    if (range.empty()) return;
    const double largest = std::max(std::abs(range[0]), std::abs(range[1]));
    const int digits = std::clamp(5 + static_cast<int>(std::log10(largest / (range[1] - range[0]))), 5, 17);
    for (double& end : range) end = QString::number(end, 'g', digits).toDouble();
}

}  // namespace

ViewSet::ViewSet(Document& document, const ViewState& view_state) : document_(document), view_state_(view_state) {
    connect(&document, &Document::changed, this, &ViewSet::read);
    connect(&document, &Document::moved, this, &ViewSet::read);
    connect(&view_state, &ViewState::changed, this, [this](bool grew) {
        if (!grew) read();
    });
    connect(&view_state, &ViewState::zoom_asked, this,
            [this](const std::string& link, const std::vector<double>& range) {
                const auto linked = std::ranges::find(views_, link, &View::link);
                if (linked == views_.end() || !(range[0] < range[1])) return;
                View view = *linked;
                view.x_range = range;
                reframe(static_cast<std::size_t>(linked - views_.begin()), view);
            });
    connect(&document, &Document::replaced, this, [this] {
        views_ = stored_ = {};
        Q_EMIT changed();
        read();
    });
}

void ViewSet::read() {
    const Result* result = view_state_.first().result.get();
    std::vector<View> stored;
    try {
        stored = views_of(document_.tree(), result, project_path().parent_path());
    } catch (const InputError&) {
        if (!stored_.empty()) return;  // The checker reports the error.
        stored = views_of({}, result, {});
    }
    if (stored == stored_) return;
    std::vector<View> views = stored;
    for (std::size_t k = 0; k < views.size() && views.size() == stored_.size(); ++k) {
        if (framing(stored[k]) == framing(stored_[k]) && show_the_same(stored[k], stored_[k]))
            framing(views[k]) = framing(views_[k]);
    }
    stored_ = std::move(stored);
    views_ = std::move(views);
    Q_EMIT changed();
}

void ViewSet::replace(const std::vector<View>& views, const std::string& source) {
    std::vector<View> rounded = views;
    for (View& view : rounded) {
        round_range(view.x_range);
        round_range(view.y_range);
    }
    document_.try_edit([&] { return with_views(document_.text(), rounded, view_state_.first().result.get()); }, source);
    if (views_ != stored_) reframe(stored_);
}

void ViewSet::change(std::size_t index, const std::function<void(View&)>& edit, const std::string& source) {
    if (index >= views_.size()) return;
    std::vector<View> views = views_;
    edit(views[index]);
    views[index].based_on = views_[index].based_on;
    views[index].extra = views_[index].extra;
    if (views != views_) replace(views, source);
}

void ViewSet::reframe(std::vector<View> views) {
    views_ = std::move(views);
    Q_EMIT changed();
}

void ViewSet::reframe(std::size_t index, const View& view) {
    using enum View::Kind;
    views_.at(index) = view;
    for (View& other : views_) {
        if (view.link.empty() || other.link != view.link || (kind_of(other) == scene) != (kind_of(view) == scene))
            continue;
        other.camera = view.camera;
        if (other.x_scale == Scale::linear || view.x_range.empty() || view.x_range[0] > 0) other.x_range = view.x_range;
        if (kind_of(other) == map && kind_of(view) == map) other.y_range = view.y_range;
    }
    Q_EMIT changed();
}

void ViewSet::store_framing() {
    if (views_ != stored_ && document_.parses()) replace(views_);
}

}  // namespace orrery::ui

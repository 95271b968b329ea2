#include "ui/views/timeline.hpp"

#include <QCheckBox>
#include <QHBoxLayout>
#include <QSlider>
#include <QSpinBox>

#include "ui/icons.hpp"

namespace orrery::ui {

Timeline::Timeline(ViewState& view_state, std::function<bool()> is_drawn)
    : view_state_(view_state),
      play_(icon_button(Icon::play, "Play or pause", [this] { toggle_play(); })),
      slider_(new QSlider(Qt::Horizontal)),
      time_(plain_label()),
      difference_(new QCheckBox("Difference")),
      selector_row_(new QHBoxLayout) {
    slider_->setObjectName("timeline");
    slider_->setAccessibleName("Frame");
    time_->setObjectName("time");
    time_->setMinimumWidth(fontMetrics().horizontalAdvance("t = 00.000   000/000"));
    difference_->setToolTip("Maps show the first run minus the second");
    difference_->setObjectName("difference");
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(4, 0, 4, 2);
    layout->setSpacing(2);
    layout->addWidget(icon_button(Icon::first, "First frame", [this] { go_to(0); }));
    layout->addWidget(play_);
    layout->addWidget(icon_button(Icon::last, "Newest frame", [this] { go_to(slider_->maximum()); }));
    layout->addWidget(slider_, 1000);
    layout->addStretch(1);
    layout->addSpacing(6);
    layout->addWidget(time_);
    layout->addLayout(selector_row_);
    layout->addWidget(difference_);

    player_.setInterval(40);
    connect(&player_, &QTimer::timeout, this, [this, is_drawn = std::move(is_drawn)] {
        if (slider_->value() == slider_->maximum()) set_playing(false);
        if (player_.isActive() && is_drawn()) step(1);
    });
    connect(slider_, &QSlider::valueChanged, this, &Timeline::go_to);
    connect(difference_, &QCheckBox::toggled, &view_state, &ViewState::set_subtracts);
    connect(&view_state, &ViewState::changed, this, &Timeline::refresh);
    refresh();
}

void Timeline::go_to(int frame) {
    const bool follows = frame >= slider_->maximum() && view_state_.first().is_growing;
    view_state_.go_to_frame(follows ? live_frame : static_cast<std::size_t>(std::clamp(frame, 0, slider_->maximum())));
}

void Timeline::step(int frames) {
    go_to(slider_->value() + frames);
}

void Timeline::toggle_play() {
    if (!player_.isActive() && slider_->value() == slider_->maximum()) go_to(0);
    set_playing(!player_.isActive());
}

void Timeline::set_playing(bool playing) {
    play_->setIcon(icon(playing ? Icon::pause : Icon::play));
    if (playing) player_.start();
    if (!playing) player_.stop();
}

void Timeline::refresh() {
    const auto& result = view_state_.first().result;
    const std::size_t last =
        std::max<std::size_t>(view_state_.frame_count() + (view_state_.has_live_state() ? 1 : 0), 1) - 1;
    const bool has_frames = result && !result->presentation().frames.empty();
    const QSignalBlocker quiet_slider(slider_), quiet_box(difference_);
    slider_->setMaximum(static_cast<int>(last));
    slider_->setValue(static_cast<int>(std::min(view_state_.position().frame, last)));
    for (QWidget* control : findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        if (control != slider_ && !control->inherits("QToolButton")) continue;
        control->setEnabled(last > 0);
        control->setVisible(has_frames);
    }
    difference_->setVisible(view_state_.second().result != nullptr);
    difference_->setChecked(view_state_.subtracts());
    std::vector<Selector> selectors = result ? result->presentation().selectors : std::vector<Selector>();
    // A sweep's selectors come last, and have their own sliders.
    if (result && result->study())
        selectors.resize(selectors.size() - result->study()->presentation().selectors.size());
    show_selectors(selectors);
    show_time();
}

// A summary, such as the mean, comes before the first index.
void Timeline::show_selectors(const std::vector<Selector>& selectors) {
    while (selectors_.size() < selectors.size()) {
        auto* box = selectors_.emplace_back(new QSpinBox);
        selector_row_->addWidget(box);
        connect(box, &QSpinBox::valueChanged, this, [this, k = selectors_.size() - 1](int value) {
            const Selector& selector = view_state_.first().result->presentation().selectors[k];
            const int index = value - static_cast<int>(selector.counts_from);
            view_state_.select(selector.name, index < 0 ? selector.count : static_cast<std::size_t>(index));
        });
    }
    for (std::size_t k = 0; k < selectors_.size(); ++k) {
        QSpinBox& box = *selectors_[k];
        box.setVisible(k < selectors.size() && selectors[k].count > 1);
        if (box.isHidden()) continue;
        const Selector& selector = selectors[k];
        const int first = static_cast<int>(selector.counts_from), count = static_cast<int>(selector.count),
                  index = static_cast<int>(view_state_.position().of(selector));
        const int value = first + (index == count ? -1 : index);
        if (box.objectName() == qt(selector.name) && box.maximum() == first + count - 1 && box.value() == value)
            continue;
        const QSignalBlocker quiet(box);
        box.setObjectName(qt(selector.name));
        box.setAccessibleName(qt(selector.name));
        box.setPrefix(qt(selector.name) + " ");
        box.setSpecialValueText(qt(selector.summary));
        box.setRange(first - (selector.summary.empty() ? 0 : 1), first + count - 1);
        box.setValue(value);
    }
}

void Timeline::show_time() {
    clock_.run([this, result = view_state_.first().result, frames = view_state_.frame_count(),
                frame = static_cast<std::size_t>(slider_->value()), position = view_state_.position()] {
        QString text;
        QStringList labels;
        try {
            for (const Selector& selector : result ? result->presentation().selectors : std::vector<Selector>())
                labels.append(qt(result->label_of(selector, position.of(selector))));
            if (frames > 0 && frame == frames) text = "as it runs";
            if (frame < frames) {
                const std::string& time = result->presentation().frame_time;
                text = QString("%1 = %2   %3/%4")
                           .arg(qt(result->symbol(time)),
                                quantity_text(result->read(time, {{frame}})[0].real(), result->dataset(time).units))
                           .arg(frame)
                           .arg(frames - 1);
            }
        } catch (const std::exception&) {
            text.clear();  // The views report the same error.
        }
        return [this, text, labels] {
            time_->setText(text);
            for (int k = 0; QSpinBox* box : selectors_) {
                const QString label = labels.value(k++), suffix = label.isEmpty() ? "" : ": " + label;
                const QSignalBlocker quiet(box);
                if (box->suffix() != suffix) box->setSuffix(suffix);
            }
        };
    });
}

}  // namespace orrery::ui

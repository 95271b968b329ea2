#pragma once

#include <QTimer>
#include <QWidget>

#include "ui/background_worker.hpp"
#include "ui/views/view_state.hpp"

class QCheckBox;
class QHBoxLayout;
class QLabel;
class QSlider;
class QSpinBox;
class QToolButton;

namespace orrery::ui {

/// Scrubs and plays the frames of all views, and holds the selectors that they share.
class Timeline : public QWidget {
public:
    /// Playback waits at each frame until `is_drawn`.
    Timeline(ViewState& view_state, std::function<bool()> is_drawn);

    void toggle_play();
    void step(int frames);

private:
    void refresh();
    void show_selectors(const std::vector<Selector>& selectors);
    void show_time();
    void go_to(int frame);
    void set_playing(bool playing);

    ViewState& view_state_;
    QTimer player_;
    BackgroundWorker clock_;
    QToolButton* play_;
    QSlider* slider_;
    QLabel* time_;
    QCheckBox* difference_;
    QHBoxLayout* selector_row_;
    std::vector<QSpinBox*> selectors_;
};

}  // namespace orrery::ui

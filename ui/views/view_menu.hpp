#pragma once

#include <QMenu>

#include "ui/views/view_set.hpp"

namespace orrery::ui {

/// The commands that change what one view shows, and how.
class ViewMenu : public QMenu {
public:
    /// `point` is the position in a map where the menu was opened, if any. `drawing` may be null.
    ViewMenu(ViewSet& views, std::size_t index, std::shared_ptr<const Result> result,
             std::shared_ptr<const Drawing> drawing, std::optional<QPointF> point, QWidget* parent);

private:
    void add_data();
    void add_measurement();
    void add_style();
    void add_probes(QPointF point);
    void add_choices(const char* key, std::size_t chosen, const std::function<void(View&, std::size_t)>& choose);
    QAction* add_edit(QMenu& menu, const QString& text, const std::function<void(View&)>& edit,
                      std::optional<bool> ticked = {});
    void add_rearrangement(const QString& text, const std::function<void(std::vector<View>&)>& edit);

    ViewSet& views_;
    std::size_t index_;
    View view_;
    std::shared_ptr<const Result> result_;
    std::shared_ptr<const Drawing> drawing_;
};

}  // namespace orrery::ui

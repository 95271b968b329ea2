#pragma once

#include <QLineF>

#include "ui/drawing/drawing.hpp"

/// The edits behind the commands of a view's menu.
namespace orrery::ui {

/// The other view, in the same cell and on the same page.
View in_place_of(const View& view, View other);

View with_layers_added(View view, const std::vector<Layer>& layers);

/// Changes the type of the first layer. The other layers stay if they are compatible.
View as_type(View view, Layer::Type type);

/// Ranges that the new scale cannot show are dropped.
void set_scale(View& view, Scale scale);

[[nodiscard]] bool is_range_locked(const View& view);

/// Fixes the ranges at the drawing's current values, or lets them follow the data again.
void lock_range(View& view, const Drawing& drawing, bool locked);

[[nodiscard]] bool has_contours(const View& view);
void set_contours(View& view, bool shown);

/// The line cuts through the map `index` that charts on its page show.
QList<QLineF> cuts_through(const std::vector<View>& views, std::size_t index);

/// Moves the map's cut, or adds a chart for it.
void cut_map(std::vector<View>& views, std::size_t index, const QLineF& line);

/// Adds the line to the map's chart of pinned points, creating the chart if necessary.
void add_pinned(std::vector<View>& views, std::size_t index, Layer line);

}  // namespace orrery::ui

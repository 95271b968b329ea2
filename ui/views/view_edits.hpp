#pragma once

#include <QLineF>

#include "ui/drawing/drawing.hpp"

/// What the commands of a view's menu make of the views.
namespace orrery::ui {

/// In its place, and on its page.
View with_data(const View& view, const Result& result, const std::string& dataset, Layer::Type type);

/// The first layer as another type. The others stay if they suit it.
View as_type(View view, Layer::Type type);

/// Ranges that the new scale cannot show are dropped.
void set_scale(View& view, Scale scale);

[[nodiscard]] bool is_range_locked(const View& view);

/// Holds the ranges as the drawing has them, or lets them follow the data again.
void lock_range(View& view, const Drawing& drawing, bool locked);

[[nodiscard]] bool has_contours(const View& view);
void set_contours(View& view, bool shown);

/// The lines along which charts on its page cut the map `index`.
QList<QLineF> cuts_through(const std::vector<View>& views, std::size_t index);

/// Moves the map's cut, or adds a chart for it.
void cut_map(std::vector<View>& views, std::size_t index, const QLineF& line);

/// Adds the line to the map's chart of pinned points, which is made if there is none.
void add_pinned(std::vector<View>& views, std::size_t index, Layer line);

}  // namespace orrery::ui

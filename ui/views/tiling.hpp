#pragma once

#include <QRectF>

#include "models/views/view.hpp"

/// How views share a page. A cell's x counts columns, and its y rows.
namespace orrery::ui {

/// In the order in which the views name them.
std::vector<std::string> pages_of(const std::vector<View>& views);

struct Tile {
    std::size_t view;
    QRectF cell;
};

/// Views that have no `cell` make an even grid below the others.
std::vector<Tile> tiles_of(const std::vector<View>& views, const std::string& page);

/// `added` takes the right or the lower half of that view's cell.
void split_view(std::vector<View>& views, std::size_t index, Qt::Orientation direction, View added);

/// Its neighbours take its place.
void close_view(std::vector<View>& views, std::size_t index);

/// Moves the line between columns (`Qt::Horizontal`) or rows, as far as it leaves every cell some room.
/// Returns where it then is.
double move_edge(std::vector<View>& views, const std::string& page, Qt::Orientation direction, double from, double to);

}  // namespace orrery::ui

#pragma once

#include <QRectF>

#include "models/views/view.hpp"

/// The layout of views on a page. A cell's x counts columns, and its y counts rows.
namespace orrery::ui {

/// In order of first appearance.
std::vector<std::string> pages_of(const std::vector<View>& views);

struct Tile {
    std::size_t view;
    QRectF cell;
};

/// Views without a `cell` form an even grid below the others.
std::vector<Tile> tiles_of(const std::vector<View>& views, const std::string& page);

/// `added` takes the right or the lower half of that view's cell.
void split_view(std::vector<View>& views, std::size_t index, Qt::Orientation direction, View added);

/// Its neighbours grow to fill the space.
void close_view(std::vector<View>& views, std::size_t index);

/// Moves the edge between columns (`Qt::Horizontal`) or rows, unless a cell would become too small. Returns its new
/// position.
double move_edge(std::vector<View>& views, const std::string& page, Qt::Orientation direction, double from, double to);

}  // namespace orrery::ui

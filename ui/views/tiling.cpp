#include "ui/views/tiling.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::ui {
namespace {

bool meet(double a, double b) {
    return std::abs(a - b) < 1e-3;
}

/// Swaps rows and columns for `Qt::Vertical`, so that the code below handles only columns.
QRectF turned(const QRectF& cell, Qt::Orientation direction) {
    return direction == Qt::Horizontal ? cell : QRectF(cell.y(), cell.x(), cell.height(), cell.width());
}

void store(std::vector<View>& views, const std::vector<Tile>& tiles) {
    for (const auto& [view, cell] : tiles) {
        views[view].cell = {cell.y(), cell.x(), cell.height(), cell.width()};
        for (double& number : views[view].cell) number = std::round(number * 1e4) / 1e4;
        if (cell.size() == QSizeF(1, 1)) views[view].cell.resize(2);
    }
}

/// If the cells on one side of the gap cover its edge exactly, they grow into it.
bool fill(std::vector<Tile>& tiles, QRectF gap, Qt::Orientation direction, bool from_before) {
    gap = turned(gap, direction);
    std::vector<Tile> grown = tiles;
    double lined = 0;
    for (Tile& tile : grown) {
        const QRectF cell = turned(tile.cell, direction);
        const bool touches = from_before ? meet(cell.right(), gap.left()) : meet(cell.left(), gap.right());
        if (!touches || cell.top() < gap.top() - 1e-3 || cell.bottom() > gap.bottom() + 1e-3) continue;
        lined += cell.height();
        tile.cell =
            turned(cell.adjusted(from_before ? 0 : -gap.width(), 0, from_before ? gap.width() : 0, 0), direction);
    }
    if (meet(lined, gap.height())) tiles = grown;
    return meet(lined, gap.height());
}

}  // namespace

std::vector<std::string> pages_of(const std::vector<View>& views) {
    std::vector<std::string> pages;
    for (const View& view : views) {
        if (std::ranges::count(pages, view.page) == 0) pages.push_back(view.page);
    }
    return pages;
}

std::vector<Tile> tiles_of(const std::vector<View>& views, const std::string& page) {
    std::vector<Tile> tiles;
    QRectF placed;
    int loose = 0;
    for (std::size_t k = 0; k < views.size(); ++k) {
        if (views[k].page != page) continue;
        std::vector<double> cell = views[k].cell;
        loose += cell.empty() ? 1 : 0;
        cell.resize(4, cell.empty() ? 0 : 1);
        placed |= tiles.emplace_back(Tile{k, {cell[1], cell[0], cell[3], cell[2]}}).cell;
    }
    const int columns = static_cast<int>(std::ceil(std::sqrt(loose)));
    int turn = 0;
    for (Tile& tile : tiles) {
        if (!tile.cell.isNull()) continue;
        const double width = placed.isNull() ? 1 : placed.width() / columns;
        const auto [row, column] = std::div(turn++, columns);
        tile.cell = {placed.left() + column * width, placed.bottom() + row,
                     width * (turn == loose ? columns - column : 1), 1};
    }
    return tiles;
}

void split_view(std::vector<View>& views, std::size_t index, Qt::Orientation direction, View added) {
    added.page = views[index].page;
    added.based_on.clear();
    std::vector<Tile> tiles = tiles_of(views, added.page);
    QRectF& cell = std::ranges::find(tiles, index, &Tile::view)->cell;
    QRectF half = turned(cell, direction);
    half.setWidth(half.width() / 2);
    cell = turned(half, direction);
    tiles.push_back({views.size(), turned(half.translated(half.width(), 0), direction)});
    views.push_back(std::move(added));
    store(views, tiles);
}

void close_view(std::vector<View>& views, std::size_t index) {
    std::vector<Tile> tiles = tiles_of(views, views[index].page);
    const QRectF gap = std::ranges::find(tiles, index, &Tile::view)->cell;
    std::erase_if(tiles, [&](const Tile& tile) { return tile.view == index; });
    const bool filled = fill(tiles, gap, Qt::Horizontal, true) || fill(tiles, gap, Qt::Horizontal, false) ||
                        fill(tiles, gap, Qt::Vertical, true) || fill(tiles, gap, Qt::Vertical, false);
    if (filled) store(views, tiles);
    views.erase(views.begin() + static_cast<std::ptrdiff_t>(index));
}

double move_edge(std::vector<View>& views, const std::string& page, Qt::Orientation direction, double from, double to) {
    std::vector<Tile> tiles = tiles_of(views, page);
    QRectF whole;
    for (const Tile& tile : tiles) whole |= turned(tile.cell, direction);
    to = std::round(to * 100) / 100;
    for (Tile& tile : tiles) {
        QRectF cell = turned(tile.cell, direction);
        const double before = cell.width();
        if (meet(cell.left(), from)) cell.setLeft(to);
        if (meet(cell.right(), from)) cell.setRight(to);
        if (cell.width() < std::min(before, whole.width() / 8)) return from;
        tile.cell = turned(cell, direction);
    }
    store(views, tiles);
    return to;
}

}  // namespace orrery::ui

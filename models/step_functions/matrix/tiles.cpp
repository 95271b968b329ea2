#include "models/step_functions/matrix/tiles.hpp"

namespace orrery::step_functions {

std::vector<Span> Span::cut(std::size_t size) const {
    std::vector<Span> parts;
    for (std::size_t at = first; at < end(); at += size) parts.push_back({at, std::min(size, end() - at)});
    return parts;
}

std::vector<Tile> tile_queue(const Setup& setup) {
    const Collection &of_rows = setup.functions.collection(), &of_columns = setup.columns().collection();
    // A pair without breakpoints also has a cost.
    const auto steps = [](const Collection& functions, Span own, Span others) {
        return static_cast<double>(others.count) *
               (static_cast<double>(functions.offsets[own.end()] - functions.offsets[own.first]) +
                0.5 * static_cast<double>(own.count));
    };
    const std::size_t block = setup.block_size();
    std::vector<Tile> tiles;
    for (const Span rows : Span{0, of_rows.size()}.cut(block)) {
        const std::size_t first = setup.is_symmetric() ? rows.first : 0;
        for (const Span columns : Span{first, of_columns.size() - first}.cut(block)) {
            const bool on_diagonal = setup.is_symmetric() && rows == columns;
            tiles.push_back({rows, columns, on_diagonal,
                             steps(of_rows, rows, columns) + (on_diagonal ? 0 : steps(of_columns, columns, rows))});
        }
    }
    std::ranges::stable_sort(tiles, std::greater(), &Tile::steps);
    return tiles;
}

}  // namespace orrery::step_functions

#include "models/views/position_plots.hpp"

#include <array>

namespace orrery {

std::string palette_colour(std::size_t turn, const std::string& opacity) {
    constexpr std::array<const char*, palette_size> all{"0072b2", "e69f00", "009e73", "cc79a7",
                                                        "d55e00", "56b4e9", "999999", "b8a800"};
    return "#" + opacity + all.at(turn % palette_size);
}

Layer path_layer(std::string data, std::vector<std::string> index, std::string colour, std::string label) {
    return {.type = Layer::Type::path,
            .data = std::move(data),
            .label = std::move(label),
            .index = std::move(index),
            .columns = {0, 1},
            .colour = std::move(colour)};
}

Layer region_layer(std::string data, std::string colour, std::string label) {
    return {
        .type = Layer::Type::region, .data = std::move(data), .label = std::move(label), .colour = std::move(colour)};
}

View table_view(std::string title, std::string data, std::vector<std::string> index) {
    const Layer table{.type = Layer::Type::table, .data = std::move(data), .index = std::move(index)};
    return {.title = std::move(title), .layers = {table}};
}

PositionPlot::PositionPlot(std::string title, std::size_t dimensions)
    : view{.kind = dimensions == 3 ? View::Kind::scene : View::Kind::map, .title = std::move(title)},
      dimensions_(dimensions) {}

Layer& PositionPlot::path(std::string data, std::vector<std::string> index, std::string colour, std::string label) {
    view.layers.push_back(path_layer(std::move(data), std::move(index), std::move(colour), std::move(label)));
    if (dimensions_ == 3) view.layers.back().columns.push_back(2);
    return view.layers.back();
}

Layer& PositionPlot::points(std::string data, std::vector<std::string> index, std::string colour, std::string label,
                            Layer::Marker marker) {
    Layer& layer = path(std::move(data), std::move(index), std::move(colour), std::move(label));
    layer.type = Layer::Type::points;
    layer.marker = marker;
    if (marker == Layer::Marker::number) layer.columns.push_back(static_cast<double>(layer.columns.size()));
    return layer;
}

std::vector<Heading> position_headings(std::size_t dimensions) {
    std::vector<Heading> headings{{"x", "m"}, {"y", "m"}, {"z", "m"}};
    headings.resize(dimensions);
    return headings;
}

Slice thinned(std::size_t entries, std::size_t most) {
    const std::size_t step = std::max<std::size_t>(divide_up(entries, most), 1);
    return {0, divide_up(entries, step), step};
}

}  // namespace orrery

#include "models/views/position_plots.hpp"

#include <array>

namespace orrery {

std::string palette_colour(std::size_t turn, const std::string& opacity) {
    constexpr std::array<const char*, palette_size> all{"0072b2", "e69f00", "009e73", "cc79a7",
                                                        "d55e00", "56b4e9", "999999", "b8a800"};
    return "#" + opacity + all.at(turn % palette_size);
}

PositionPlot::PositionPlot(std::string title, std::size_t dimensions)
    : view{.kind = dimensions == 3 ? View::Kind::scene : View::Kind::map, .title = std::move(title)},
      dimensions_(dimensions) {}

Layer& PositionPlot::path(std::string data, std::vector<std::string> index, std::string colour, std::string label) {
    return view.layers.emplace_back(
        Layer{.type = Layer::Type::path,
              .data = std::move(data),
              .label = std::move(label),
              .index = std::move(index),
              .columns = dimensions_ == 3 ? std::vector<double>{0, 1, 2} : std::vector<double>{0, 1},
              .colour = std::move(colour)});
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

View placed(View view, std::string page, std::vector<double> cell) {
    view.page = std::move(page);
    view.cell = std::move(cell);
    return view;
}

Slice thinned(std::size_t entries, std::size_t most) {
    const std::size_t step = std::max<std::size_t>(divide_up(entries, most), 1);
    return {0, divide_up(entries, step), step};
}

}  // namespace orrery

#pragma once

#include "models/views/presentation.hpp"

/// Layers and views for tables, such as those of positions in a plane or in space.
namespace orrery {

constexpr const char *picked_colour = "#ff2d95", *grey_colour = "#888888";

/// The Okabe-Ito palette that all charts use. `opacity` is two hexadecimal digits.
std::string palette_colour(std::size_t turn, const std::string& opacity = "");
constexpr std::size_t palette_size = 8;

/// A line through the points in a table's first two columns.
Layer path_layer(std::string data, std::vector<std::string> index, std::string colour, std::string label = "");

/// Shades the intervals (from, to) in a table.
Layer region_layer(std::string data, std::string colour, std::string label = "");

View table_view(std::string title, std::string data, std::vector<std::string> index = {});

/// A view of the first two or three columns of tables.
class PositionPlot {
public:
    PositionPlot(std::string title, std::size_t dimensions);

    Layer& path(std::string data, std::vector<std::string> index, std::string colour, std::string label = "");
    Layer& points(std::string data, std::vector<std::string> index, std::string colour, std::string label = "",
                  Layer::Marker marker = Layer::Marker::dot);

    View view;

private:
    std::size_t dimensions_;
};

/// x, y and perhaps z, in metres.
std::vector<Heading> position_headings(std::size_t dimensions);

/// A slice of at most `most` evenly spaced entries.
Slice thinned(std::size_t entries, std::size_t most);

}  // namespace orrery

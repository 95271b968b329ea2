#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// What the window draws, described without reference to any model. `app/views/view_keys.cpp` explains each member.
namespace orrery {

enum class Scale : std::uint8_t { linear, log, db };

/// Entries of a layer's `index` that are neither numbers nor selectors.
constexpr const char *along = ":", *at_frame = "frame";

/// A layer's `label` that keeps it out of the legend.
constexpr const char* no_legend = " ";

struct Layer {
    enum class Type : std::uint8_t {
        line,
        steps,
        points,
        path,
        band,
        region,
        image,
        contours,
        surface,
        isosurface,
        slices,
        volume,
        table
    };
    enum class Part : std::uint8_t { automatic, real, imag, abs, abs2, phase };
    enum class ColourMap : std::uint8_t { automatic, sequential, heat, grey, diverging, cyclic };
    enum class Marker : std::uint8_t { dot, ring, plus, minus, number };
    enum class Line : std::uint8_t { solid, dashed, dotted, dash_dot };

    Type type = Type::line;
    std::string data, label;
    std::vector<std::string> index;
    std::string x, error, colour_by;
    std::vector<double> columns, cut;
    Part part = Part::automatic;
    Scale scale = Scale::linear;
    std::vector<double> range, colour_range;
    ColourMap colour_map = ColourMap::automatic;
    std::string colour;
    Marker marker = Marker::dot;
    double level = 0.3;
    std::vector<double> levels, planes;
    Line line = Line::solid;
    double width = 1;
    bool marked = false;
    std::string file;    ///< TOML: a path, or a `{ file = … }` table.
    std::string folder;  ///< Where a relative path starts.

    bool operator==(const Layer&) const = default;
};

struct View {
    enum class Kind : std::uint8_t { automatic, chart, map, scene, table };

    Kind kind = Kind::automatic;
    std::string title, page;
    std::vector<double> cell;
    std::vector<std::string> labels;
    std::string link;
    Scale x_scale = Scale::linear;
    std::vector<double> x_range, y_range, camera;
    bool crop = false;
    std::vector<Layer> layers;
    std::string based_on;
    bool extra = false, hidden = false;

    bool operator==(const View&) const = default;
};

/// The default kind of view for such a layer.
constexpr View::Kind default_view_kind(Layer::Type type) {
    if (type <= Layer::Type::region) return View::Kind::chart;
    if (type <= Layer::Type::contours) return View::Kind::map;
    return type == Layer::Type::table ? View::Kind::table : View::Kind::scene;
}

inline View::Kind kind_of(const View& view) {
    if (view.kind != View::Kind::automatic) return view.kind;
    return view.layers.empty() ? View::Kind::chart : default_view_kind(view.layers[0].type);
}

}  // namespace orrery

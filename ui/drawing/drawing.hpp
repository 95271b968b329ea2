#pragma once

#include <QFont>
#include <QImage>
#include <QPolygonF>

#include <QMarginsF>
#include <QStringList>
#include "app/views/layer_data.hpp"
#include "ui/drawing/colours.hpp"
#include "ui/drawing/scene/projection.hpp"

/// A view is drawn in two steps. First a PlotBuilder, on any thread, does the slow work and builds a Drawing. Painting
/// that is fast, on the screen or into a file.
namespace orrery::ui {

struct FigureStyle {
    QColor background = Qt::white, foreground = Qt::black;
    QFont font;
    bool titled = false;  ///< The title and the caption are part of the figure.
    bool bare = false;    ///< Only the data, without axes or labels.
};

/// What a view has in common with the others on its page.
struct PageAlignment {
    std::map<QString, PrefixedUnit> units;  ///< By quantity.
    QMarginsF margins;                      ///< The least room around the data.

    bool operator==(const PageAlignment&) const = default;
};

struct PlotRequest {
    View view;
    std::shared_ptr<const Result> result;
    Position position;

    /// A second run, which charts overlay. With `difference`, maps show the first minus this one.
    std::shared_ptr<const Result> other;
    QString name, other_name;
    bool difference = false;

    QSizeF size;
    double pixel_ratio = 1;
    FigureStyle figure_style;
    PageAlignment alignment;
    bool ranges_only = false;  ///< Skips rendering a 3-D scene.
};

/// All coordinates are scaled values.
struct Curve {
    enum class Shape : std::uint8_t { line, band, region, marks };

    Shape shape = Shape::line;
    QString label;
    QColor colour;
    bool dashed = false, dense = false;
    Layer::Marker marker = Layer::Marker::dot;
    Layer::Line line = Layer::Line::solid;
    double width = 1;
    bool marked = false;

    /// A line has one piece for each stretch between gaps. A band alternates lower and upper edges. A region's points
    /// are the ends of intervals.
    std::vector<QPolygonF> pieces;
    std::vector<QRgb> mark_colours;
};

struct Raster {
    QImage image;
    QRectF extent;  ///< Its top is the lowest y, like the image's first row.
    std::shared_ptr<const LayerData> data;
};

struct ColourBar {
    PlotAxis plot_axis;
    const ColourTable* table;
};

/// A point that sets a selector when clicked.
struct ClickTarget {
    Point point;
    std::size_t index;
};

/// A numeric label beside a point.
struct Tag {
    /// With more than this in view, they would overlap.
    static constexpr std::size_t most = 150;

    Point point;
    double number;
    QColor colour;
};

struct Drawing {
    View::Kind kind = View::Kind::chart;
    QString title, caption;
    std::optional<InputError> problem;  ///< Shown instead of the figure.
    bool is_waiting = false;            ///< The only problem is that the run has not produced the data yet.

    std::array<PlotAxis, 3> axes;
    bool keeps_aspect_ratio = false;
    QMarginsF least_margins;
    std::vector<Raster> rasters;
    std::vector<Curve> curves;
    std::vector<Tag> tags;
    std::optional<ColourBar> bar;
    QList<QStringList> table;  ///< The headings, then the first rows.
    std::size_t table_rows = 0;
    QString name, other_name;           ///< Set if two runs are overlaid.
    std::optional<double> time_cursor;  ///< The timeline's position, if x is time.

    QImage scene;                                 ///< Has a transparent background, and fills the layout's area.
    std::vector<std::pair<Point, QColor>> rings;  ///< Painted over the scene, at these data coordinates.
    Point box{1, 1, 1};
    Camera camera;

    /// By selector name.
    std::shared_ptr<const std::map<std::string, std::vector<ClickTarget>>> picks;

    /// For each layer, the scaled ranges used for its values and its colours.
    std::vector<Range> value_ranges, colour_ranges;
};

}  // namespace orrery::ui

#pragma once

#include <QFont>
#include <QImage>
#include <QPolygonF>

#include "app/views/layer_data.hpp"
#include "ui/drawing/colours.hpp"
#include "ui/drawing/scene/projection.hpp"

/// A view is made in two steps. Any thread drafts a Drawing, which does all that is slow; painting it is then quick,
/// on the screen or into a file.
namespace orrery::ui {

struct Look {
    QColor paper = Qt::white, ink = Qt::black;
    QFont font;
    bool titled = false;  ///< The title and the caption are part of the figure.
    bool bare = false;    ///< Nothing but the data.
};

struct DraftRequest {
    View view;
    std::shared_ptr<const Result> result;
    Position position;

    /// A second run, which charts overlay. With `difference`, maps show the first less this one.
    std::shared_ptr<const Result> other;
    QString name, other_name;
    bool difference = false;

    QSizeF size;
    double pixel_ratio = 1;
    Look look;
    bool ranges_only = false;  ///< Leaves out the rendering of a scene.
};

/// All coordinates are scaled values.
struct Curve {
    enum class Shape : std::uint8_t { line, band, region, marks };

    Shape shape = Shape::line;
    QString label;
    QColor colour;
    bool dashed = false, dense = false;
    Layer::Marker marker = Layer::Marker::dot;

    /// A line has one for each stretch between gaps. A band has its lower and upper edges in turn. A region's points
    /// are the ends of intervals.
    std::vector<QPolygonF> pieces;
    std::vector<QRgb> mark_colours;
};

struct Raster {
    QImage image;
    QRectF extent;  ///< Its top is the least y, as is the image's first row.
    std::shared_ptr<const LayerData> data;
};

struct ColourBar {
    Ruler ruler;
    const ColourTable* table;
};

/// A point on which a click sets a selector.
struct Pick {
    Point point;
    std::size_t index;
};

/// A number beside a point.
struct Tag {
    /// More of them in view would hide each other.
    static constexpr std::size_t most = 150;

    Point point;
    double number;
    QColor colour;
};

struct Drawing {
    View::Kind kind = View::Kind::chart;
    QString title, caption;
    std::optional<InputError> problem;  ///< Shown in place of all else.
    bool is_waiting = false;            ///< The problem is only that the run has not come so far.

    std::array<Ruler, 3> axes;
    bool true_proportion = false;
    std::vector<Raster> rasters;
    std::vector<Curve> curves;
    std::vector<Tag> tags;
    std::optional<ColourBar> bar;
    QString name, other_name;           ///< If two runs are overlaid.
    std::optional<double> time_cursor;  ///< Where the timeline stands, if x is time.

    QImage scene;                                 ///< On a clear ground. It fills the layout's area.
    std::vector<std::pair<Point, QColor>> rings;  ///< Painted over the scene, at these values of its axes.
    Point box{1, 1, 1};
    Camera camera;

    /// By selector.
    std::shared_ptr<const std::map<std::string, std::vector<Pick>>> picks;

    /// For each layer, the scaled ranges that its values and its colours were given.
    std::vector<Range> value_ranges, colour_ranges;
};

}  // namespace orrery::ui

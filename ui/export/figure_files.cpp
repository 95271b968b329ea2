#include "ui/export/figure_files.hpp"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <QFontDatabase>
#include <algorithm>
#include <deque>
#include <set>
#include <utility>
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "ui/background_worker.hpp"
#include "ui/drawing/alignment.hpp"
#include "ui/drawing/figure_painter.hpp"
#include "ui/drawing/math_text.hpp"
#include "ui/drawing/plot_builder.hpp"
#include "ui/export/movie.hpp"
#include "ui/strings.hpp"
#include "ui/views/tiling.hpp"

namespace orrery::ui {
namespace {

/// Renders a view, or the views of a page, at one size and for any frame.
class Figure {
public:
    Figure(const ExportRequest& request, PlotRequest plot)
        : request_(request), size_(request.size.width, request.size.height) {
        QFont font(qt(request.font));
        if (request.font != default_font && !QFontDatabase::hasFamily(font.family()))
            throw InputError("there is no font `" + abridged(request.font) + "`",
                             "The fonts are: " + QFontDatabase::families().join(", ").toStdString() + ".");
        font.setPixelSize(12);
        font.setHintingPreference(QFont::PreferNoHinting);
        plot.result = request.result;
        plot.position = request.position;
        plot.figure_style = style_ = {.font = font, .titled = true, .bare = request.bare};
        plot.pixel_ratio = request.size.pixels_per_unit;

        const std::vector<View> views = request.page.empty() ? std::vector{*request.view} : request.page;
        std::vector<Tile> tiles = tiles_of(views, views[0].page);
        // Letters go in reading order.
        std::ranges::stable_sort(tiles, {},
                                 [](const Tile& tile) { return std::pair(tile.cell.top(), tile.cell.left()); });
        for (const auto& [index, cell] : tiles) {
            plot.view = views[index];
            parts_.emplace_back(plot, cell);
        }
        place_parts();
        if (parts_.size() == 1 && request.size.height == 0) fit_height();
    }

    /// Fixes the ranges, so that colours, levels and axes mean the same in every frame.
    void hold_ranges_over_frames() {
        for (std::size_t done = 0; Part& part : parts_) {
            std::vector<Layer>& layers = part.plot.view.layers;
            std::vector<Range> values(layers.size()), colours(layers.size());
            for (std::size_t frame = 0; frame < request_.result->frame_count(); ++frame) {
                request_.report(done++, 4 * parts_.size() * request_.result->frame_count());
                const Drawing drawing = drawing_at(part, frame, true);
                for (std::size_t k = 0; k < drawing.value_ranges.size(); ++k) {
                    values[k].include(drawing.value_ranges[k]);
                    colours[k].include(drawing.colour_ranges[k]);
                }
            }
            for (std::size_t k = 0; k < layers.size(); ++k) {
                const Scale scale = layers[k].scale;
                if (!values[k].is_empty())
                    layers[k].range = {unscaled(scale, values[k].low), unscaled(scale, values[k].high)};
                if (!colours[k].is_empty()) layers[k].colour_range = {colours[k].low, colours[k].high};
            }
        }
        shows_cursor_ = true;
    }

    [[nodiscard]] QSize pixels() const { return (size_ * request_.size.pixels_per_unit).toSize(); }

    QImage image(std::size_t frame) {
        QImage image(pixels(), QImage::Format_RGB32);
        if (image.isNull()) throw std::bad_alloc();
        image.fill(style_.background);
        paint(frame, image, request_.size.pixels_per_unit);
        const int dots_per_metre = qRound(request_.size.dots_per_inch / 0.0254);
        image.setDotsPerMeterX(dots_per_metre);
        image.setDotsPerMeterY(dots_per_metre);
        return image;
    }

    QByteArray file(std::size_t frame) {
        QBuffer bytes;
        bytes.open(QIODevice::WriteOnly);
        const double units_per_inch = request_.size.dots_per_inch / request_.size.pixels_per_unit;
        if (request_.format() == "pdf") {
            QPdfWriter pdf(&bytes);
            pdf.setTitle(title());
            pdf.setCreator("Orrery");
            pdf.setPageSize(QPageSize(size_ / units_per_inch * 25.4, QPageSize::Millimeter, {}, QPageSize::ExactMatch));
            pdf.setPageMargins({});
            paint(frame, pdf, pdf.resolution() / units_per_inch);
        } else if (request_.format() == "svg") {
            QSvgGenerator svg;
            svg.setOutputDevice(&bytes);
            svg.setTitle(title().toHtmlEscaped());  // Qt does not escape it.
            svg.setDescription("Made with Orrery");
            svg.setResolution(qRound(units_per_inch));
            svg.setSize(size_.toSize());
            svg.setViewBox(QRectF({}, size_));
            paint(frame, svg, 1);
        } else {
            image(frame).save(&bytes, "PNG");
        }
        return bytes.data();
    }

private:
    struct Part {
        Part(PlotRequest own, QRectF cell) : plot(std::move(own)), bounds(cell) {}

        PlotRequest plot;
        QRectF bounds;
        PlotBuilder builder;
    };

    /// Turns the cells into bounds in the figure.
    void place_parts() {
        QRectF whole;
        std::set<double> rows, columns;
        for (const Part& part : parts_) {
            whole |= part.bounds;
            rows.insert(part.bounds.top());
            columns.insert(part.bounds.left());
        }
        if (size_.height() == 0)
            size_.setHeight(size_.width() * (parts_.size() == 1 ? 0.75
                                                                : std::clamp(0.7 * static_cast<double>(rows.size()) /
                                                                                 static_cast<double>(columns.size()),
                                                                             0.42, 0.78)));
        const QTransform onto = QTransform::fromScale(size_.width() / whole.width(), size_.height() / whole.height())
                                    .translate(-whole.x(), -whole.y());
        for (Part& part : parts_) {
            part.bounds = onto.mapRect(part.bounds);
            part.plot.size = part.bounds.size();
        }
    }

    Drawing drawing_at(Part& part, std::size_t frame, bool ranges_only) {
        part.plot.position.frame = frame;
        part.plot.ranges_only = ranges_only;
        Drawing drawing = *part.builder.build_drawing(part.plot);
        if (drawing.problem) throw InputError(*drawing.problem);
        if (!request_.titled) drawing.title = drawing.caption = {};
        const auto place = std::ranges::find(parts_, &part, [](const Part& other) { return &other; }) - parts_.begin();
        if (parts_.size() > 1) drawing.title.prepend(QString("(%1) ").arg(QChar(static_cast<int>('a' + place % 26))));
        return drawing;
    }

    /// Makes a map with a fixed aspect ratio fill the width, with no blank space above or below.
    void fit_height() {
        Part& only = parts_[0];
        const Drawing drawing = drawing_at(only, request_.position.frame, true);
        if (!drawing.keeps_aspect_ratio || request_.bare) return;
        size_.setHeight(
            std::ceil(FigureLayout(drawing, style_, {0, 0, size_.width(), 1.5 * size_.width()}).used.height()));
        place_parts();
    }

    void align(std::size_t frame) {
        std::deque<Drawing> drafts;
        std::vector<Panel> panels;
        for (Part& part : parts_) panels.push_back({&drafts.emplace_back(drawing_at(part, frame, true)), part.bounds});
        for (std::size_t k = 0; const PageAlignment& alignment : alignment_of(panels, style_))
            parts_[k++].plot.alignment = alignment;
    }

    void paint(std::size_t frame, QPaintDevice& device, double scale) {
        if (parts_.size() > 1) align(frame);
        std::vector<Drawing> drawings;
        for (Part& part : parts_) drawings.push_back(drawing_at(part, frame, false));
        on_gui_thread([&] {
            QPainter painter(&device);
            painter.scale(scale, scale);
            painter.fillRect(QRectF({}, size_), style_.background);
            for (std::size_t k = 0; const Drawing& drawing : drawings) {
                const QRectF& bounds = parts_[k++].bounds;
                const FigureLayout layout(drawing, style_, {{}, bounds.size()});
                painter.save();
                painter.translate(bounds.topLeft().toPoint());
                FigurePainter().paint(painter, drawing, style_, layout);
                if (shows_cursor_ && drawing.time_cursor)
                    paint_time_cursor(painter, *drawing.time_cursor, style_, layout);
                painter.restore();
            }
        });
    }

    [[nodiscard]] QString title() const {
        const View& first = parts_[0].plot.view;
        return without_markup(qt(parts_.size() > 1 ? first.page : first.title));
    }

    const ExportRequest& request_;
    QSizeF size_;
    FigureStyle style_;
    std::deque<Part> parts_;
    bool shows_cursor_ = false;
};

void write(const std::filesystem::path& path, const QByteArray& bytes) {
    write_file_atomically(path, {{bytes.data(), static_cast<std::size_t>(bytes.size())}});
}

}  // namespace

QImage figure_image(const ExportRequest& request, const PlotRequest& comparison) {
    return Figure(request, comparison).image(request.position.frame);
}

void export_figure(const ExportRequest& request, const PlotRequest& comparison) {
    const OutputGuard guard = request.begin_writing();
    const bool is_movie = request.format() == "mp4";
    if (is_movie) require_ffmpeg();
    Figure figure(request, comparison);
    if (!is_movie && !request.all_frames) {
        write(request.output, figure.file(request.position.frame));
        return;
    }
    const std::size_t frames = request.result->frame_count();
    if (frames == 0) throw InputError("the result has no frames", "Export a single figure.");
    figure.hold_ranges_over_frames();
    const auto report = [&](std::size_t frame) { request.report(frames + 3 * frame, 4 * frames); };
    if (is_movie) {
        write_movie(request.output, figure.pixels(), request.frames_per_second, frames, [&](std::size_t frame) {
            report(frame);
            return figure.image(frame);
        });
        return;
    }
    for (std::size_t frame = 0; frame < frames; ++frame) {
        report(frame);
        write(request.numbered(frame, request.format()), figure.file(frame));
    }
}

}  // namespace orrery::ui

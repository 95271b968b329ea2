#include "ui/export/figure_files.hpp"

#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

#include "compute/system/files.hpp"
#include "ui/background_worker.hpp"
#include "ui/drawing/figure_painter.hpp"
#include "ui/drawing/plot_builder.hpp"
#include "ui/export/movie.hpp"
#include "ui/strings.hpp"

namespace orrery::ui {
namespace {

/// Renders one view at one size, for any frame.
class Figure {
public:
    Figure(const ExportRequest& request, PlotRequest comparison) : request_(request), plot_(std::move(comparison)) {
        QFont font("DejaVu Sans");
        font.setPixelSize(12);
        font.setHintingPreference(QFont::PreferNoHinting);
        plot_.view = *request.view;
        plot_.result = request.result;
        plot_.position = request.position;
        plot_.figure_style = {.font = font, .titled = true, .bare = request.bare};
        plot_.pixel_ratio = request.size.pixels_per_unit;
        plot_.size = {request.size.width, request.size.height > 0 ? request.size.height : 0.75 * request.size.width};
        if (request.size.height == 0) fit_height();
    }

    /// Fixes the ranges, so that colours, levels and axes mean the same in every frame.
    void hold_ranges_over_frames() {
        std::vector<Layer>& layers = plot_.view.layers;
        std::vector<Range> values(layers.size()), colours(layers.size());
        for (std::size_t frame = 0; frame < request_.result->frame_count(); ++frame) {
            request_.report(frame, 4 * request_.result->frame_count());
            const auto drawing = drawing_at(frame, true);
            for (std::size_t k = 0; k < layers.size(); ++k) {
                values[k].include(drawing->value_ranges[k]);
                colours[k].include(drawing->colour_ranges[k]);
            }
        }
        for (std::size_t k = 0; k < layers.size(); ++k) {
            const Scale scale = layers[k].scale;
            if (!values[k].is_empty())
                layers[k].range = {unscaled(scale, values[k].low), unscaled(scale, values[k].high)};
            if (!colours[k].is_empty()) layers[k].colour_range = {colours[k].low, colours[k].high};
        }
        shows_cursor_ = true;
    }

    [[nodiscard]] QSize pixels() const { return (plot_.size * plot_.pixel_ratio).toSize(); }

    QImage image(std::size_t frame) {
        QImage image(pixels(), QImage::Format_RGB32);
        if (image.isNull()) throw std::bad_alloc();
        image.fill(plot_.figure_style.background);
        paint(frame, image, plot_.pixel_ratio);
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
            pdf.setTitle(qt(plot_.view.title));
            pdf.setCreator("Orrery");
            pdf.setPageSize(
                QPageSize(plot_.size / units_per_inch * 25.4, QPageSize::Millimeter, {}, QPageSize::ExactMatch));
            pdf.setPageMargins({});
            paint(frame, pdf, pdf.resolution() / units_per_inch);
        } else if (request_.format() == "svg") {
            QSvgGenerator svg;
            svg.setOutputDevice(&bytes);
            svg.setTitle(qt(plot_.view.title).toHtmlEscaped());  // Qt does not escape it.
            svg.setDescription("Made with Orrery");
            svg.setResolution(qRound(units_per_inch));
            svg.setSize(plot_.size.toSize());
            svg.setViewBox(QRectF({}, plot_.size));
            paint(frame, svg, 1);
        } else {
            image(frame).save(&bytes, "PNG");
        }
        return bytes.data();
    }

private:
    std::shared_ptr<const Drawing> drawing_at(std::size_t frame, bool ranges_only) {
        plot_.position.frame = frame;
        plot_.ranges_only = ranges_only;
        auto drawing = std::make_shared<Drawing>(*builder_.build_drawing(plot_));
        if (drawing->problem) throw InputError(*drawing->problem);
        if (!request_.titled) drawing->title = drawing->caption = {};
        return drawing;
    }

    /// Makes a map with a fixed aspect ratio fill the width, with no blank space above or below.
    void fit_height() {
        const auto drawing = drawing_at(request_.position.frame, true);
        if (!drawing->keeps_aspect_ratio || request_.bare) return;
        const double width = plot_.size.width();
        plot_.size.setHeight(
            std::ceil(FigureLayout(*drawing, plot_.figure_style, {0, 0, width, 1.5 * width}).used.height()));
    }

    void paint(std::size_t frame, QPaintDevice& device, double scale) {
        const auto drawing = drawing_at(frame, false);
        on_gui_thread([&] {
            QPainter painter(&device);
            painter.scale(scale, scale);
            const QRectF bounds({}, plot_.size);
            painter.fillRect(bounds, plot_.figure_style.background);
            const FigureLayout layout(*drawing, plot_.figure_style, bounds);
            FigurePainter().paint(painter, *drawing, plot_.figure_style, layout);
            if (shows_cursor_ && drawing->time_cursor)
                paint_time_cursor(painter, *drawing->time_cursor, plot_.figure_style, layout);
        });
    }

    const ExportRequest& request_;
    PlotRequest plot_;
    PlotBuilder builder_;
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

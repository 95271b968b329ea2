#pragma once

#include <functional>

#include "app/export/output_guard.hpp"
#include "app/views/layer_source.hpp"

namespace orrery {

constexpr const char* default_font = "DejaVu Sans";
constexpr double default_font_points = 8;

/// The size of a figure, in layout units: text is 12 units high.
struct FigureSize {
    double width = 0, height = 0;  ///< A height of 0 lets the figure choose it.
    double pixels_per_unit = 1, dots_per_inch = 96;
};

/// Parses "1600x1200", "86mm", "86x60mm", "8.6cm" or "3.4in". `dots_per_inch` may be 0 for the default. Throws
/// InputError.
FigureSize parse_figure_size(const std::string& text, double dots_per_inch, double font_points = default_font_points);

/// One export, from the command line or the window.
struct ExportRequest {
    std::shared_ptr<const Result> result;
    std::filesystem::path output;

    /// What to export: a whole dataset, or else a view. With neither, a ParaView export takes all stored fields.
    std::string dataset;
    std::optional<View> view;
    std::vector<View> page;  ///< For a figure of several panels, in place of `view`.

    Position position;
    bool all_frames = false;

    FigureSize size;
    std::string font = default_font;
    double frames_per_second = 25;
    bool titled = true;
    bool bare = false;  ///< Only the picture: no title, axes or colour bar.

    bool force = false;       ///< Allows replacing files that Orrery did not create. Inputs are never replaced.
    bool unfinished = false;  ///< Allows exporting an incomplete run.

    /// Receives the fraction done. Returning false ends the export with Cancelled.
    std::function<bool(double)> progress = [](double) { return true; };

    /// The output's extension, in lower case and without the dot.
    [[nodiscard]] std::string format() const;
    [[nodiscard]] bool is_figure() const;

    /// `output` with a frame number and the given extension.
    [[nodiscard]] std::filesystem::path numbered(std::size_t frame, const std::string& extension) const;

    /// Every file that the export writes.
    [[nodiscard]] std::vector<std::filesystem::path> outputs() const;

    /// Why the data are not final. Empty if they are.
    [[nodiscard]] std::string why_unfinished() const;

    /// One line if the run is unfinished, and one for each accuracy check that failed and was accepted.
    [[nodiscard]] std::vector<std::string> caveats() const;

    /// Throws InputError if the format is unknown, the folder is missing, or the output is a folder.
    void check_output() const;

    /// Returns a guard to hold while writing. Also throws InputError if an input or a file that Orrery did not create
    /// would be replaced, or if the run is unfinished.
    [[nodiscard]] OutputGuard begin_writing() const;

    void report(std::size_t done, std::size_t all) const;
};

struct Cancelled : std::runtime_error {
    Cancelled() : runtime_error("the export was cancelled") {}
};

}  // namespace orrery

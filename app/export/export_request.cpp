#include "app/export/export_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "compute/base/text.hpp"

namespace orrery {

namespace fs = std::filesystem;

FigureSize parse_figure_size(const std::string& text, double dots_per_inch, double font_points) {
    if (std::isnan(font_points) || font_points < 4 || font_points > 36)
        throw InputError("that font size is out of range", "Give 4 to 36 points.");
    const double units_per_inch = 12 * 72 / font_points;
    std::string numbers = replace_all(replace_all(lower_case(text), " ", ""), "×", "x");
    double inches = 0;
    for (const auto& [unit, size] : {std::pair{"px", 0.0}, {"mm", 1 / 25.4}, {"cm", 1 / 2.54}, {"in", 1.0}}) {
        if (!numbers.ends_with(unit)) continue;
        numbers = replace_all(numbers, unit, "");
        inches = size;
    }
    std::vector<double> sides;
    for (const std::string& side : split(numbers, 'x')) {
        const char* end = std::from_chars(side.data(), side.data() + side.size(), sides.emplace_back()).ptr;
        if (*end != '\0' || !(sides.back() > 0) || sides.size() > 2)
            throw InputError(fmt::format("`{}` is not a size", abridged(text)),
                             "Write it like 1600x1200, 86mm or 86x60mm.");
    }
    if (dots_per_inch != 0 && (std::isnan(dots_per_inch) || dots_per_inch < 30 || dots_per_inch > 4800))
        throw InputError("that resolution is out of range", "Give 30 to 4800 dots per inch.");
    sides.resize(2);

    FigureSize size;
    // A size in pixels does not fix the text size, so scale the text as in a figure about 560 units wide.
    const double by_pixels = std::max(1.0, sides[1] > 0 ? std::min(sides[0] / 560, sides[1] / 420) : sides[0] / 560) *
                             12 * 72 / default_font_points;
    size.dots_per_inch = dots_per_inch > 0 ? dots_per_inch : (inches > 0 ? 600 : by_pixels);
    size.pixels_per_unit = size.dots_per_inch / units_per_inch;
    const double units = inches > 0 ? inches * units_per_inch : 1 / size.pixels_per_unit;
    size.width = sides[0] * units;
    size.height = sides[1] * units;
    if (std::max(size.width, size.height) * size.pixels_per_unit > 16384)
        throw InputError("the figure would be over 16384 pixels across", "Give a smaller size, or a lower resolution.");
    if (size.width < 140 || (size.height > 0 && size.height < 100))
        throw InputError("the figure is too small for its labels",
                         "Give at least 33x24mm or 140x100 pixels, or a lower resolution.");
    return size;
}

std::string ExportRequest::format() const {
    return lower_case(replace_all(output.extension(), ".", ""));
}

bool ExportRequest::is_figure() const {
    return std::ranges::count(std::array{"png", "svg", "pdf", "mp4"}, format()) > 0;
}

fs::path ExportRequest::numbered(std::size_t frame, const std::string& extension) const {
    const std::size_t digits = std::max<std::size_t>(4, std::to_string(result->frame_count()).size());
    return output.parent_path() / fmt::format("{}-{:0{}}.{}", output.stem().string(), frame, digits, extension);
}

std::vector<fs::path> ExportRequest::outputs() const {
    const std::string kind = format();
    const bool is_series = kind == "pvd" || (all_frames && kind != "csv" && kind != "npy" && kind != "mp4");
    std::vector<fs::path> paths;
    if (!is_series || kind == "pvd") paths.push_back(output);
    // A frame's time may be stored before the frame is complete.
    const std::string& times = result->presentation().frame_time;
    const std::size_t frames =
        std::max(result->frame_count(), result->find(times) != nullptr ? result->shape(times)[0] : 0);
    for (std::size_t frame = 0; is_series && frame < frames; ++frame)
        paths.push_back(numbered(frame, kind == "pvd" ? "vti" : kind));
    return paths;
}

std::string ExportRequest::why_unfinished() const {
    const Result& whole = result->study() ? *result->study() : *result;
    if (whole.path().empty()) return "";
    const ResultHeader header = read_result_header(whole.path());
    if (header.attributes.status == "failed") return "the run has failed";
    if (header.attributes.status != "complete") return "the run was interrupted or is still running";
    const auto has_grown = [&](const auto& count) {
        return header.counts.contains(count.first) && header.counts.at(count.first) > count.second;
    };
    return std::ranges::any_of(whole.counts(), has_grown) ? "these data were read before the run was complete" : "";
}

std::vector<std::string> ExportRequest::caveats() const {
    std::vector<std::string> lines;
    if (result->path().empty()) return lines;
    if (const std::string why = why_unfinished(); !why.empty()) lines.push_back("unfinished: " + why);
    for (std::string& line : read_result_header(result->path()).attributes.accepted) {
        std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
        lines.push_back(std::string(accepted_prefix) + line);
    }
    return lines;
}

void ExportRequest::check_output() const {
    if (!is_figure() && std::ranges::count(std::array{"csv", "npy", "vti", "pvd"}, format()) == 0)
        throw InputError("the extension is not a supported format",
                         "End the name in .png, .svg, .pdf, .mp4, .csv, .npy, .vti or .pvd.", {output});
    std::error_code absent;
    if (!fs::is_directory(fs::absolute(output).parent_path(), absent))
        throw InputError("its folder does not exist", "Create the folder, or choose another output.", {output});
    if (fs::is_directory(output, absent)) throw InputError("the output is a folder", "Give a file path.", {output});
}

OutputGuard ExportRequest::begin_writing() const {
    check_output();
    if (const std::string why = why_unfinished(); !why.empty() && !unfinished)
        throw InputError(
            "this result is unfinished: " + why + ". Data are missing, and some may be only estimates or bounds",
            "Complete it with `orrery run --resume`, or add --unfinished to export it as it is.", {result->path()});
    if (!result->path().empty()) refuse_inputs(outputs(), {}, {result->path()});
    return {outputs(), force};
}

void ExportRequest::report(std::size_t done, std::size_t all) const {
    if (!progress(static_cast<double>(done) / static_cast<double>(std::max<std::size_t>(all, 1)))) throw Cancelled();
}

}  // namespace orrery

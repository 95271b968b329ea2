#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include <array>
#include "app/cli/commands.hpp"
#include "app/export/data_files.hpp"
#include "app/export/output_guard.hpp"
#include "app/export/pack.hpp"
#include "app/results/caveats.hpp"
#include "app/views/layer_data.hpp"
#include "app/views/project_views.hpp"
#include "app/views/study/reanalysis.hpp"
#include "app/views/study/study_result.hpp"
#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cli {
namespace {

/// Negative numbers count from the end.
std::optional<std::size_t> index_among(const std::string& text, std::size_t count) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const std::size_t index = static_cast<std::size_t>(number) + (number < 0 ? count : 0);
    return error == std::errc() && *end == '\0' && index < count ? std::optional(index) : std::nullopt;
}

View choose_view(const Result& result, const std::vector<View>& views, const std::string& number) {
    if (const auto index = index_among(number, views.size())) return views[*index];
    std::string list = "The views are:";
    for (std::size_t k = 0; k < views.size(); ++k) list += fmt::format("\n  {:2}  {}", k, views[k].title);
    throw InputError(fmt::format("there is no view `{}`", abridged(number)), list, {result.path()});
}

std::vector<View> choose_page(std::vector<View> views, const std::string& name) {
    std::vector<std::string> pages;
    for (View& view : views) {
        if (view.page.empty()) view.page = "Views";
        if (std::ranges::count(pages, view.page) == 0) pages.push_back(view.page);
    }
    std::erase_if(views, [&](const View& view) { return lower_case(view.page) != lower_case(name); });
    if (views.empty())
        throw InputError(fmt::format("there is no page `{}`", abridged(name)), "The pages are: " + joined(pages) + ".");
    return views;
}

void select(const Result& result, const std::string& assignment, Position& position) {
    const auto parts = split(assignment, '=');
    std::vector<std::string> choices;
    for (const Selector& selector : result.presentation().selectors) {
        choices.push_back(fmt::format("{}={} to {}{}", selector.name, selector.counts_from,
                                      selector.count + selector.counts_from - 1,
                                      selector.summary.empty() ? "" : " or " + selector.summary));
        if (parts.size() != 2 || parts[0] != selector.name || parts[1].empty()) continue;
        const auto index = index_among(parts[1], selector.count + selector.counts_from);
        if (parts[1] != selector.summary && (!index || *index < selector.counts_from)) continue;
        position.selected[selector.name] = index ? *index - selector.counts_from : selector.count;
        return;
    }
    throw InputError(fmt::format("--select {} matches no selector of this result", abridged(assignment)),
                     "The choices are: " + joined(choices, "; ") + ".");
}

/// For a study, the single run that the views show.
std::shared_ptr<const Result> selected_run(const std::shared_ptr<const Result>& result,
                                           const std::vector<std::string>& selections) {
    Position point;
    for (const std::string& assignment : selections) {
        if (assignment.starts_with("axis_")) select(*result, assignment, point);
    }
    return as_shown(result, point);
}

ExportRequest request_for(const ExportFlags& flags) {
    ExportRequest request{.result = Result::open(flags.result),
                          .output = flags.output,
                          .all_frames = flags.frame == "all",
                          .font = flags.font,
                          .frames_per_second = flags.frames_per_second,
                          .bare = flags.bare,
                          .force = flags.force,
                          .unfinished = flags.unfinished};
    request.check_output();
    const Value project = flags.project.empty() ? Value() : parse_toml(read_project_text(flags.project), flags.project);
    if (!flags.project.empty())
        refuse_inputs(request.outputs(), files_named_by(read_project_text(flags.project), flags.project), {});
    request.result = reanalysed(request.result, project);
    const std::string name = replace_all(flags.dataset, "/results/", "");
    if (!name.empty() && !is_identifier(name)) request.result = with_formula(request.result, name);
    if (request.is_figure() || request.result->find(name) == nullptr)
        request.result = selected_run(request.result, flags.selections);
    const Result& result = *request.result;
    const auto views = [&] {
        return flags.project.empty()
                   ? result.views()
                   : views_of(project, &result, std::filesystem::path(flags.project).parent_path(), flags.project);
    };
    if (std::ranges::count(std::array{flags.dataset, flags.view, flags.page}, "") < 2)
        throw InputError("--dataset, --view and --page cannot be combined", "Give only one of them.");
    if (!flags.page.empty()) {
        if (!request.is_figure())
            throw InputError("a page can only be a figure or a movie", "Export the data of each --view.");
        request.page = choose_page(views(), flags.page);
    } else if (!flags.dataset.empty()) {
        if (!result.has_labels(name)) std::ignore = result.dataset(name);
        if (result.has_labels(name) && request.format() != "csv")
            throw InputError("`" + name + "` holds text", "Export it as .csv.");
        if (request.is_figure()) {
            const auto types = types_for(result, name);
            request.view = view_of(result, name, types[types[0] == Layer::Type::table ? 1 : 0]);
        } else {
            if (!flags.selections.empty())
                throw InputError("--select does not apply to a dataset, which is exported whole",
                                 "Remove it, or export a --view.");
            request.dataset = name;
        }
    } else if (!flags.view.empty() || (request.format() != "vti" && request.format() != "pvd")) {
        request.view = choose_view(result, views(), flags.view.empty() ? "0" : flags.view);
    }

    const std::size_t frames = result.frame_count();
    const auto frame = index_among(flags.frame.empty() || request.all_frames ? "-1" : flags.frame, frames);
    if (!frame && !flags.frame.empty()) {
        throw InputError(fmt::format("there is no frame `{}`", abridged(flags.frame)),
                         fmt::format("The result has {} frames, numbered from 0; `all` exports every frame.", frames),
                         {flags.result});
    }
    request.position.frame = frame.value_or(live_frame);
    for (const std::string& assignment : flags.selections) select(result, assignment, request.position);
    const bool is_vector = request.format() == "svg" || request.format() == "pdf";
    request.size = parse_figure_size(
        flags.size.empty() ? (is_vector ? (flags.page.empty() ? "86mm" : "178mm") : "1600x1200") : flags.size,
        flags.dots_per_inch, flags.font_points);
    if (std::isnan(flags.frames_per_second) || flags.frames_per_second < 0.1 || flags.frames_per_second > 240)
        throw InputError("--fps is out of range", "Give 0.1 to 240 frames per second.");
    return request;
}

}  // namespace

int export_result(char* program, const ExportFlags& flags) {
    ExportRequest request = request_for(flags);
    request.progress = [&stop = stop_on_signals()](double) { return !stop; };
    try {
        if (request.is_figure()) {
            window_function<void(char*, const ExportRequest&)>("orrery_export_figure")(program, request);
        } else {
            export_data(request);
        }
    } catch (const std::system_error& error) {
        throw RunError(fmt::format("{} cannot be written: {}", flags.output, error.code().message()));
    }
    const Result& result = *request.result;
    if (const std::string why = request.why_unfinished(); !why.empty()) fmt::print(stderr, "unfinished: {}\n", why);
    for (const std::string& line : caveats_of(read_result_header(result.path()).attributes))
        fmt::print(stderr, "{}\n", line);
    const std::string format = request.format();
    if (request.all_frames && format != "csv" && format != "npy" && format != "mp4" && format != "pvd") {
        fmt::print("{} to {}\n", request.numbered(0, format).string(),
                   request.numbered(result.frame_count() - 1, format).filename().string());
        return done;
    }
    if (const Dataset* dataset = result.find(request.dataset); dataset != nullptr && flags.frame.empty() &&
                                                               format != "pvd" && result.has_frames(*dataset) &&
                                                               dataset->shape.size() > 1)
        fmt::print(stderr, "exported the last of {} frames; --frame all exports every frame\n", result.frame_count());
    fmt::print("{}\n", flags.output);
    return done;
}

int pack(const PackFlags& flags) {
    const PackContents contents(read_project_text(flags.project), flags.project,
                                {flags.results.begin(), flags.results.end()});
    orrery::pack(contents, {flags.output, flags.force, flags.allows_outside,
                            [&stop = stop_on_signals()](double) { return !stop; }});
    for (const std::string& file : contents.outside) fmt::print(stderr, "included {}\n", file);
    std::vector<std::string> names{contents.project_name};
    for (const auto& [name, source] : contents.files) names.push_back(name);
    fmt::print("{}: {}\n", flags.output, joined(names));
    return done;
}

}  // namespace orrery::cli

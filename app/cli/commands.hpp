#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/devices/survey_request.hpp"
#include "app/export/export_request.hpp"
#include "app/run/run.hpp"

/// Each command returns its exit status, or throws one of the errors of error.hpp.
namespace orrery::cli {

enum ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, backend_unavailable = 3, interrupted = 130 };

/// The flags that select a project and override its keys.
struct ProjectFlags {
    std::string file;
    std::optional<std::string> backend, device, precision, threads;
    std::vector<std::string> assignments, accept;

    [[nodiscard]] Project load(const BeforeInputs& before_inputs = {}) const;

    /// These flags as command-line arguments, without the file.
    [[nodiscard]] std::vector<std::string> as_arguments() const;
    [[nodiscard]] std::filesystem::path default_output() const;
};

struct SubmitFlags {
    std::size_t shards = 0;
    bool is_dry_run = false;
    std::vector<std::string> sbatch_options;
};

struct ExportFlags {
    std::string result, output, dataset, view, page, project, frame, size;
    std::string font = default_font;
    std::vector<std::string> selections;
    double dots_per_inch = 0, frames_per_second = 25, font_points = default_font_points;
    bool bare = false, force = false, unfinished = false;
};

struct PackFlags {
    std::string project, output;
    std::vector<std::string> results;
    bool force = false, allows_outside = false;
};

/// Loads the window module and looks up a symbol in it.
void* window_symbol(const char* name);

template <class Function>
Function* window_function(const char* name) {
    return reinterpret_cast<Function*>(window_symbol(name));
}

int run(ProjectFlags flags, RunOptions options, const std::optional<std::string>& shard, bool json);
int merge(const std::vector<std::string>& parts, const std::string& output, bool force, bool update);
int submit(const ProjectFlags& flags, const RunOptions& options, const SubmitFlags& asked);
int check(const ProjectFlags& flags);
int verify(const ProjectFlags& flags, const RunOptions& options, std::optional<double> tolerance, bool json);
int converge(const ProjectFlags& flags, RunOptions options, const std::vector<std::string>& datasets,
             std::optional<double> tolerance, bool json);
int devices(const SurveyRequest& flags, bool json);
int models(const std::string& name, bool json);
int copy_example(const std::string& name, const std::string& destination);
int export_result(char* program, const ExportFlags& flags);
int pack(const PackFlags& flags);
int open_window(char* program, const std::string& file);

}  // namespace orrery::cli

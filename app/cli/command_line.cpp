#include "app/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "app/cli/commands.hpp"
#include "app/export/export_request.hpp"
#include "app/version.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

void add_project_flags(CLI::App& command, cli::ProjectFlags& flags) {
    command.add_option("PROJECT", flags.file, "A .orrery file")->required()->type_name("");
    command.add_option("--backend", flags.backend, "auto, cpu, gpu, cuda or vulkan")->type_name("NAME");
    command.add_option("--device", flags.device, "The device's index within its backend")->type_name("N");
    command.add_option("--precision", flags.precision, "float32 or float64")->type_name("NAME");
    command.add_option("--threads", flags.threads, "CPU threads; 0 for all")->type_name("N");
    command.add_option("--set", flags.assignments, "Change a key, as in parameters.g=250; may be repeated")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

void add_device_flags(CLI::App& command, cli::DeviceFlags& flags) {
    const auto add_trial = [&](const char* name, std::optional<std::vector<std::string>>& names, const char* help) {
        const auto take = [&names](const std::vector<std::string>& given) { names = given; };
        return command.add_option_function<std::vector<std::string>>(name, take, help)->expected(0, -1);
    };
    add_trial("--selftest", flags.selftest, "Hold each usable GPU against the CPU")->type_name("[PROBLEM]");
    add_trial("--benchmark", flags.benchmark, "Time each against the CPU, at growing sizes")->type_name("[MODEL]");
    command.add_flag("--save", flags.save, "Also try workgroup sizes, and let `auto` follow the benchmark");
    command.add_flag("--report", flags.report, "All that a bug report needs, with the self-test");
    command.add_option("--backend", flags.backend, "Try only cuda or vulkan")->type_name("NAME");
    command.add_option("--device", flags.device, "Try only the device of this index")->type_name("N");
    command.add_option("--precision", flags.precision, "Try only float32 or float64")->type_name("NAME");
}

void add_export_flags(CLI::App& command, cli::ExportFlags& flags) {
    command.add_option("RESULT", flags.result, "A .h5 file")->required()->type_name("");
    command.add_option("-o,--output", flags.output, "Its extension is the format: png svg pdf mp4 csv npy vti pvd")
        ->required()
        ->type_name("OUT");
    command.add_option("--dataset", flags.dataset, "A dataset, in place of a view")->type_name("NAME");
    command.add_option("--view", flags.view, "Of the project's views, or else the model's, from 0")->type_name("N");
    command.add_option("--frame", flags.frame, "From 0, or all; by default the last")->type_name("N");
    command.add_option("--select", flags.selections, "Set a selector, as in component=2; may be repeated")
        ->type_name("NAME=N")
        ->allow_extra_args(false);
    command.add_option("--size", flags.size, "1600x1200, 86mm or 86x60mm")->type_name("SIZE");
    command.add_option("--dpi", flags.dots_per_inch, "Dots per inch; 600 for a size in mm")->type_name("N");
    command.add_option("--fps", flags.frames_per_second, "A movie's frames a second; by default 25")->type_name("N");
    command.add_flag("--bare", flags.bare, "Only the picture: no title, axes or colour bar");
}

/// `orrery rnu x.orrery` and `orrery rnu` are slips, not files to open.
void refuse_mistyped_command(const CLI::App& app, const std::string& word) {
    if (word.starts_with('-') || word.find_first_of("./") != std::string::npos || std::filesystem::exists(word)) return;
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    if (std::ranges::count(names, word) > 0) return;
    throw InputError(fmt::format("`{}` is neither a command nor a file", abridged(word)),
                     suggestion(word, names) + "The commands are: " + joined(names) + ".");
}

int dispatch(int argc, char** argv) {
    CLI::App app("Orrery: configure, run and watch simulations. Without a command it opens the window.", "orrery");
    app.set_version_flag("--version", std::string("orrery ") + program_version());
    app.require_subcommand(0, 1);
    app.footer(
        "Exit status: 0 done; 1 the run failed; 2 bad usage, project or data; 3 backend unavailable; 130 interrupted.");
    std::string file, name, output;
    cli::ProjectFlags flags;
    cli::ExportFlags export_flags;
    cli::DeviceFlags device_flags;
    std::vector<std::string> results;
    RunOptions options;
    bool json = false;
    app.add_option("FILE", file, "A project or a result to open in the window")->type_name("");

    CLI::App* run = app.add_subcommand("run", "Run a project and write its result");
    CLI::App* check =
        app.add_subcommand("check", "Validate a project; show its size, its memory and the device that would run it");
    CLI::App* verify =
        app.add_subcommand("verify", "Run a project, and show each dataset's error against the CPU in float64");
    CLI::App* devices = app.add_subcommand("devices", "List, test and measure the CPU and the GPUs");
    CLI::App* models = app.add_subcommand("models", "List the models, or one model's keys and results");
    CLI::App* copy = app.add_subcommand("new", "Copy a built-in example; without a name, list them");
    CLI::App* exporting = app.add_subcommand("export", "Make a figure, a movie or a data file from a result");
    CLI::App* pack = app.add_subcommand("pack", "Pack a project and its data for a colleague");
    add_export_flags(*exporting, export_flags);
    pack->add_option("PROJECT", name, "A .orrery file")->required()->type_name("");
    pack->add_option("-o,--output", output, "A .zip, or a new folder")->required()->type_name("OUT.zip");
    pack->add_option("--with", results, "A result to pack too; may be repeated")
        ->type_name("RESULT.h5")
        ->allow_extra_args(false);
    for (CLI::App* command : {run, check, verify}) add_project_flags(*command, flags);
    run->add_option("-o,--output", output, "The result; by default PROJECT with .h5")->type_name("RESULT.h5");
    run->add_flag("--resume", options.resume, "Go on from the result's checkpoint");
    run->add_option("--max-time", options.max_seconds, "Stop after this long, with a checkpoint")->type_name("SECONDS");
    run->add_flag("--force", options.force, "Replace an existing result");
    run->add_flag("--verbose", options.verbose, "Also note times, compilations, transfers and device memory");
    for (CLI::App* command : {run, verify})
        command->add_flag_callback(
            "--allow-kernel-source", [&] { options.allows_source = any_source; },
            "Let the project's own CUDA or GLSL run");
    add_device_flags(*devices, device_flags);
    models->add_option("MODEL", name)->type_name("");
    copy->add_option("EXAMPLE", name)->type_name("");
    copy->add_option("PATH", output, "A file or a folder; by default EXAMPLE.orrery")->type_name("");
    for (CLI::App* command : {run, verify, devices, models}) command->add_flag("--json", json, "Print one JSON object");

    if (argc > 1) refuse_mistyped_command(app, argv[1]);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? cli::done : cli::bad_input;
    }
    if (!file.empty() && !app.get_subcommands().empty())
        throw InputError("`" + file + "` is one argument too many", "See `orrery --help`.");
    if (!(options.max_seconds >= 0)) throw InputError("--max-time is negative", "Give a number of seconds.");
    options.output = output;

    if (run->parsed()) return cli::run(flags, options, json);
    if (check->parsed()) return cli::check(flags);
    if (verify->parsed()) return cli::verify(flags, options, json);
    if (devices->parsed()) return cli::devices(device_flags, json);
    if (models->parsed()) return cli::models(name, json);
    if (copy->parsed()) return cli::copy_example(name, output);
    if (exporting->parsed()) return cli::export_result(argv[0], export_flags);
    if (pack->parsed()) return cli::pack(name, results, output);
    return cli::open_window(argv[0], file);
}

}  // namespace

int run_command_line(int argc, char** argv) {
    const auto report = [](const char* message, int status) {
        std::fprintf(stderr, "orrery: %s\n", message);
        return status;
    };
    try {
        return dispatch(argc, argv);
    } catch (const InputError& error) {
        return report(error.what(), cli::bad_input);
    } catch (const Cancelled& error) {
        return report(error.what(), cli::interrupted);
    } catch (const BackendError& error) {
        return report(error.what(), cli::backend_unavailable);
    } catch (const std::bad_alloc&) {
        return report("out of memory", cli::failed);
    } catch (const std::exception& error) {
        return report(error.what(), cli::failed);
    }
}

}  // namespace orrery

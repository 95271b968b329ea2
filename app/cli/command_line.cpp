#include "app/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "app/cli/commands.hpp"
#include "app/cli/terminal.hpp"
#include "app/export/export_request.hpp"
#include "app/project/error_report.hpp"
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
    command
        .add_option("--accept", flags.accept,
                    "Continue if this accuracy check fails: step, resolution, edge, convergence, range, precision")
        ->type_name("CHECK")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("--set", flags.assignments, "Override a key, as in parameters.g=250; may be repeated")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

void add_device_flags(CLI::App& command, SurveyRequest& flags) {
    const auto add_trial = [&](const char* name, std::optional<std::vector<std::string>>& names, const char* help) {
        const auto take = [&names](const std::vector<std::string>& given) { names = given; };
        return command.add_option_function<std::vector<std::string>>(name, take, help)->expected(0, -1);
    };
    add_trial("--selftest", flags.selftest, "Compare each usable GPU's results with the CPU's")->type_name("[PROBLEM]");
    add_trial("--benchmark", flags.benchmark, "Time each GPU against the CPU at increasing sizes")
        ->type_name("[MODEL]");
    command
        .add_option("--longest", flags.longest,
                    "Increase the benchmark's size until a run takes this long; by default 0.4")
        ->check(CLI::Range(0.0, 3600.0).description(""))
        ->type_name("SECONDS");
    command.add_flag("--save", flags.save, "Also tune workgroup sizes, and save the benchmark for `auto` to use");
    command.add_flag("--ceilings", flags.ceilings, "Measure each GPU's bandwidth, arithmetic throughput and latencies");
    command.add_flag("--report", flags.report, "Print the details for a bug report, including the self-test");
    command.add_option("--backend", flags.backend, "Test only this backend: cuda or vulkan")->type_name("NAME");
    command.add_option("--device", flags.device, "Test only the device with this index")->type_name("N");
    command.add_option("--precision", flags.precision, "Test only this precision: float32 or float64")
        ->type_name("NAME");
}

void add_export_flags(CLI::App& command, cli::ExportFlags& flags) {
    command.add_option("RESULT", flags.result, "A .h5 file")->required()->type_name("");
    command
        .add_option("-o,--output", flags.output,
                    "The output file; its extension selects the format: png svg pdf mp4 csv npy vti pvd")
        ->required()
        ->type_name("OUT");
    command.add_option("--dataset", flags.dataset, "Export a dataset instead of a view")->type_name("NAME");
    command.add_option("--view", flags.view, "The view's index, from 0, among the project's views or else the model's")
        ->type_name("N");
    command.add_option("--page", flags.page, "Export all views of this page as one figure, with panel letters")
        ->type_name("NAME");
    command.add_option("--project", flags.project, "Use this project's views and analysis in place of the stored ones")
        ->type_name("PROJECT");
    command.add_option("--frame", flags.frame, "The frame's index, from 0, or all; by default the last")
        ->type_name("N");
    command.add_option("--select", flags.selections, "Set a selector, as in component=2; may be repeated")
        ->type_name("NAME=N")
        ->allow_extra_args(false);
    command.add_option("--size", flags.size, "1600x1200, 86mm or 86x60mm")->type_name("SIZE");
    command.add_option("--dpi", flags.dots_per_inch, "Dots per inch; 600 for a size in mm")->type_name("N");
    command.add_option("--font", flags.font, "The font family; by default DejaVu Sans")->type_name("NAME");
    command.add_option("--font-size", flags.font_points, "The size of text in points; by default 8")->type_name("N");
    command.add_option("--fps", flags.frames_per_second, "Frames per second of a movie; by default 25")->type_name("N");
    command.add_flag("--bare", flags.bare, "Draw only the picture, without title, axes or colour bar");
    command.add_flag("--unfinished", flags.unfinished,
                     "Export a run that was interrupted, has failed or is still running");
    command.add_flag("--force", flags.force, "Replace a file that Orrery did not create");
}

void add_pack_flags(CLI::App& command, cli::PackFlags& flags) {
    command.add_option("PROJECT", flags.project, "A .orrery file")->required()->type_name("");
    command.add_option("-o,--output", flags.output, "A .zip, or a new folder")->required()->type_name("OUT.zip");
    command.add_option("--with", flags.results, "Also pack this result; may be repeated")
        ->type_name("RESULT.h5")
        ->allow_extra_args(false);
    command.add_flag("--allow-outside", flags.allows_outside, "Include data files from outside the project's folder");
    command.add_flag("--force", flags.force, "Replace a zip that Orrery did not create");
}

/// Treats `orrery rnu x.orrery` and `orrery rnu` as typos, not as files to open.
void refuse_mistyped_command(const CLI::App& app, const std::string& word) {
    if (word.starts_with('-') || word.find_first_of("./") != std::string::npos || std::filesystem::exists(word)) return;
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    if (std::ranges::count(names, word) > 0) return;
    throw InputError(fmt::format("`{}` is neither a command nor a file", abridged(word)),
                     suggestion(word, names) + "The commands are: " + joined(names) + ".");
}

/// The parsed flags of all commands.
struct Arguments {
    std::string file, name, output;
    std::optional<std::string> shard;
    cli::ProjectFlags project;
    cli::ExportFlags exporting;
    cli::PackFlags packing;
    SurveyRequest devices;
    cli::SubmitFlags submit;
    std::vector<std::string> results, datasets;
    RunOptions options;
    std::optional<double> tolerance;
    bool json = false, update = false;
};

void add_running_commands(CLI::App& app, Arguments& to) {
    CLI::App* run = app.add_subcommand("run", "Run a project and write its result");
    CLI::App* check =
        app.add_subcommand("check", "Validate a project; show its size, its memory and the device that would run it");
    CLI::App* verify =
        app.add_subcommand("verify", "Run a project, and show each dataset's error against the CPU in float64");
    CLI::App* converge = app.add_subcommand(
        "converge", "Rerun a project with each numerical setting refined, and show how much the results change");
    CLI::App* submit = app.add_subcommand("submit", "Submit a project to Slurm; options after -- go to sbatch");
    CLI::App* merge = app.add_subcommand("merge", "Merge the shards of a sweep");
    for (CLI::App* command : {run, check, verify, converge, submit}) add_project_flags(*command, to.project);
    for (CLI::App* command : {run, submit})
        command->add_option("-o,--output", to.output, "The result file; by default PROJECT with the extension .h5")
            ->type_name("RESULT.h5");
    run->add_flag("--resume", to.options.resume,
                  "Continue from the result's checkpoint, or with a sweep's missing points");
    run->add_option("--max-time", to.options.max_seconds, "Write a checkpoint and stop after this long")
        ->type_name("SECONDS");
    run->add_option("--shard", to.shard, "Run shard I (from 0) of N of a sweep, or auto. {shard} in -o stands for I")
        ->type_name("I/N");
    run->add_flag("--verbose", to.options.verbose, "Also report timings, compilations, transfers and device memory");
    verify
        ->add_option("--tolerance", to.tolerance,
                     "The largest relative error that passes; by default 1e-8 in float64 and 1e-3 in float32")
        ->type_name("ERROR");
    converge->add_option("--tolerance", to.tolerance, "The largest relative change that passes; by default 0.01")
        ->type_name("CHANGE");
    converge->add_option("--dataset", to.datasets, "Check only this dataset; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    submit
        ->add_option("--shards", to.submit.shards,
                     "Run a sweep as a job array of this size and a merge job; by default as one job")
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->type_name("N");
    submit->add_flag("--dry-run", to.submit.is_dry_run,
                     "Print the sbatch commands and their scripts without submitting them");
    merge->add_option("SHARD", to.results, "The shards' .h5 files")->required()->type_name("");
    merge->add_option("-o,--output", to.output, "The merged result")->required()->type_name("RESULT.h5");
    merge->add_flag("--update", to.update, "Replace an existing result only if it belongs to the same study");
    for (CLI::App* command : {run, submit, merge})
        command->add_flag("--force", to.options.force, "Replace an existing result");
    for (CLI::App* command : {run, verify, converge, submit})
        command->add_flag_callback(
            "--allow-kernel-source", [&to] { to.options.allows_source = any_source; },
            "Allow the project's own CUDA or GLSL source to run");
    for (CLI::App* command : {run, verify, converge}) command->add_flag("--json", to.json, "Print one JSON object");
}

void add_other_commands(CLI::App& app, Arguments& to) {
    CLI::App* devices = app.add_subcommand("devices", "List, test and measure the CPU and the GPUs");
    CLI::App* models = app.add_subcommand("models", "List the models, or one model's keys and results");
    CLI::App* copy =
        app.add_subcommand("new", "Write a blank project of a model, or copy an example; without a name, list them");
    add_export_flags(*app.add_subcommand("export", "Export a figure, a movie or a data file from a result"),
                     to.exporting);
    add_pack_flags(*app.add_subcommand("pack", "Pack a project and its data for a colleague"), to.packing);
    add_device_flags(*devices, to.devices);
    models->add_option("MODEL", to.name)->type_name("");
    copy->add_option("NAME", to.name, "A model or an example")->type_name("");
    copy->add_option("PATH", to.output, "A file or a folder; by default NAME.orrery")->type_name("");
    for (CLI::App* command : {devices, models}) command->add_flag("--json", to.json, "Print one JSON object");
}

int run_command(const CLI::App& app, const Arguments& given, char* program) {
    if (app.got_subcommand("run")) return cli::run(given.project, given.options, given.shard, given.json);
    if (app.got_subcommand("check")) return cli::check(given.project);
    if (app.got_subcommand("verify")) return cli::verify(given.project, given.options, given.tolerance, given.json);
    if (app.got_subcommand("converge"))
        return cli::converge(given.project, given.options, given.datasets, given.tolerance, given.json);
    if (app.got_subcommand("submit")) return cli::submit(given.project, given.options, given.submit);
    if (app.got_subcommand("merge")) return cli::merge(given.results, given.output, given.options.force, given.update);
    if (app.got_subcommand("devices")) return cli::devices(given.devices, given.json);
    if (app.got_subcommand("models")) return cli::models(given.name, given.json);
    if (app.got_subcommand("new")) return cli::copy_example(given.name, given.output);
    if (app.got_subcommand("export")) return cli::export_result(program, given.exporting);
    if (app.got_subcommand("pack")) return cli::pack(given.packing);
    return cli::open_window(program, given.file);
}

int dispatch(int argc, char** argv) {
    CLI::App app("Orrery: configure, run and watch simulations. Without a command it opens the window.", "orrery");
    app.set_version_flag("--version", std::string("orrery ") + program_version());
    app.require_subcommand(0, 1);
    app.footer(
        "Exit status: 0 done; 1 the run or a check failed; 2 bad usage, project or data; 3 backend unavailable; 130 "
        "interrupted.");
    Arguments given;
    app.add_option("FILE", given.file, "A project or a result to open in the window")->type_name("");
    add_running_commands(app, given);
    add_other_commands(app, given);

    if (argc > 1) refuse_mistyped_command(app, argv[1]);
    if (argc > 1 && std::string_view(argv[1]) == "submit") {
        char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
        given.submit.sbatch_options.assign(std::min(dashes + 1, argv + argc), argv + argc);
        argc = static_cast<int>(dashes - argv);
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? cli::done : cli::bad_input;
    }
    if (!given.file.empty() && !app.get_subcommands().empty())
        throw InputError("`" + given.file + "` is an unexpected argument", "See `orrery --help`.");
    if (!(given.options.max_seconds >= 0)) throw InputError("--max-time is negative", "Give a number of seconds.");
    if (given.tolerance && !(*given.tolerance >= 0))
        throw InputError("--tolerance must be a number of 0 or more", "Give a relative error, such as 1e-6, or inf.");
    given.options.output = given.output;

    const auto print_as_json = [&](const char* status, const InputError& error) {
        if (given.json)
            fmt::print("{}\n", json_text({{"status", status}, {"error", error_report(error.what(), &error)}}));
    };
    try {
        return run_command(app, given, argv[0]);
    } catch (const InputError& error) {
        print_as_json("refused", error);
        throw;
    } catch (const ProjectError& error) {
        print_as_json("failed", error.reason());
        throw;
    }
}

}  // namespace

int run_command_line(int argc, char** argv) {
    const auto report = [](const char* message, int status) {
        cli::print_error(message);
        return status;
    };
    try {
        return dispatch(argc, argv);
    } catch (const InputError& error) {
        cli::print_error(error);
        return cli::bad_input;
    } catch (const ProjectError& error) {
        cli::print_error(error.reason());
        return cli::failed;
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

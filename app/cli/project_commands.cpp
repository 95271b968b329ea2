#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "app/cli/commands.hpp"
#include "app/cli/terminal.hpp"
#include "app/project/error_report.hpp"
#include "app/results/caveats.hpp"
#include "app/run/early_opening.hpp"
#include "app/run/output.hpp"
#include "app/run/verify.hpp"
#include "app/study/study.hpp"
#include "app/study/sweep/shard.hpp"
#include "app/views/study/study_result.hpp"
#include "app/views/summary.hpp"
#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"
#include "models/data/dates.hpp"

namespace orrery::cli {
namespace {

void apply_shard(const Shard& shard, ProjectFlags& flags, std::filesystem::path& output) {
    const Project whole = flags.load();
    if (!whole.study || whole.study->points() == 0)
        throw InputError("only a sweep can be divided into shards", "Leave out --shard.", {flags.file});
    flags.assignments.push_back(fmt::format("study.shard=[{}, {}]", shard.index, shard.count));
    if (output.empty()) output = flags.default_output().replace_extension(".part-{shard}.h5");
    output.replace_filename(replace_all(output.filename(), "{shard}", std::to_string(shard.index)));
}

/// Empty for a sweep, whose points each have their own.
std::vector<SummaryRow> summary_in(const std::filesystem::path& path) {
    try {
        const auto result = Result::open(path);
        if (result->catalogue().kind != Catalogue::Kind::sweep) return summary_of(as_shown(result, {}));
    } catch (const InputError& error) {
        fmt::print(stderr, "no summary: {}\n", error.cause());
    }
    return {};
}

void print_summary(const std::vector<SummaryRow>& rows) {
    for (const auto& [name, label, units, values] : rows) {
        const std::string text = is_dated(units)
                                     ? format_date(values[0]) + " UTC"
                                     : fmt::format("{:.7g} {}", fmt::join(values, ", "), units == "1" ? "" : units);
        fmt::print("  {:<30} {}\n", label, trimmed(text));
    }
}

/// `--accept` adds to the checks that the project or a `--set` already accepts.
Override accept_override(const std::vector<std::string>& names, const std::vector<Override>& others,
                         const Value& tree) {
    const KeyPath path{"compute", "accept"};
    Value before = tree.find(path) != nullptr ? *tree.find(path) : Value{Value::List()};
    for (const Override& other : others) {
        if (other.path == path) before = *parse_toml("value = " + other.value, "command line").find("value");
    }
    Value::List all = before.as<Value::List>() != nullptr ? *before.as<Value::List>() : Value::List{before};
    for (const std::string& name : names) all.push_back({name});
    return {path, to_toml(Value{all})};
}

}  // namespace

Project ProjectFlags::load(const BeforeInputs& before_inputs) const {
    std::vector<Override> overrides;
    overrides.reserve(assignments.size());
    for (const std::string& assignment : assignments) overrides.push_back(parse_override(assignment));
    for (const auto& [key, flag] :
         {std::pair{"backend", &backend}, {"device", &device}, {"precision", &precision}, {"threads", &threads}}) {
        if (flag->has_value()) overrides.push_back({{"compute", key}, as_toml_value(flag->value_or(""))});
    }
    const std::string text = read_project_text(file);
    if (!accept.empty()) overrides.push_back(accept_override(accept, overrides, parse_toml(text, file)));
    return {text, file, overrides, {}, {}, before_inputs};
}

std::vector<std::string> ProjectFlags::as_arguments() const {
    std::vector<std::string> words;
    for (const std::string& assignment : assignments) words.push_back("--set=" + assignment);
    for (const auto& [key, flag] :
         {std::pair{"backend", &backend}, {"device", &device}, {"precision", &precision}, {"threads", &threads}}) {
        if (flag->has_value()) words.push_back(fmt::format("--{}={}", key, flag->value_or("")));
    }
    for (const std::string& name : accept) words.push_back("--accept=" + name);
    return words;
}

std::filesystem::path ProjectFlags::default_output() const {
    return std::filesystem::path(file).replace_extension(".h5");
}

int run(ProjectFlags flags, RunOptions options, const std::optional<std::string>& shard, bool json) {
    options.stop = &stop_on_signals();
    if (shard) apply_shard(parse_shard(*shard), flags, options.output);
    EarlyOpening opening;
    const Project project = flags.load(opening.before_inputs());
    if (options.output.empty()) options.output = flags.default_output();
    const RunOutcome outcome = [&] {
        Terminal terminal;
        return run_project(project, options, {&terminal});
    }();

    const Attributes& attributes = outcome.attributes;
    const std::string path = options.output.string();
    if (outcome.reason) {
        print_error(*outcome.reason);
    } else if (!outcome.error.empty()) {
        print_error(outcome.error.c_str());
    }
    const auto summary = attributes.status == "complete" ? summary_in(options.output) : std::vector<SummaryRow>();
    if (json) {
        Json object{{"result", path}, {"summary", Json::object()}};
        for (const SummaryRow& row : summary)
            object["summary"][row.name] = {{"value", row.values.size() == 1 ? Json(row.values[0]) : Json(row.values)},
                                           {"units", row.units}};
        for_each_attribute(attributes, [&](const char* name, const auto& value) { object[name] = value; });
        if (!outcome.error.empty())
            object["error"] = error_report(outcome.error, outcome.reason ? &*outcome.reason : nullptr);
        fmt::print("{}\n", json_text(object));
    } else if (outcome.was_already_complete) {
        fmt::print("{} is already complete\n", path);
    } else if (attributes.status == "complete") {
        const std::string accepted = checks_named_in(attributes.accepted);
        fmt::print("{}: complete in {} on {}, {}{}\n", path, format_duration(attributes.compute_seconds),
                   attributes.backend, attributes.precision, accepted.empty() ? "" : "; accepted: " + accepted);
    } else if (outcome.error.starts_with(lost_result_prefix)) {
        fmt::print("{}: {}\n", path, attributes.status);
    } else {
        fmt::print("{}: {}; what was computed is kept{}\n", path, attributes.status,
                   outcome.error.empty() ? ". Continue with --resume" : "");
    }
    if (!json) print_summary(summary);
    if (attributes.status == "complete") return done;
    return outcome.error.empty() ? interrupted : failed;
}

int check(const ProjectFlags& flags) {
    const Project project = flags.load();
    const Plan plan(project);
    require_disk(flags.file, plan);
    fmt::print("{}: valid\nmodel    {}\nproblem  {}, {}\nmemory   about {}\nresult   {}\ndevice   {}\n", flags.file,
               project.model->name, plan.demand.description, name_of(project.compute.precision),
               format_bytes(plan.memory_bytes()), format_bytes(plan.result_bytes), plan.where_and_why());
    if (!plan.source().empty())
        fmt::print(stderr, "it would run source code from the project, which needs --allow-kernel-source\n");
    for (const std::string& note : plan.remarks.notes) fmt::print(stderr, "{}\n", note);
    for (const std::string& warning : plan.remarks.warnings) Terminal().note(std::string(warning_prefix) + warning);
    Accepted accepted;
    for (const Violation& violation : plan.remarks.violations) accepted.add(violation);
    for (const std::string& line : accepted.lines()) fmt::print(stderr, "{}{}\n", accepted_prefix, line);
    return done;
}

int verify(const ProjectFlags& flags, const RunOptions& options, std::optional<double> tolerance, bool json) {
    const Project project = flags.load();
    const Verification found = [&] {
        Terminal terminal;
        return orrery::verify(project, options, {&terminal});
    }();
    const double allowed = tolerance.value_or(default_tolerance(project.compute.precision));
    const bool passed = found.worst_error() <= allowed;
    if (json) {
        Json object{{"backend", found.run.backend}, {"device", found.run.device}, {"precision", found.run.precision},
                    {"error", found.worst_error()}, {"tolerance", allowed},       {"passed", passed}};
        for (const auto& [dataset, error] : found.errors) {
            object["datasets"].push_back({{"name", dataset.name},
                                          {"error", error.relative},
                                          {"largest_difference", error.largest},
                                          {"counts", !dataset.diagnostic}});
        }
        fmt::print("{}\n", json_text(object));
        return passed ? done : failed;
    }
    fmt::print("{} in {} against cpu in float64\n{:<24} {:>14} {:>19}\n", found.run.backend, found.run.precision,
               "dataset", "relative error", "largest difference");
    for (const auto& [dataset, error] : found.errors) {
        const char* verdict = dataset.diagnostic ? "  not counted" : (error.relative <= allowed ? "" : "  FAILED");
        if (std::isfinite(error.relative)) {
            fmt::print("{:<24} {:>14.1e} {:>19.1e}{}\n", dataset.name, error.relative, error.largest, verdict);
        } else {
            fmt::print("{:<24} differs in shape, or in where it is finite{}\n", dataset.name, verdict);
        }
    }
    if (passed) {
        fmt::print("Passed: no error is above the tolerance, {:g}.\n", allowed);
        return done;
    }
    fmt::print(
        "Failed: an error is above the tolerance, {:g}. A chaotic run diverges between any two devices: shorten it, or "
        "set --tolerance.\n",
        allowed);
    return failed;
}

}  // namespace orrery::cli

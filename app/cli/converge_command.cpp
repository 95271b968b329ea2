#include <fmt/format.h>

#include "app/cli/commands.hpp"
#include "app/cli/terminal.hpp"
#include "app/project/error_report.hpp"
#include "app/run/convergence.hpp"
#include "compute/system/machine.hpp"

namespace orrery::cli {
namespace {

/// Shows progress but no notes, since every refined run would repeat them.
class ProgressOnly : public Terminal {
public:
    void note(const std::string& /*text*/) override {}
    void announce(const std::string& text) { Terminal::note(text); }
};

void print_json(const Convergence& found, double tolerance) {
    const RefinedRun* worst = found.limiting();
    Json object{{"passed", found.passes(tolerance)},
                {"tolerance", tolerance},
                {"change", worst != nullptr ? Json(worst->largest_change().second) : Json()},
                {"limited_by", worst != nullptr ? Json(worst->refinement.edits.at(0).key) : Json()}};
    for (const RefinedRun& run : found.runs) {
        object["refinements"].push_back({{"name", run.refinement.name},
                                         {"set", fix_report(run.refinement.edits)},
                                         {"changes", run.changes},
                                         {"error", run.error.empty() ? Json() : Json(run.error)}});
    }
    fmt::print("{}\n", json_text(object));
}

void print_table(const Convergence& found, double tolerance) {
    const auto width = [](const RefinedRun& run) { return std::max<std::size_t>(run.refinement.name.size(), 8) + 2; };
    fmt::print("{:<24}", "relative change with");
    for (const RefinedRun& run : found.runs) fmt::print("{:>{}}", run.refinement.name + " ", width(run));
    for (const std::string& name : found.datasets) {
        fmt::print("\n{:<24}", name);
        for (const RefinedRun& run : found.runs) {
            const auto change = run.changes.find(name);
            const std::string cell = change == run.changes.end() ? "- "
                                                                 : fmt::format("{:.1e}{}", change->second,
                                                                               change->second > tolerance ? '!' : ' ');
            fmt::print("{:>{}}", cell, width(run));
        }
    }
    fmt::print("\n{}\n", found.verdict(tolerance));
    if (const RefinedRun* worst = found.limiting(); worst != nullptr && worst->largest_change().second > tolerance)
        fmt::print("Try: {}\n", flags_for(worst->refinement.edits));
}

}  // namespace

int converge(const ProjectFlags& flags, RunOptions options, const std::vector<std::string>& datasets,
             std::optional<double> tolerance, bool json) {
    const std::atomic<bool>& stop = stop_on_signals();
    options.stop = &stop;
    Convergence found;
    try {
        ProgressOnly terminal;
        found = check_convergence(flags.load(),
                                  {datasets, options, {&terminal}, [&](const Convergence&, const std::string& next) {
                                       terminal.announce("running: " + next);
                                   }});
    } catch (const RunError&) {
        if (stop) return interrupted;
        throw;
    }
    const double allowed = tolerance.value_or(default_convergence_tolerance);
    json ? print_json(found, allowed) : print_table(found, allowed);
    return found.passes(allowed) ? done : failed;
}

}  // namespace orrery::cli

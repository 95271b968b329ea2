#include "app/run/output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/project/changes.hpp"
#include "app/version.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

/// The tables that decide the numbers.
Value physics_of(const Value& tree) {
    return tables_of(tree, {"parameters", "setup"});
}

/// The order of keys means nothing.
Value sorted(Value value) {
    if (auto* table = std::get_if<Value::Table>(&value.content)) {
        std::ranges::sort(*table, {}, &Value::Entry::name);
        for (auto& entry : *table) entry.value = sorted(std::move(entry.value));
    } else if (auto* list = std::get_if<Value::List>(&value.content)) {
        for (Value& item : *list) item = sorted(std::move(item));
    }
    return value;
}

void refuse_if_an_input(const Project& project, const fs::path& path) {
    std::error_code absent;
    const auto same = [&](const fs::path& other) { return fs::equivalent(path, other, absent); };
    if (same(project.path) || std::ranges::any_of(project.inputs, same, &InputFile::path)) {
        throw InputError("the output is also an input of this run", "Name another with -o.", {path});
    }
}

std::unique_ptr<LockedFile> lock_existing(const fs::path& path) {
    if (!fs::is_regular_file(path)) throw InputError("the output is not a file", "Name a file with -o.", {path});
    try {
        auto lock = std::make_unique<LockedFile>(path);
        if (lock->held_by_another())
            throw InputError("another run is writing this result", "Wait for it, or name another with -o.", {path});
        return lock;
    } catch (const std::system_error& error) {
        throw InputError("the result cannot be changed: " + error.code().message(), "Name another with -o.", {path});
    }
}

void refuse_if_changed(const ResultHeader& earlier, const Project& project, const Attributes& now,
                       const fs::path& path) {
    std::vector<std::string> changes;
    const auto shown = [](const Value& value) { return value.is_absent() ? "absent" : abridged(to_toml(value)); };
    for (const auto& [key, before, after] :
         differences(physics_of(parse_toml(earlier.project, path)), physics_of(project.tree)))
        changes.push_back(fmt::format("{} was {}, and is {}", joined(key, "."), shown(before), shown(after)));
    const auto compare = [&](const char* name, const auto& before, const auto& after) {
        if (before != after) changes.push_back(fmt::format("{} was {}, and is {}", name, before, after));
    };
    compare("model", earlier.attributes.model, now.model);
    compare("precision", earlier.attributes.precision, now.precision);
    compare("seed", earlier.attributes.seed, now.seed);
    for (std::size_t k = 0; k < now.inputs.size(); ++k) {
        if (std::ranges::count(earlier.attributes.inputs, now.inputs[k]) == 0)
            changes.push_back(fmt::format("the input {} has changed", project.inputs[k].name));
    }
    if (changes.empty()) return;
    throw InputError("this result cannot be resumed, as the run has changed: " + joined(changes, "; "),
                     "Change that back, or start again with --force in place of --resume.", {path});
}

/// Whether the result holds all that the checkpoint counts on.
bool fits(const SavedRun& saved, const ResultHeader& result) {
    return std::ranges::all_of(saved.counts, [&](const auto& count) {
        return result.counts.contains(count.first) && result.counts.at(count.first) >= count.second;
    });
}

}  // namespace

void require_disk(const fs::path& path, const Plan& plan) {
    std::error_code error;
    const fs::path folder = fs::absolute(path).parent_path();
    const auto available = static_cast<double>(fs::space(folder, error).available);
    if (error)
        throw InputError("the folder for the result cannot be used: " + error.message(),
                         "Make it, or name another output with -o.", {folder});
    if (plan.result_bytes <= available) return;
    throw InputError(fmt::format("the result needs {} of disk, and {} has {} free", format_bytes(plan.result_bytes),
                                 folder.string(), format_bytes(available)),
                     plan.demand.less_disk, plan.demand.disk_key);
}

Output::Output(const Project& project, const Plan& plan, const RunOptions& options, const Attributes& fresh)
    : path(fs::is_symlink(options.output) ? fs::weakly_canonical(options.output) : options.output),
      // A solver's checkpoint is private to one version of the program.
      fingerprint(sha256(fmt::format("{} {} {} {} {}", program_version(), fresh.model, fresh.precision, fresh.seed,
                                     joined(fresh.inputs)) +
                         to_toml(sorted(physics_of(project.tree))))) {
    refuse_if_an_input(project, path);
    std::unique_ptr<LockedFile> lock = fs::exists(path) ? lock_existing(path) : nullptr;
    if (lock && options.resume) {
        const ResultHeader earlier = read_result_header(path);
        refuse_if_changed(earlier, project, fresh, path);
        if (earlier.attributes.status == "complete") {
            complete = earlier.attributes;
            return;
        }
        saved = read_checkpoint(path, fingerprint);
        if (saved && fits(*saved, earlier)) {
            if (saved->revision != project.problem->revision()) throw StartAgain{saved->revision};
            file = ResultFile::reopen(path, std::move(lock), plan.datasets);
            return;
        }
        // The time is first stored with the first checkpoint. Before that, nothing is lost by starting again.
        if (earlier.attributes.compute_seconds > 0 && !options.force) {
            if (fs::exists(checkpoint_path(path))) {
                throw InputError("its checkpoint is damaged, or comes from another version of Orrery",
                                 "Resume with that version, or add --force to start again.", {path});
            }
            if (earlier.attributes.status == "interrupted") {
                throw InputError("its checkpoint is missing",
                                 fmt::format("Put {} beside it, or add --force to start again.",
                                             checkpoint_path(path).filename().string()),
                                 {path});
            }
        }
        saved.reset();
        restarted = true;
    } else if (lock && !options.force) {
        throw InputError("this result already exists",
                         "Replace it with --force, go on with --resume, or name another with -o.", {path});
    }
    require_disk(path, plan);
    file = ResultFile::create(path, project.text, plan.datasets, fresh);
    fs::remove(checkpoint_path(path));
}

}  // namespace orrery

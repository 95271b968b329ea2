#include "app/run/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "app/project/changes.hpp"
#include "app/project/file_references.hpp"
#include "app/results/result_inputs.hpp"
#include "app/study/study_keys.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "app/version.hpp"
#include "compute/base/text.hpp"
#include "compute/system/open_file.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

/// A data file counts by its contents and not by its path, so that a run goes on after its data have moved.
struct Physics {
    Physics(const Value& tree, const Attributes& attributes)
        : written(study_kind_in(tree) == "none" ? tables_of(tree, {"parameters", "setup", "analysis"})
                                                : tables_of(tree, {"parameters", "setup", "analysis", "study"})),
          without_paths(written),
          arrays(attributes.inputs) {
        for (const auto& [key, path] : file_references(tree)) {
            const auto hash = hash_of_input(attributes, path);
            if (!hash || written.find(key) == nullptr) continue;
            const_cast<Value*>(without_paths.find(key))->content.emplace<std::string>();
            std::erase(arrays, (files[key] = {*hash, path}).line());
        }
    }

    Value written, without_paths;  ///< The tables that determine the results.
    std::map<KeyPath, StoredInput> files;
    std::vector<std::string> arrays;  ///< The inputs that were given in memory.
};

std::vector<std::string> physics_changes(const Physics& before, const Physics& after) {
    std::vector<std::string> changes;
    const auto add = [&](const std::string& change) {
        if (std::ranges::count(changes, change) == 0) changes.push_back(change);
    };
    const auto add_key = [&](const KeyPath& key) {
        const auto shown = [&](const Physics& physics) {
            const Value* value = physics.written.find(key);
            return value == nullptr || value->is_absent() ? "absent" : abridged(to_toml(*value));
        };
        add(fmt::format("{} was {}, and is {}", joined(key, "."), shown(before), shown(after)));
    };
    for (const Difference& difference : differences(before.without_paths, after.without_paths))
        add_key(difference.path);
    for (const auto& [key, file] : after.files) {
        const auto old = before.files.find(key);
        if (old == before.files.end() || old->second.sha256 == file.sha256) continue;
        if (old->second.name != file.name) add_key(key);
        add(fmt::format("the input {} has changed", file.name));
    }
    for (const StoredInput& array : inputs_of({.inputs = after.arrays})) {
        if (std::ranges::count(before.arrays, array.line()) == 0)
            add(fmt::format("the input {} has changed", array.name));
    }
    return changes;
}

/// Ignores the order of keys.
Value sorted(Value value) {
    if (auto* table = std::get_if<Value::Table>(&value.content)) {
        std::ranges::sort(*table, {}, &Value::Entry::name);
        for (auto& entry : *table) entry.value = sorted(std::move(entry.value));
    } else if (auto* list = std::get_if<Value::List>(&value.content)) {
        for (Value& item : *list) item = sorted(std::move(item));
    }
    return value;
}

[[noreturn]] void refuse_second_writer(const fs::path& path) {
    throw InputError("another run is writing this result", "Wait for it, or name another with -o.", {path});
}

[[noreturn]] void refuse_folder(const fs::path& path, const std::error_code& error) {
    throw InputError("the folder for the result cannot be used: " + error.message(),
                     "Make it, or name another output with -o.", {fs::absolute(resolve_lock_path(path)).parent_path()});
}

std::unique_ptr<FileLock> lock_for_writing(const fs::path& path) {
    try {
        auto claim = std::make_unique<FileLock>(path);
        if (claim->is_held_by_another()) refuse_second_writer(path);
        return claim;
    } catch (const std::system_error& error) {
        refuse_folder(path, error.code());
    }
}

void require_changeable(const fs::path& path) {
    if (!fs::is_regular_file(path)) throw InputError("the output is not a file", "Name a file with -o.", {path});
    if (path.extension() == ".orrery") throw InputError("the output is a project", "Name another with -o.", {path});
    try {
        const OpenFile file(path);
    } catch (const std::system_error& error) {
        throw InputError("the result cannot be changed: " + error.code().message(), "Name another with -o.", {path});
    }
}

/// Whether the result holds every entry that the checkpoint relies on.
bool fits(const SavedRun& saved, const ResultHeader& result) {
    return std::ranges::all_of(saved.counts, [&](const auto& count) {
        return result.counts.contains(count.first) && result.counts.at(count.first) >= count.second;
    });
}

/// Removes the temporary files of runs that were killed while writing. A checkpoint's can be as large as the state.
void remove_debris(const fs::path& result) {
    remove_temporaries_beside(result);
    remove_temporaries_beside(checkpoint_path(result));
}

}  // namespace

Attributes identity_of(const Project& project) {
    Attributes attributes{.format = format_version,
                          .version = program_version(),
                          .model = project.model->name,
                          .precision = std::string(name_of(project.compute.precision)),
                          .seed = static_cast<std::int64_t>(project.compute.seed)};
    for (const InputFile& input : project.inputs) {
        if (!input.sha256.empty()) attributes.inputs.push_back(StoredInput{input.sha256, input.name}.line());
    }
    return attributes;
}

std::vector<fs::path> files_of(const Project& project) {
    std::vector<fs::path> files{project.path};
    for (const InputFile& input : project.inputs) files.push_back(input.path);
    return files;
}

std::string fingerprint_of(const Attributes& attributes, const Value& tree) {
    const Physics physics(tree, attributes);
    std::vector<std::string> inputs = physics.arrays;
    for (const auto& [key, file] : physics.files) inputs.push_back(file.sha256);
    return sha256(fmt::format("{} {} {} {} {}", attributes.version, attributes.model, attributes.precision,
                              attributes.seed, joined(inputs)) +
                  to_toml(sorted(physics.without_paths)));
}

std::vector<std::string> changes_between(const ResultHeader& earlier, const ResultHeader& now) {
    const Physics before(parse_toml(earlier.project, ""), earlier.attributes),
        after(parse_toml(now.project, ""), now.attributes);
    std::vector<std::string> changes = physics_changes(before, after);
    const auto compare = [&](const char* name, auto member) {
        if (earlier.attributes.*member != now.attributes.*member)
            changes.push_back(
                fmt::format("{} was {}, and is {}", name, earlier.attributes.*member, now.attributes.*member));
    };
    const auto accept_in = [](const ResultHeader& header) {
        const Value tree = parse_toml(header.project, "");
        const Value* accept = tree.find(KeyPath{"compute", "accept"});
        return accept == nullptr ? "[]" : to_toml(*accept);
    };
    if (accept_in(earlier) != accept_in(now))
        changes.push_back(fmt::format("compute.accept was {}, and is {}", accept_in(earlier), accept_in(now)));
    compare("model", &Attributes::model);
    compare("precision", &Attributes::precision);
    compare("seed", &Attributes::seed);
    return changes;
}

Replacement::Replacement(const fs::path& output, const std::vector<fs::path>& inputs, bool may_replace,
                         const std::string& hint)
    : path(resolve_symlink(output)) {
    std::error_code absent;
    if (std::ranges::any_of(inputs, [&](const fs::path& input) { return fs::equivalent(path, input, absent); }))
        throw InputError("the output is also an input of this run", "Name another with -o.", {path});
    claim = lock_for_writing(path);
    exists = fs::exists(path);
    if (exists) require_changeable(path);
    if (exists && !may_replace) throw InputError("this result already exists", hint, {path});
}

void require_disk(const fs::path& path, const Plan& plan) {
    std::error_code error;
    const fs::path folder = fs::absolute(path).parent_path();
    const auto available = static_cast<double>(fs::space(folder, error).available);
    if (error) refuse_folder(path, error);
    if (plan.result_bytes <= available) return;
    throw InputError(fmt::format("the result needs {} of disk, and {} has {} free", format_bytes(plan.result_bytes),
                                 fs::absolute(resolve_lock_path(path)).parent_path().string(), format_bytes(available)),
                     plan.demand.less_disk, plan.demand.disk_key);
}

Output::Output(const Project& project, const Plan& plan, const RunOptions& options, const Attributes& fresh)
    : fingerprint(fingerprint_of(fresh, project.tree)),  // A solver's checkpoint is private to one version.
      datasets(plan.datasets) {
    Replacement replacement(options.output, files_of(project), options.resume || options.force,
                            "Replace it with --force, go on with --resume, or name another with -o.");
    claim_ = std::move(replacement.claim);
    path = claim_->path();
    last_seen_ = resolve_lock_path(path);
    const fs::path& named = replacement.path;
    if (replacement.exists && options.resume) {
        const ResultHeader earlier = read_result_header(named);
        if (const auto changes = changes_between(earlier, {fresh, project.text}); !changes.empty())
            throw InputError("this result cannot be resumed, as the run has changed: " + joined(changes, "; "),
                             "Change that back, or start again with --force in place of --resume.", {named});
        remove_debris(path);
        if (earlier.attributes.status == "complete") {
            fs::remove(checkpoint_path(path));  // A kill can come between the two.
            complete = earlier.attributes;
            return;
        }
        saved = read_checkpoint(path, fingerprint);
        if (is_sweep(datasets)) {
            datasets = SweepLayout(read_result_datasets(named, earlier.counts)).stored();
            saved = {.counts = earlier.counts,
                     .compute_seconds = earlier.attributes.compute_seconds,
                     .startup_seconds = earlier.attributes.startup_seconds,
                     .revision = project.problem->revision(),
                     .accepted = Accepted::from_lines(earlier.attributes.accepted)};
        }
        if (saved && fits(*saved, earlier)) {
            if (saved->revision != project.problem->revision()) throw StartAgain{saved->revision};
            file = ResultFile::reopen(path, datasets);
            return;
        }
        // The time is first stored with the first checkpoint. Before that, nothing is lost by starting again.
        if (earlier.attributes.compute_seconds > 0 && !options.force) {
            if (fs::exists(checkpoint_path(path))) {
                throw InputError("its checkpoint is damaged, or comes from another version of Orrery",
                                 "Resume with that version, or add --force to start again.", {named});
            }
            if (earlier.attributes.status == "interrupted") {
                throw InputError("its checkpoint is missing",
                                 fmt::format("Put {} beside it, or add --force to start again.",
                                             checkpoint_path(path).filename().string()),
                                 {named});
            }
        }
        saved.reset();
        restarted = true;
    }
    require_disk(path, plan);
    try {
        file = ResultFile::create_temporary(path, project.text, datasets, fresh, project.arrays);
        replacement.exists ? file->rename_into_place() : file->rename_if_absent();
    } catch (const RunError&) {
        if (!replacement.exists && fs::exists(path)) refuse_second_writer(named);
        throw;
    }
    remove_debris(path);
    fs::remove(checkpoint_path(path));
}

std::vector<std::string> Output::secure(ResultFile& result) {
    const auto failure = [](const std::string& cause) { return RunError(std::string(lost_result_prefix) + cause); };
    if (std::error_code absent; !fs::exists(path, absent) && fs::hard_link_count(path.parent_path(), absent) == 0)
        throw failure("its folder has been deleted: " + last_seen_.parent_path().string());
    std::vector<std::string> notes;
    if (const fs::path now = resolve_lock_path(path); std::exchange(last_seen_, now) != now)
        notes.push_back("its folder was renamed during the run: the result is now " + now.string());
    claim_->renew();
    if (claim_->is_held_by_another()) throw failure("another run has taken its place: " + last_seen_.string());
    try {
        if (result.restore_if_removed()) notes.push_back(fmt::format("{}has been written anew", lost_result_prefix));
    } catch (const RunError& error) {
        throw failure(error.what());
    }
    return notes;
}

}  // namespace orrery

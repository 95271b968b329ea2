#include "app/study/study.hpp"

#include <algorithm>

#include "app/project/file_references.hpp"
#include "app/study/fit/fit.hpp"
#include "app/study/optimise/optimise.hpp"
#include "app/study/study_keys.hpp"
#include "app/study/sweep/sweep.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

/// A study's values are parsed by the key that they apply to, so they are replaced with zeros while binding `[study]`.
void blank_values(Value& table) {
    auto* entries = std::get_if<Value::Table>(&table.content);
    if (entries == nullptr) return;
    for (auto& [name, value] : *entries) {
        auto* list = std::get_if<Value::List>(&value.content);
        if (std::ranges::count(keys_read_by_others, name) > 0) {
            value.content = 0.0;
        } else if (list != nullptr && (name == "axis" || name == "vary")) {
            std::ranges::for_each(*list, blank_values);
        } else if (name == "axis" || name == "vary") {
            blank_values(value);
        }
    }
}

/// A sweep over files must not be resumed, nor its shards merged, after one of them has changed.
void add_swept_files(Project& project) {
    for (const auto& [key, name] : file_references(project.tree)) {
        const auto location = project.path.parent_path() / name;
        std::error_code absent;
        if (key[0] == "study" && std::filesystem::is_regular_file(location, absent) &&
            std::ranges::count(project.inputs, location, &InputFile::path) == 0)
            project.inputs.push_back({name, location, sha256_of_file(location)});
    }
}

}  // namespace

std::shared_ptr<const Study> read_study(Project& project) {
    const Value* written = project.tree.find("study");
    if (written == nullptr || choice_in(*written, {"kind"}, "") == "none") return nullptr;
    Value blanked = *written;
    blank_values(blanked);
    const Place place = place_of(*written, "study", {project.path, 1}, project.path);
    const Setting keys = bind(study_key(), blanked, place, project.context());
    if (keys["kind"].text() == "none") return nullptr;
    if (keys["kind"].text() == "fit") return read_fit(project, keys);
    if (keys["kind"].text() == "optimise") return read_optimisation(project, keys);
    auto sweep = read_sweep(project, keys);
    add_swept_files(project);
    return sweep;
}

}  // namespace orrery

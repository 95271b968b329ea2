#include "app/export/pack_contents.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/data/hdf5.hpp"
#include "app/export/output_guard.hpp"
#include "app/project/file_references.hpp"
#include "app/results/checkpoint_file.hpp"
#include "app/results/result_inputs.hpp"
#include "app/study/study.hpp"
#include "app/study/varied_key.hpp"
#include "compute/base/text.hpp"
#include "compute/system/file_lock.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

bool stays_inside(const fs::path& path) {
    return path.is_relative() && !path.empty() && *path.lexically_normal().begin() != "..";
}

/// The project at the sweep point where `axis` has its value number `item`. Independent axes keep the project's values.
Value at_point(const Value& project, const KeyPath& axis, const std::string& item) {
    Value tree = project;
    const auto apply = [&](const KeyPath& one) {
        const Value *key = project.find(below(one, "key")), *value = project.find(below(below(one, "values"), item));
        if (key != nullptr && value != nullptr) set_in(tree, std::string(trimmed(*key->as<std::string>())), *value);
    };
    apply(axis);
    const Value* together = project.find(KeyPath{"study", "together"});
    for (std::size_t k = 0; together != nullptr && to_toml(*together) == "true" &&
                            project.find(KeyPath{"study", "axis", std::to_string(k)}) != nullptr;
         ++k)
        apply({"study", "axis", std::to_string(k)});
    return tree;
}

/// A sweep reads each file only at its point. Check them now, or a missing file or an HDF5 file with external
/// references would fail only on the recipient's machine.
void require_swept_file(const Project& project, const FileReference& reference) {
    const auto values = std::ranges::find(reference.key, "values");
    if (reference.key[0] != "study" || values == reference.key.end()) return;
    const fs::path source = project.path.parent_path() / reference.path;
    if (std::error_code absent; !fs::is_regular_file(source, absent))
        throw InputError(fmt::format("the sweep's file {} is missing", source.string()), "Check the path.",
                         project.locate(joined(reference.key, ".")));
    hdf5::silence_this_thread();
    if (values + 1 == reference.key.end() || H5Fis_hdf5(source.c_str()) <= 0) return;
    const Value tree = at_point(project.tree, {reference.key.begin(), values}, values[1]);
    for (FileReference used : file_references(tree)) {
        if (used.key[0] != "setup" || used.path != reference.path) continue;
        if (used.key.back() == "file") used.key.pop_back();
        const std::string key = joined(used.key, ".");
        Project reader = project;
        bind(key_at(tree, key), *tree.find(used.key), project.locate(key), reader.context());
    }
}

}  // namespace

PackContents::PackContents(const std::string& project_text, const fs::path& project,
                           const std::vector<fs::path>& results)
    : text(project_text),
      project_name(project.filename().replace_extension(".orrery")),
      named_files(files_named_by(project_text, project)),
      source_results(results),
      folder_(fs::weakly_canonical(fs::absolute(project).parent_path())) {
    add_project_data(Project(project_text, project));
    for (const fs::path& result : results) add_result(resolve_symlink(result));
}

fs::path PackContents::add(const fs::path& source, const fs::path& wanted) {
    fs::path name = wanted;
    for (int k = 2; name == project_name || (files.contains(name) && !fs::equivalent(files[name], source)); ++k)
        name.replace_filename(fmt::format("{}-{}{}", wanted.stem().string(), k, wanted.extension().string()));
    files[name] = source;
    return name;
}

fs::path PackContents::add_data(const fs::path& source, const fs::path& as_written, const std::string& hash) {
    const fs::path real = fs::canonical(source), within = real.lexically_relative(folder_);
    if (!stays_inside(within) && std::ranges::count(outside, real.string()) == 0) outside.push_back(real);
    const fs::path name =
        add(real, stays_inside(as_written) ? as_written.lexically_normal() : "data" / as_written.filename());
    hashes_[name] = hash;
    return name;
}

void PackContents::add_project_data(const Project& project) {
    // Files inside the project's folder keep their paths, so they are named first.
    std::vector<FileReference> references;
    for (const bool inside : {true, false}) {
        std::ranges::copy_if(file_references(project.tree), std::back_inserter(references),
                             [&](const FileReference& data) { return stays_inside(data.path) == inside; });
    }
    for (const FileReference& reference : references) {
        const auto& [key, path] = reference;
        if (key[0] == "study" && !project.study) continue;
        if (key[0] == "study" && project.study->points() > 0) require_swept_file(project, reference);
        const auto input = std::ranges::find(project.inputs, project.path.parent_path() / path, &InputFile::path);
        const fs::path file = project.path.parent_path() / path;
        std::error_code absent;
        if (key[0] == "view" ? !fs::is_regular_file(file, absent) : input == project.inputs.end()) continue;
        const fs::path& name = new_names_[path] =
            add_data(file, path, key[0] == "view" ? sha256_of_file(file) : input->sha256);
        if (name != path) text = with_value(text, key, toml_string(name.generic_string()));
    }
}

/// The name in the pack of the file with this hash. An unfinished run needs its original inputs, even if the project
/// now uses others.
fs::path PackContents::name_for_input(const fs::path& path, const std::string& hash, const fs::path& result,
                                      bool is_needed) {
    if (new_names_.contains(path) && hashes_[new_names_[path]] == hash) return new_names_[path];
    for (const auto& [name, packed] : hashes_) {
        if (packed == hash) return name;
    }
    std::vector<fs::path> candidates = files_named_like({hash, path}, result);
    if (std::error_code absent; fs::is_regular_file(folder_ / path, absent))
        candidates.insert(candidates.begin(), folder_ / path);
    for (const fs::path& file : candidates) {
        if (is_needed && sha256_of_file(file) == hash) return add_data(file, path, hash);
    }
    return stays_inside(path) ? path : "data" / path.filename();
}

void PackContents::add_result(const fs::path& result) {
    const ResultHeader original = read_result_header(result);
    if (is_file_locked(result))
        throw InputError("a run is still writing this result, so a copy would be inconsistent",
                         "Wait for the run to finish, or stop it.", {result});
    const bool is_unfinished = original.attributes.status != "complete";
    const fs::path name =
        add(result, fs::path(project_name).replace_extension(".runs") / result.filename().replace_extension(".h5"));
    // Skip symbolic links: Orrery never creates one with this name, and it could point to any file.
    if (is_unfinished && fs::is_regular_file(fs::symlink_status(checkpoint_path(result))))
        add(checkpoint_path(result), checkpoint_path(name));

    ResultHeader header = original;
    for (const auto& [key, path] : file_references(parse_toml(original.project, result))) {
        const auto hash = hash_of_input(original.attributes, path);
        if (!hash) continue;
        const std::string packed = name_for_input(path, *hash, result, is_unfinished).generic_string();
        if (packed == path) continue;
        header.project = with_value(header.project, key, toml_string(packed));
        std::ranges::replace(header.attributes.inputs, StoredInput{*hash, path}.line(),
                             StoredInput{*hash, packed}.line());
        for (std::string& note : header.attributes.notes) {
            if (note.starts_with(path.string() + ": ")) note.replace(0, path.string().size(), packed);
        }
    }
    if (header.project != original.project) rewritten[name] = std::move(header);
}

}  // namespace orrery

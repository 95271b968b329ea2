#include "app/project/file_references.hpp"

#include <algorithm>

#include "app/project/project.hpp"
#include "app/study/study_keys.hpp"
#include "app/study/varied_key.hpp"
#include "app/views/view_keys.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

void gather(const Key& key, const Value& value, const KeyPath& path, bool is_item, std::vector<FileReference>& found) {
    const auto* table = value.as<Value::Table>();
    const auto* list = value.as<Value::List>();
    if (table != nullptr && key.form == Key::Form::named && !is_item) {
        for (const auto& [name, item] : *table) gather(key, item, below(path, name), true, found);
    } else if (list != nullptr && key.form != Key::Form::one && !key.or_data) {
        for (std::size_t k = 0; k < list->size(); ++k)
            gather(key, (*list)[k], below(path, std::to_string(k)), true, found);
    } else if (names_a_file(key, value)) {
        const Value* file = table != nullptr ? value.find("file") : &value;
        if (file != nullptr && file->as<std::string>() != nullptr)
            found.push_back(
                {table != nullptr ? below(path, "file") : path, replace_all(*file->as<std::string>(), "\\", "/")});
    } else {
        for (const Key& member : key.members) {
            if (const Value* entry = value.find(member.name))
                gather(member, *entry, below(path, member.name), false, found);
        }
    }
}

/// The values of a sweep axis are interpreted as the key that it varies.
void gather_swept(const Value& project, const KeyPath& axis, std::vector<FileReference>& found) {
    const Value *name = project.find(below(axis, "key")), *values = project.find(below(axis, "values"));
    if (name == nullptr || name->as<std::string>() == nullptr || values == nullptr) return;
    try {
        const std::string path(trimmed(*name->as<std::string>()));
        Key key = key_at(project, path);
        if (key.type == Key::Type::text && path.ends_with(".file")) key.type = Key::Type::data;
        if (values->as<Value::List>() == nullptr) gather(key, *values, below(axis, "values"), false, found);
        for (std::size_t k = 0; values->find(std::to_string(k)) != nullptr; ++k)
            gather(key, *values->find(std::to_string(k)), below(below(axis, "values"), std::to_string(k)), false,
                   found);
    } catch (const InputError&) {
        return;  // An unknown key names no file.
    }
}

}  // namespace

std::vector<FileReference> file_references(const Value& project) {
    std::vector<FileReference> found;
    const Model* model = model_named_in(project);
    if (model != nullptr && project.find("setup") != nullptr)
        gather(model->setup, *project.find("setup"), {"setup"}, false, found);
    if (const Value* views = project.find("view")) gather(view_key(), *views, {"view"}, false, found);
    if (project.find("study") == nullptr) return found;
    gather(study_key(), *project.find("study"), {"study"}, false, found);
    const KeyPath axes{"study", "axis"};
    gather_swept(project, axes, found);
    for (std::size_t k = 0; project.find(below(axes, std::to_string(k))) != nullptr; ++k)
        gather_swept(project, below(axes, std::to_string(k)), found);
    return found;
}

std::string path_as_toml(const fs::path& file, const fs::path& folder) {
    std::error_code error;
    const fs::path relative = fs::relative(file, folder, error);
    const bool is_near = !relative.empty() && !relative.generic_string().starts_with("../../../");
    return toml_string((is_near ? relative : fs::absolute(file).lexically_normal()).generic_string());
}

std::string moved_project(std::string text, const fs::path& from, const fs::path& to) {
    for (const auto& [key, path] : file_references(parse_toml(text, ""))) {
        std::error_code absent;
        const auto is_copy = [&] {
            return fs::file_size(from / path, absent) == fs::file_size(to / path, absent) && !absent &&
                   sha256_of_file(from / path) == sha256_of_file(to / path);
        };
        if (fs::exists(from / path, absent) && !fs::equivalent(from / path, to / path, absent) && !is_copy())
            text = with_value(text, key, path_as_toml(from / path, to));
    }
    return text;
}

fs::path former_folder(const Value& stored, const fs::path& result, const Value& present, const fs::path& folder) {
    std::vector<fs::path> candidates{folder};
    const auto add_folders_above = [&](fs::path file) {
        for (file = fs::absolute(file).lexically_normal(); file.has_relative_path();)
            candidates.push_back(file = file.parent_path());
    };
    for (const FileReference& reference : file_references(present)) add_folders_above(folder / reference.path);
    add_folders_above(result);
    const auto found = std::ranges::find_if(candidates, [wanted = file_references(stored)](const fs::path& candidate) {
        return std::ranges::all_of(wanted, [&](const FileReference& reference) {
            std::error_code absent;
            return fs::exists(candidate / reference.path, absent);
        });
    });
    return found != candidates.end() ? *found : folder;
}

}  // namespace orrery

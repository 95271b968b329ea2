#include "app/export/pack.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>

#include "app/export/export_request.hpp"
#include "app/project/file_references.hpp"
#include "app/project/project.hpp"
#include "app/results/checkpoint_file.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

class Contents {
public:
    explicit Contents(const PackRequest& request)
        : text(request.text), project_name(request.project.filename().replace_extension(".orrery")) {
        const Project project(text, request.project);
        const auto references = file_references(project.tree);
        // Files inside the project's folder keep their paths, so they choose first.
        for (const bool inside : {true, false}) {
            for (const auto& [key, path] : references) {
                const fs::path plain = path.lexically_normal();
                if (inside != (plain.is_relative() && *plain.begin() != "..")) continue;
                const fs::path name =
                    add(request.project.parent_path() / path, inside ? plain : "data" / plain.filename());
                if (name != path) text = with_value(text, key, toml_string(name.generic_string()));
            }
        }
        for (const fs::path& result : request.results) {
            read_result_header(result);
            const fs::path name = add(
                result, fs::path(project_name).replace_extension(".runs") / result.filename().replace_extension(".h5"));
            if (fs::exists(checkpoint_path(result))) add(checkpoint_path(result), checkpoint_path(name));
        }
    }

    std::string text;
    fs::path project_name;
    std::map<fs::path, fs::path> files;  ///< By their names in the pack.

private:
    fs::path add(const fs::path& source, const fs::path& wanted) {
        fs::path name = wanted;
        for (int k = 2; name == project_name || (files.contains(name) && !fs::equivalent(files[name], source)); ++k)
            name.replace_filename(fmt::format("{}-{}{}", wanted.stem().string(), k, wanted.extension().string()));
        files[name] = source;
        return name;
    }
};

void write_folder(const Contents& contents, const PackRequest& request) {
    const fs::path folder = request.output.has_filename() ? request.output : request.output.parent_path();
    if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
        throw InputError("this exists already", "Name a new folder, or a .zip.", {folder});
    const fs::path temporary = temporary_beside(folder);
    try {
        fs::create_directory(temporary);
        write_file_atomically(temporary / contents.project_name, {contents.text});
        for (double done = 0; const auto& [name, source] : contents.files) {
            if (!request.progress(done++ / static_cast<double>(contents.files.size()))) throw Cancelled();
            fs::create_directories((temporary / name).parent_path());
            fs::copy_file(source, temporary / name);
        }
        fs::rename(temporary, folder);
    } catch (...) {
        std::error_code ignored;
        fs::remove_all(temporary, ignored);
        throw;
    }
}

/// libzip writes beside the output, and renames.
void write_zip(const Contents& contents, const PackRequest& request) {
    std::unique_ptr<zip_t, void (*)(zip_t*)> zip(zip_open(request.output.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr),
                                                 zip_discard);
    if (!zip)
        throw InputError("the output cannot be written", "Name a file in a folder of your own.", {request.output});
    struct State {
        const PackRequest& request;
        bool cancelled = false;
    } state{request};
    const auto require = [&](bool succeeded) {
        if (state.cancelled) throw Cancelled();
        if (!succeeded)
            throw RunError(fmt::format("{} cannot be written: {}", request.output.string(), zip_strerror(zip.get())));
    };
    const auto add = [&](const fs::path& name, zip_source_t* source) {
        require(source != nullptr);
        const zip_int64_t index =
            zip_file_add(zip.get(), (contents.project_name.stem() / name).c_str(), source, ZIP_FL_ENC_UTF_8);
        if (index < 0) zip_source_free(source);
        // The fastest level: fields of floating-point numbers hardly shrink at any.
        require(index >= 0 &&
                zip_set_file_compression(zip.get(), static_cast<zip_uint64_t>(index), ZIP_CM_DEFLATE, 1) == 0);
    };
    add(contents.project_name, zip_source_buffer(zip.get(), contents.text.data(), contents.text.size(), 0));
    for (const auto& [name, source] : contents.files) add(name, zip_source_file(zip.get(), source.c_str(), 0, -1));
    const auto report = [](zip_t*, double share, void* own) {
        static_cast<State*>(own)->cancelled |= !static_cast<State*>(own)->request.progress(share);
    };
    zip_register_progress_callback_with_state(zip.get(), 0.001, report, nullptr, &state);
    zip_register_cancel_callback_with_state(
        zip.get(), [](zip_t*, void* own) { return static_cast<State*>(own)->cancelled ? 1 : 0; }, nullptr, &state);
    if (zip_close(zip.get()) != 0) require(false);
    std::ignore = zip.release();
}

}  // namespace

std::vector<std::string> pack(const PackRequest& request) {
    const Contents contents(request);
    std::vector<std::string> names{contents.project_name};
    std::error_code absent;
    for (const auto& [name, source] : contents.files) {
        names.push_back(name);
        if (fs::equivalent(source, request.output, absent))
            throw InputError("the output is also an input", "Name another.", {request.output});
    }
    try {
        if (lower_case(request.output.extension().string()) == ".zip") {
            write_zip(contents, request);
        } else {
            write_folder(contents, request);
        }
    } catch (const std::system_error& error) {
        throw RunError(fmt::format("{} cannot be written: {}", request.output.string(), error.code().message()));
    }
    return names;
}

}  // namespace orrery

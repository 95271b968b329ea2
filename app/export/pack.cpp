#include "app/export/pack.hpp"

#include <fmt/format.h>
#include <zip.h>

#include "app/data/hdf5.hpp"
#include "app/export/export_request.hpp"
#include "app/results/result_editing.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

/// Removed with its contents on destruction, unless it has been renamed.
struct TemporaryFolder {
    explicit TemporaryFolder(const fs::path& beside) : path(temporary_beside(beside)) { fs::create_directory(path); }
    ~TemporaryFolder() {
        std::error_code ignored;
        fs::remove_all(path, ignored);
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    fs::path path;
};

fs::path copy_into(const fs::path& folder, const PackContents& contents, const fs::path& name) {
    fs::create_directories((folder / name).parent_path());
    if (contents.rewritten.contains(name)) {
        copy_result(contents.files.at(name), folder / name, contents.rewritten.at(name));
    } else {
        fs::copy_file(contents.files.at(name), folder / name);
    }
    return folder / name;
}

void write_folder(const PackContents& contents, const PackRequest& request) {
    const fs::path folder = request.output.has_filename() ? request.output : request.output.parent_path();
    if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
        throw InputError("this path already exists", "Name a new folder, or a .zip.", {folder});
    const TemporaryFolder temporary(folder);
    write_file_atomically(temporary.path / contents.project_name, {contents.text});
    for (double done = 0; const auto& [name, source] : contents.files) {
        if (!request.progress(done++ / static_cast<double>(contents.files.size()))) throw Cancelled();
        copy_into(temporary.path, contents, name);
    }
    fs::rename(temporary.path, folder);
}

/// libzip itself writes a temporary file and renames it.
void write_zip(const PackContents& contents, const PackRequest& request) {
    const OutputGuard guard({request.output}, request.force);
    std::optional<TemporaryFolder> staging;
    if (!contents.rewritten.empty()) staging.emplace(request.output);
    std::unique_ptr<zip_t, void (*)(zip_t*)> zip(zip_open(request.output.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr),
                                                 zip_discard);
    if (!zip)
        throw InputError("the output cannot be written", "Choose a path in a folder that you can write to.",
                         {request.output});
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
        // The fastest level: floating-point fields barely compress at any level.
        require(index >= 0 &&
                zip_set_file_compression(zip.get(), static_cast<zip_uint64_t>(index), ZIP_CM_DEFLATE, 1) == 0);
    };
    add(contents.project_name, zip_source_buffer(zip.get(), contents.text.data(), contents.text.size(), 0));
    for (const auto& [name, source] : contents.files) {
        const fs::path file =
            staging && contents.rewritten.contains(name) ? copy_into(staging->path, contents, name) : source;
        add(name, zip_source_file(zip.get(), file.c_str(), 0, -1));
    }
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

void pack(const PackContents& contents, const PackRequest& request) {
    refuse_inputs({request.output}, contents.named_files, contents.source_results);
    if (!contents.outside.empty() && !request.allows_outside)
        throw InputError("the pack would include these files from outside the project's folder:\n  " +
                             joined(contents.outside, "\n  "),
                         "If the recipient may see them, add --allow-outside.");
    const auto failure = [&](const std::string& cause) {
        return RunError(fmt::format("{} cannot be written: {}", request.output.string(), cause));
    };
    try {
        if (lower_case(request.output.extension().string()) == ".zip") {
            write_zip(contents, request);
        } else {
            write_folder(contents, request);
        }
    } catch (const std::system_error& error) {
        throw failure(error.code().message());
    } catch (const hdf5::Error& error) {
        throw failure(error.what());
    }
}

}  // namespace orrery

#include "compute/cuda/libraries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <memory>
#include <mutex>

#include "compute/base/error.hpp"
#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"
#include "compute/system/shared_library.hpp"

namespace orrery::cuda {
namespace {

namespace fs = std::filesystem;

struct AddedFolders {
    std::mutex mutex;
    std::vector<fs::path> paths;
};

/// Never destroyed: a search for devices may still run at exit.
AddedFolders& added_folders() {
    static auto* const only = new AddedFolders;
    return *only;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
    std::error_code absent;
    std::vector<fs::path> entries(fs::directory_iterator(folder, absent), fs::directory_iterator{});
    std::ranges::sort(entries);
    return entries;
}

std::vector<fs::path> chosen_folders() {
    auto folders = split(environment("ORRERY_CUDA_LIB_DIR"), ':');
    std::erase(folders, "");
    return {folders.begin(), folders.end()};
}

std::string why_not_started(const Driver& calls, Status status) {
    if (status == error_no_device) return "the NVIDIA driver sees no card. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES";
    const char* fix = "Check `nvidia-smi`";
    if (status == error_driver_mismatch)
        fix = "Its kernel module and libraries differ after an update: restart the machine";
    if (status == error_stub_library) fix = "Take the CUDA Toolkit's `stubs` folder out of LD_LIBRARY_PATH";
    return fmt::format("the NVIDIA driver did not start ({}). {}", calls.describe(status), fix);
}

Driver open_driver() {
    auto folders = chosen_folders();
    folders.insert(folders.end(), {"", "/usr/lib/wsl/lib"});
    SharedLibrary library;
    // Never libcuda.so: that may be the toolkit's stub.
    for (auto folder = folders.begin(); !library && folder != folders.end(); ++folder)
        library = SharedLibrary(*folder / "libcuda.so.1");
    Driver calls;
    if (!library) {
        calls.problem =
            "no NVIDIA driver (libcuda.so.1 was not found). With an NVIDIA card, install its driver; other GPUs use "
            "the vulkan backend";
        return calls;
    }

    Binder bind{library};
    ORRERY_DRIVER_CALLS(ORRERY_BIND_CALL)
    if (!bind.missing.empty()) {
        calls.problem = fmt::format("the NVIDIA driver is too old (it lacks {}). Update it", bind.missing);
        return calls;
    }
    Status status = calls.initialise(0);
    if (status == 0) status = calls.get_version(&calls.version);
    if (status != 0) calls.problem = why_not_started(calls, status);
    return calls;
}

Compiler open_compiler(const fs::path& folder, int release) {
    Compiler calls;
    const SharedLibrary library(folder / fmt::format("libnvrtc.so.{}", release));
    Binder bind{library};
    ORRERY_NVRTC_CALLS(ORRERY_BIND_CALL)
    int major = 0, minor = 0, count = 0;
    if (!bind.missing.empty() || calls.get_version(&major, &minor) != 0 || calls.count_architectures(&count) != 0)
        return calls;
    calls.architectures.resize(static_cast<std::size_t>(count));
    if (count == 0 || calls.list_architectures(calls.architectures.data()) != 0) return calls;

    // NVRTC opens this by its bare name, and has no run path. If it is not here, it is on the loader's path.
    const SharedLibrary builtins(folder / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
    calls.version = 1000 * major + 10 * minor;
    return calls;
}

/// NVRTC writes `source(3): error: …` for the text that follows `#line 1 "source"`.
int line_of_first_error(const std::string& log) {
    constexpr std::string_view start = "source(";
    int number = 0;
    for (const std::string& line : split(log, '\n')) {
        if (number == 0 && line.starts_with(start) && line.find("error") != std::string::npos &&
            line.find("): warning") == std::string::npos)
            std::from_chars(line.data() + start.size(), line.data() + line.size(), number);
    }
    return number;
}

}  // namespace

std::vector<fs::path> toolkit_folders() {
    auto folders = chosen_folders();
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
        if (const fs::path root = environment(variable); !root.empty())
            folders.insert(folders.end(), {root / "lib64", root / "lib"});
    }
    {
        const std::scoped_lock lock(added_folders().mutex);
        std::ranges::copy(added_folders().paths, std::back_inserter(folders));
    }
    for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
        const fs::path root = environment(variable);
        if (root.empty()) continue;
        for (const fs::path& python : entries_of(root / "lib")) {
            for (const fs::path& package : entries_of(python / "site-packages" / "nvidia"))
                folders.push_back(package / "lib");
        }
        folders.push_back(root / "lib");
    }
    folders.insert(folders.end(), {"/usr/local/cuda/lib64", ""});
    return folders;
}

void add_toolkit_folder(const fs::path& folder) {
    const std::scoped_lock lock(added_folders().mutex);
    added_folders().paths.push_back(fs::absolute(folder));
}

std::string Driver::describe(Status status, std::string_view when) const {
    const char* text = nullptr;
    error_string(status, &text);
    return fmt::format("error {}{}: {}", status, when, text == nullptr ? "unknown" : text);
}

void Driver::check(Status status, const char* doing) const {
    if (status == 0) return;
    const std::string message = "CUDA " + describe(status, std::string(" while ") + doing);
    if (status == error_out_of_memory) throw DeviceMemoryError(message);
    throw DeviceError(message);
}

const Driver& driver() {
    static const auto* const opened = new Driver(open_driver());  // A search may still run at exit.
    return *opened;
}

Compiler find_compiler(int driver_version, int architecture) {
    const int newest = driver_version / 1000;
    if (newest < 12) {
        return {.problem =
                    fmt::format("the NVIDIA driver is too old: it runs CUDA {}, and Orrery needs 12. Update it to "
                                "release 525 or later, or use the vulkan backend",
                                newest)};
    }
    std::string problem = fmt::format(
        "no NVRTC (libnvrtc.so) was found. Install release {} of the CUDA Toolkit, or NVIDIA's NVRTC package from pip "
        "in the active environment, or name its folder in ORRERY_CUDA_LIB_DIR",
        newest);
    for (const fs::path& folder : toolkit_folders()) {
        for (int release = std::max(newest, 13); release >= 12; --release) {
            Compiler compiler = open_compiler(folder, release);
            if (compiler.version == 0) continue;
            if (release > newest) {
                problem =
                    fmt::format("the driver (CUDA {}) is older than NVRTC {}. Update the driver, or install NVRTC {}",
                                newest, release, newest);
            } else if (architecture < compiler.architectures.front()) {
                problem =
                    fmt::format("the card (sm_{}) is too old for NVRTC {}. Install NVRTC 12, or use the vulkan backend",
                                architecture, release);
            } else {
                return compiler;
            }
        }
    }
    return {.problem = problem};
}

std::string Compiler::binary_of(const std::string& text, int architecture) const {
    const int known = *std::prev(std::ranges::upper_bound(architectures, architecture));
    const bool native = known == architecture;
    const std::string target = fmt::format("--gpu-architecture={}_{}", native ? "sm" : "compute", known);
    const std::vector<const char*> options{target.c_str(), "--std=c++17", "--ftz=true", "-lineinfo"};

    Handle program = nullptr;
    if (create(&program, text.c_str(), "kernel.cu", 0, nullptr, nullptr) != 0)
        throw DeviceError("NVRTC could not start");
    const std::unique_ptr<Handle, Status (*)(Handle*)> owner(&program, destroy);
    const auto fetch = [&](auto size_of, auto get) {
        std::size_t size = 0;
        std::string bytes(size_of(program, &size) == 0 ? size : 0, '\0');
        if (bytes.empty() || get(program, bytes.data()) != 0) throw DeviceError("NVRTC gave no output");
        return bytes;
    };
    if (compile(program, static_cast<int>(options.size()), options.data()) != 0) {
        const std::string said = fetch(log_size, log);
        throw CompilerError(said.substr(0, said.find('\0')), line_of_first_error(said));
    }
    return native ? fetch(cubin_size, cubin) : fetch(ptx_size, ptx);
}

}  // namespace orrery::cuda

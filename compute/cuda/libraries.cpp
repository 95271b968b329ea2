#include "compute/cuda/libraries.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <memory>

#include "compute/base/error.hpp"
#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"
#include "compute/system/shared_library.hpp"

namespace orrery::cuda {
namespace {

namespace fs = std::filesystem;

constexpr Status out_of_memory = 2, no_device = 100;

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

Driver open_driver() {
    auto folders = chosen_folders();
    folders.insert(folders.end(), {"", "/usr/lib/wsl/lib"});
    SharedLibrary library;
    // Never libcuda.so: that may be the toolkit's stub.
    for (auto folder = folders.begin(); !library && folder != folders.end(); ++folder)
        library = SharedLibrary(*folder / "libcuda.so.1");
    Driver d{};
    if (!library) {
        d.problem =
            "no NVIDIA driver (libcuda.so.1 was not found). With an NVIDIA card, install its driver; other GPUs use "
            "the vulkan backend";
        return d;
    }

    // The bare names of the `_v2` calls are an older interface, with 32-bit sizes.
    Status (*initialise)(unsigned) = nullptr;
    Status (*get_version)(int*) = nullptr;
    Binder bind{library};
    bind(initialise, "cuInit")(get_version, "cuDriverGetVersion")(d.error_string, "cuGetErrorString");
    bind(d.device_count, "cuDeviceGetCount")(d.device_get, "cuDeviceGet")(d.device_name, "cuDeviceGetName");
    bind(d.device_attribute, "cuDeviceGetAttribute")(d.device_memory, "cuDeviceTotalMem_v2");
    bind(d.device_uuid, "cuDeviceGetUuid_v2")(d.create_event, "cuEventCreate")(d.destroy_event, "cuEventDestroy_v2");
    bind(d.record_event, "cuEventRecord")(d.milliseconds_between, "cuEventElapsedTime");
    bind(d.retain_context, "cuDevicePrimaryCtxRetain")(d.release_context, "cuDevicePrimaryCtxRelease_v2");
    bind(d.set_context, "cuCtxSetCurrent")(d.memory_info, "cuMemGetInfo_v2");
    bind(d.allocate, "cuMemAlloc_v2")(d.free, "cuMemFree_v2");
    bind(d.allocate_host, "cuMemAllocHost_v2")(d.free_host, "cuMemFreeHost");
    bind(d.copy_to_device, "cuMemcpyHtoDAsync_v2")(d.copy_to_host, "cuMemcpyDtoHAsync_v2");
    bind(d.create_stream, "cuStreamCreate")(d.destroy_stream, "cuStreamDestroy_v2")(d.synchronize,
                                                                                    "cuStreamSynchronize");
    bind(d.load_module, "cuModuleLoadData")(d.unload_module, "cuModuleUnload")(d.get_function, "cuModuleGetFunction");
    bind(d.set_function_attribute, "cuFuncSetAttribute")(d.launch, "cuLaunchKernel");
    if (!bind.missing.empty()) {
        d.problem = fmt::format("the NVIDIA driver is too old (it lacks {}). Update it", bind.missing);
    } else if (const Status status = initialise(0); status == no_device) {
        d.problem = "the NVIDIA driver sees no card. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES";
    } else if (status != 0 || get_version(&d.version) != 0) {
        d.problem = fmt::format(
            "the NVIDIA driver did not start (error {}). Check `nvidia-smi`; after an update, restart the machine",
            status);
    }
    return d;
}

Compiler open_compiler(const fs::path& folder, int release) {
    Compiler c{};
    const SharedLibrary library(folder / fmt::format("libnvrtc.so.{}", release));
    Status (*get_version)(int*, int*) = nullptr;
    Status (*count_architectures)(int*) = nullptr;
    Status (*list_architectures)(int*) = nullptr;
    Binder bind{library};
    bind(get_version, "nvrtcVersion")(count_architectures, "nvrtcGetNumSupportedArchs");
    bind(list_architectures, "nvrtcGetSupportedArchs")(c.create, "nvrtcCreateProgram")(c.destroy,
                                                                                       "nvrtcDestroyProgram");
    bind(c.compile, "nvrtcCompileProgram")(c.log_size, "nvrtcGetProgramLogSize")(c.log, "nvrtcGetProgramLog");
    bind(c.cubin_size, "nvrtcGetCUBINSize")(c.cubin, "nvrtcGetCUBIN")(c.ptx_size, "nvrtcGetPTXSize")(c.ptx,
                                                                                                     "nvrtcGetPTX");
    int major = 0, minor = 0, count = 0;
    if (!bind.missing.empty() || get_version(&major, &minor) != 0 || count_architectures(&count) != 0) return c;
    c.architectures.resize(static_cast<std::size_t>(count));
    if (count == 0 || list_architectures(c.architectures.data()) != 0) return c;

    // NVRTC opens this by its bare name, and has no run path. If it is not here, it is on the loader's path.
    const SharedLibrary builtins(folder / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
    c.version = 1000 * major + 10 * minor;
    return c;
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
    for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
        const fs::path root = environment(variable);
        if (root.empty()) continue;
        for (const fs::path& python : entries_of(root / "lib")) {
            for (const fs::path& package : entries_of(python / "site-packages" / "nvidia"))
                folders.push_back(package / "lib");
        }
    }
    folders.insert(folders.end(), {"/usr/local/cuda/lib64", ""});
    return folders;
}

void Driver::check(Status status, const char* doing) const {
    if (status == 0) return;
    const char* text = nullptr;
    error_string(status, &text);
    const std::string message =
        fmt::format("CUDA error {} while {}: {}", status, doing, text == nullptr ? "unknown" : text);
    if (status == out_of_memory) throw DeviceMemoryError(message);
    throw DeviceError(message);
}

const Driver& driver() {
    static const auto* const opened = new Driver(open_driver());  // A search may still run at exit.
    return *opened;
}

Compiler find_compiler(int driver_version, int architecture) {
    const int newest = driver_version / 1000;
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
    const std::vector<const char*> options{target.c_str(), "--std=c++17", "--ftz=true"};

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

#include "compute/system/shared_library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <mutex>

namespace orrery {
namespace {

struct Attempts {
    std::mutex mutex;
    std::vector<std::string> lines;
};

/// Never destroyed: a search for devices may still run at exit.
Attempts& attempts() {
    static auto* const only = new Attempts;
    return *only;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& name_or_path)
    : handle_(dlopen(name_or_path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) error_ = dlerror();
    const std::string prefix = name_or_path + ": ", outcome = handle_ != nullptr ? "opened" : error_;
    const std::string line = outcome.starts_with(prefix) ? outcome : prefix + outcome;
    const std::scoped_lock lock(attempts().mutex);
    if (std::ranges::count(attempts().lines, line) == 0) attempts().lines.push_back(line);
}

std::vector<std::string> libraries_tried() {
    const std::scoped_lock lock(attempts().mutex);
    return attempts().lines;
}

void* SharedLibrary::address_of(const char* symbol) const {
    return handle_ == nullptr ? nullptr : dlsym(handle_, symbol);
}

std::filesystem::path library_folder() {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(&library_folder), &info);
    return std::filesystem::absolute(info.dli_fname).parent_path();
}

}  // namespace orrery

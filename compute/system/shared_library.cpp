#include "compute/system/shared_library.hpp"

#include <dlfcn.h>

namespace orrery {

SharedLibrary::SharedLibrary(const std::string& name_or_path)
    : handle_(dlopen(name_or_path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) error_ = dlerror();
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

#include "app/cli/commands.hpp"
#include "compute/system/machine.hpp"
#include "compute/system/shared_library.hpp"

namespace orrery::cli {

// The window is a loadable module, so that headless runs neither load nor need Qt and VTK.
void* window_symbol(const char* name) {
    const SharedLibrary module(library_folder() / "orrery-modules" / "liborrery_window.so");
    if (void* symbol = module.find<void>(name)) return symbol;
    throw RunError("the window, which also draws figures, cannot be loaded: " + module.error() +
                   "\n  It is not needed to run a project, or to export CSV, .npy or VTK files.");
}

int open_window(char* program, const std::string& file) {
    if (!file.empty() && !std::filesystem::exists(file))
        throw InputError("there is no such file", "Check the path.", {file});
    if (!has_display())
        throw InputError("there is no display to open a window on",
                         "Run without one: orrery run PROJECT. See `orrery --help`.");
    return window_function<int(char*, const char*)>("orrery_window_main")(program, file.c_str());
}

}  // namespace orrery::cli

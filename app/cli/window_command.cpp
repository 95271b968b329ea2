#include "app/cli/commands.hpp"
#include "compute/system/machine.hpp"
#include "compute/system/shared_library.hpp"

namespace orrery::cli {

// The window is a module, so that Qt and VTK cost a headless run neither time nor an installation.
int open_window(char* program, const std::string& file) {
    if (!file.empty() && !std::filesystem::exists(file))
        throw InputError("there is no such file", "Check the path.", {file});
    if (!has_display())
        throw InputError("there is no display to open a window on",
                         "Run without one: orrery run PROJECT. See `orrery --help`.");
    const SharedLibrary module(library_folder() / "liborrery_window.so");
    const auto entry = module.find<int(char*, const char*)>("orrery_window_main");
    if (entry == nullptr)
        throw RunError("the window cannot be loaded: " + module.error() + "\n  `orrery run PROJECT` needs none.");
    return entry(program, file.c_str());
}

}  // namespace orrery::cli

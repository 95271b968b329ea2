// A stand-in for NVRTC. It compiles a kernel with the host's compiler into a library, whose path is the "cubin".
// Where the build found the real NVRTC, that must accept the kernel too, with the same options, and its count
// of registers and spills is kept beside the library, after the kernel's parameters, as `.txt`.
// STAND_IN_FAULT=OLD|NEW plants a fault in every kernel that holds OLD. With STAND_IN_FMA set, products and sums are
// fused wherever the compiler can, as on a card. STAND_IN_OPTIMISE is for long runs.

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "report.hpp"

namespace {

namespace fs = std::filesystem;

constexpr int compilation_failed = 6;

struct Program {
    std::string text, log, library;
};

struct Verdict {
    bool accepted;
    std::string log;
};

Verdict real_verdict(const std::string& text, std::vector<const char*> options) {
    if (std::strlen(REAL_NVRTC) == 0) return {true, ""};
    static void* const library = [] {
        for (const auto& entry : fs::directory_iterator(fs::path(REAL_NVRTC).parent_path())) {
            if (entry.path().filename().string().starts_with("libnvrtc-builtins.so."))
                dlopen(entry.path().c_str(), RTLD_NOW);
        }
        return dlopen(REAL_NVRTC, RTLD_NOW | RTLD_LOCAL);
    }();
    if (library == nullptr) return {false, "the real NVRTC could not be loaded"};
    const auto call = [&]<class... Arguments>(const char* name, Arguments... arguments) {
        return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name))(arguments...);
    };
    void* program = nullptr;
    call("nvrtcCreateProgram", &program, text.c_str(), "kernel.cu", 0, nullptr, nullptr);
    options.push_back("--ptxas-options=--verbose");
    const bool accepted = call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data()) == 0;
    std::size_t size = 1;
    call("nvrtcGetProgramLogSize", program, &size);
    std::string log(size - 1, ' ');
    call("nvrtcGetProgramLog", program, log.data());
    call("nvrtcDestroyProgram", &program);
    return {accepted, log};
}

/// Its errors go to the file `log`.
bool run(std::vector<std::string> command, const std::string& log) {
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    pid_t child = 0;
    int status = 1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    return error == 0 && waitpid(child, &status, 0) == child && status == 0;
}

/// From `name:3:5: error: …` to `name(3): error: …`.
std::string in_the_words_of_nvrtc(const std::string& log) {
    std::string words;
    std::ifstream lines(log);
    for (std::string line; std::getline(lines, line);) {
        const std::size_t colon = line.find(':'), error = line.find(": error: ");
        if (error == std::string::npos || error == colon) continue;
        words += line.substr(0, colon) + "(" + line.substr(colon + 1, line.find(':', colon + 1) - colon - 1) + ")" +
                 line.substr(error) + "\n";
    }
    return words;
}

template <std::string Program::* member>
int size_of(const Program* program, std::size_t* size) {
    *size = (program->*member).size() + 1;
    return 0;
}

template <std::string Program::* member>
int copy_of(const Program* program, char* to) {
    std::memcpy(to, (program->*member).c_str(), (program->*member).size() + 1);
    return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names.
extern "C" {

int nvrtcVersion(int* major, int* minor) {
    *major = 13;
    *minor = 0;
    return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
    *count = 3;
    return 0;
}

int nvrtcGetSupportedArchs(int* architectures) {
    std::ranges::copy(std::vector{75, 80, 90}, architectures);
    return 0;
}

int nvrtcCreateProgram(Program** program, const char* text, const char*, int, const char* const*, const char* const*) {
    *program = new Program{text};
    const std::string fault = std::getenv("STAND_IN_FAULT") != nullptr ? std::getenv("STAND_IN_FAULT") : "";
    const std::size_t bar = fault.find('|'), at = (*program)->text.find(fault.substr(0, bar));
    if (bar != std::string::npos && at != std::string::npos) (*program)->text.replace(at, bar, fault.substr(bar + 1));
    return 0;
}

int nvrtcDestroyProgram(Program** program) {
    delete *program;
    *program = nullptr;
    return 0;
}

int nvrtcCompileProgram(Program* program, int count, const char* const* options) {
    const stand_in::DriverCall off_the_clock(false);
    std::ostringstream identity;
    identity << std::ifstream(DEVICE_SHIM).rdbuf() << REAL_NVRTC << program->text;
    for (int k = 0; k < count; ++k) identity << options[k];
    std::vector<std::string> command{HOST_COMPILER,
                                     "-x",
                                     "c++",
                                     "-std=c++20",
                                     "-shared",
                                     "-fPIC",
                                     "-w",
                                     "-fno-gnu-unique",
                                     "-Wl,-Bsymbolic",
                                     "-nostartfiles",
                                     "-nodefaultlibs"};
    if (std::getenv("STAND_IN_FMA") != nullptr) {
        command.insert(command.end(), {"-O1", "-fexpensive-optimizations", "-mfma", "-ffp-contract=fast"});
    }
    if (std::getenv("STAND_IN_OPTIMISE") != nullptr)
        command.insert(command.end(), {"-O2", "-fno-strict-aliasing", "-ffp-contract=off"});
    if (std::getenv("STAND_IN_COUNT") != nullptr)
        command.insert(command.end(), {"-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"});
    for (const std::string& word : command) identity << word;
    const fs::path stem = fs::path(KERNEL_FOLDER) / std::to_string(std::hash<std::string>()(identity.str()));
    program->library = stem.string() + ".so";
    const std::string report = stem.string() + ".txt";
    if (fs::exists(program->library) && fs::exists(report)) return 0;

    const Verdict real = real_verdict(program->text, {options, options + count});
    if (!real.accepted) {
        program->log = real.log;
        return compilation_failed;
    }
    fs::create_directories(KERNEL_FOLDER);
    std::ofstream(report) << program->text.substr(program->text.rfind("struct Arguments")) << real.log;
    const std::string source = stem.string() + "-" + std::to_string(syscall(SYS_gettid)) + ".cu",
                      built = source + ".so", log = source + ".log";
    std::ofstream(source) << program->text;
    command.insert(command.end(),
                   {"-DSTAND_IN_KERNEL=\"" + source + "\"", DEVICE_SHIM, "-lm", "-lc", "-lgcc", "-o", built});
    if (!run(command, log)) {
        program->log = in_the_words_of_nvrtc(log) + "the host's compiler refused " + source;
        return compilation_failed;
    }
    fs::rename(built, program->library);
    fs::remove(source);
    fs::remove(log);
    return 0;
}

// clang-format off
int nvrtcGetProgramLogSize(const Program* program, std::size_t* size) { return size_of<&Program::log>(program, size); }
int nvrtcGetProgramLog(const Program* program, char* to) { return copy_of<&Program::log>(program, to); }
int nvrtcGetCUBINSize(const Program* program, std::size_t* size) { return size_of<&Program::library>(program, size); }
int nvrtcGetCUBIN(const Program* program, char* to) { return copy_of<&Program::library>(program, to); }
int nvrtcGetPTXSize(const Program* program, std::size_t* size) { return size_of<&Program::library>(program, size); }
int nvrtcGetPTX(const Program* program, char* to) { return copy_of<&Program::library>(program, to); }
// clang-format on
}
// NOLINTEND(readability-identifier-naming)

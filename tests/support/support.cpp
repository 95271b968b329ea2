#include "tests/support/support.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <utility>

#include "app/data/formats/formats.hpp"
#include "app/results/result_reading.hpp"
#include "compute/base/text.hpp"
#include "compute/choice.hpp"
#include "compute/cpu/simd.hpp"
#include "compute/system/files.hpp"
#include "compute/system/machine.hpp"

namespace orrery::test {

Folder::Folder() {
    std::string name = fs::temp_directory_path() / "orrery-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("no temporary folder");
    path_ = name;
}

Folder::~Folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path Folder::write(const std::string& name, std::string_view contents) const {
    std::ofstream(path_ / name, std::ios::binary) << contents;
    return path_ / name;
}

bool on_real_gpu() {
    return environment("ORRERY_TEST_GPU") == "1";
}

Sandbox::Sandbox() {
    for (const char* name : {"ORRERY_BACKEND", "ORRERY_DEVICE", "ORRERY_THREADS", "ORRERY_SIMD", "ORRERY_CUDA_VENDOR",
                             "ORRERY_ALLOW_SOFTWARE_GPU"})
        unsetenv(name);
    setenv("ORRERY_CACHE_DIR", (folder_ / "cache").c_str(), 1);
    setenv("XDG_DATA_HOME", (folder_ / "data").c_str(), 1);
    setenv("XDG_CONFIG_HOME", (folder_ / "config").c_str(), 1);
    if (!on_real_gpu()) setenv("ORRERY_CUDA_LIB_DIR", STAND_IN_FOLDER, 1);
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 1);
    setenv("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT", 1);
}

Variable::Variable(const char* name, const std::string& value) : name_(name) {
    if (is_in_environment(name)) before_ = environment(name);
    setenv(name, value.c_str(), 1);
}

Variable::~Variable() {
    if (!before_) {
        unsetenv(name_);
    } else {
        setenv(name_, before_->c_str(), 1);
    }
}

fs::path source_folder() {
    return SOURCE_FOLDER;
}

std::string gp_text(const std::string& setup) {
    return project_text("gross-pitaevskii", setup);
}

Project project_of(const std::string& model, const std::string& setup, const std::vector<std::string>& assignments) {
    std::vector<Override> overrides{parse_override("compute.backend=cpu")};
    for (const std::string& assignment : assignments) overrides.push_back(parse_override(assignment));
    return {project_text(model, setup), "case.orrery", overrides};
}

Project gp_project(const std::string& setup, const std::vector<std::string>& assignments) {
    return project_of("gross-pitaevskii", setup, assignments);
}

Results::Results(const Project& project, const RunOptions& options) {
    outcome = run_project(project, options, {this});
    EXPECT_EQ(outcome.attributes.status, "complete") << outcome.error;
}

double Results::last(const std::string& name) const {
    const Array values = (*this)[name];
    return values.size() == 0 ? std::nan("") : values[values.size() - 1].real();
}

std::string Results::notes() const {
    return joined(outcome.attributes.notes, "\n");
}

Array stored(const fs::path& result, const std::string& name) {
    const bool is_sweep = read_result_header(result).counts.contains("study_message");
    if (is_sweep || name.ends_with("label")) {  // Text, or data that a mask holds back.
        const Dataset dataset = read_result_datasets(result, {{name, 0}})[0];
        const Array array = read_result_slab(result, dataset, whole(dataset.shape));
        return is_sweep ? array : widened(array);
    }
    DataReport report;
    Array array = read_hdf5(result, {.dataset = "/results/" + name, .unfinished = true}, report).numbers;
    if (array.shape.empty()) array.shape = {1};
    return array;
}

std::string listed(const std::vector<double>& numbers) {
    return fmt::format("[{}]", fmt::join(numbers, ", "));
}

std::string project_text(const std::string& model, const std::string& setup) {
    return fmt::format("format = 1\nmodel = '{}'\n[setup]\n{}\n", model, setup);
}

void expect_refusals(const std::string& model, const Messages& cases) {
    for (const auto& entry : cases)
        EXPECT_THAT(refusal([&] { Results{project_of(model, entry.first)}; }), HasSubstr(entry.second)) << entry.first;
}

void expect_notes(const std::string& model, const Messages& cases) {
    for (const auto& [setup, words] : cases)
        EXPECT_THAT(Results(project_of(model, setup)).notes(), HasSubstr(words)) << setup;
}

std::optional<InputError> reason_to_stop(const Project& project) {
    try {
        MemoryResult results;
        const RunOutcome outcome = run_project(project, {}, {&results});
        EXPECT_TRUE(outcome.reason || outcome.attributes.status == "complete") << outcome.error;
        return outcome.reason;
    } catch (const InputError& refusal) {
        return refusal;
    }
}

Project fixed(const Project& project, const Fix& fix) {
    std::vector<Override> overrides;
    for (const Edit& edit : fix) overrides.push_back(parse_override(edit.key + "=" + edit.value));
    return {project.text, project.path, overrides};
}

double largest_error(const Array& got, const std::vector<double>& wanted) {
    return deviation({{got.size()}, to_doubles(got)}, {{wanted.size()}, wanted}).largest;
}

int run_in_pieces(const Project& project, const fs::path& result) {
    int stops = 0;
    for (; stops < 10000; ++stops) {
        const RunOutcome outcome = run_project(project, {.output = result, .resume = true, .max_seconds = 0}, {});
        EXPECT_EQ(outcome.error, "");
        if (outcome.attributes.status != "interrupted") break;
    }
    return stops;
}

int expect_same_bits_in_pieces(Project project) {
    const Results whole(project);
    const Folder folder;
    project.compute.threads = 1;
    const int stops = run_in_pieces(project, folder / "r.h5");
    for (const Dataset& dataset : whole.datasets()) {
        if (is_a_timing(dataset.name)) continue;
        EXPECT_TRUE(stored(folder / "r.h5", dataset.name).bytes == widened(whole[dataset.name]).bytes) << dataset.name;
    }
    return stops;
}

std::string refusal(const std::function<void()>& work) {
    try {
        work();
    } catch (const InputError& error) {
        EXPECT_NE(error.hint(), "") << error.what();
        return error.what();
    }
    ADD_FAILURE() << "nothing was refused";
    return "";
}

Child::Child(const std::vector<std::string>& arguments, const std::string& limits) {
    std::vector<std::string> words{
        "/bin/sh", "-c", (limits.empty() ? "" : "ulimit " + limits + "; ") + R"(exec "$0" "$@")", ORRERY_BINARY};
    words.insert(words.end(), arguments.begin(), arguments.end());
    std::vector<char*> pointers;
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, folder_.write("out", "").c_str(), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, folder_.write("err", "").c_str(), O_WRONLY, 0);
    const int error = posix_spawn(&process_, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category());
}

Child::~Child() {
    if (process_ == 0) return;
    send(SIGKILL);
    waitpid(process_, nullptr, 0);
}

void Child::send(int signal) const {
    if (process_ != 0) kill(process_, signal);
}

int Child::wait() {
    int status = 0;
    waitpid(std::exchange(process_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string Child::output() const {
    return read_file(folder_ / "out");
}

std::string Child::errors() const {
    return read_file(folder_ / "err");
}

std::string said(const std::vector<std::string>& arguments, int status) {
    Child child(arguments);
    EXPECT_EQ(child.wait(), status) << child.errors();
    return child.output() + child.errors();
}

std::string OnEveryBackend::backend() {
    const std::string& name = std::get<0>(GetParam());
    return name == "cuda" || name == "vulkan" ? name : "cpu";
}

void OnEveryBackend::SetUp() {
    target.precision = precision();
    if (const std::string& name = std::get<0>(GetParam()); name != backend()) {
        instruction_set_.emplace("ORRERY_SIMD", name);
        if (cpu::simd_kernels(precision()).name != name) GTEST_SKIP() << "this processor has no " << name;
    } else if (name != "cpu") {
        stream_ = open_device(choose_device({.backend = name, .precision = precision()}).device).make_stream();
        target.stream = stream_.get();
    }
}

Project OnEveryBackend::project(const std::string& setup, const std::string& model) {
    return project_of(model, setup,
                      {"compute.backend=" + backend(), "compute.precision=" + std::string(name_of(precision()))});
}

std::string name_of_backend(const testing::TestParamInfo<OnEveryBackend::ParamType>& info) {
    return std::get<0>(info.param) + "_" + std::string(name_of(std::get<1>(info.param)));
}

}  // namespace orrery::test

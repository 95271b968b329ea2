#pragma once

#include <filesystem>
#include <optional>

#include "app/project/in_memory_arrays.hpp"
#include "app/project/toml_text.hpp"
#include "models/model.hpp"

namespace orrery {

/// A command-line override of one key.
struct Override {
    KeyPath path;
    std::string value;  ///< TOML.
};

/// Parses `KEY=VALUE`, the argument of `--set`.
Override parse_override(const std::string& assignment);

std::string with_overrides(std::string text, const std::vector<Override>& overrides);

/// The `[compute]` table, with defaults from the environment.
struct ComputeOptions {
    std::string backend;
    std::optional<int> device;
    Precision precision = Precision::float64;
    int threads = 1;
    std::optional<std::size_t> gpu_min_size;
    std::size_t workgroup = 0, max_gpus = 0, device_slots = 1;
    std::optional<bool> vendor_libraries;  ///< If empty, the saved measurements decide.
    bool follows_measurements = true;
    double checkpoint_seconds = 0;
    std::uint64_t seed = 1;
    Checks accept;
};

struct InputFile {
    std::string name;  ///< As written in the project.
    std::filesystem::path path;
    std::string sha256;  ///< Empty for an array of a result in memory.
};

class InputReader;
class Study;

/// Supplies arrays in place of the files that a project names.
using DataSupply = std::function<Array(const std::string& name, const Scope& parameters)>;

/// Called as soon as `[compute]` is known, before any data file is read.
using BeforeInputs = std::function<void(const ComputeOptions&)>;

/// A project that has been parsed, validated against its key declarations and prepared by its model.
struct Project {
    /// `file` names the project in messages, and data paths are relative to its folder.
    Project(const std::string& original_text, const std::filesystem::path& file,
            const std::vector<Override>& overrides = {}, DataSupply supply = {}, InMemoryArrays held = {},
            const BeforeInputs& before_inputs = {}, bool online = false);

    /// A copy without the study, and with these values at their dotted paths. It has no text, and shares the cached
    /// data files. Its keys may also name the `held` arrays. Thread-safe.
    [[nodiscard]] Project varied(const Value::Table& changes, const InMemoryArrays& held = {}) const;

    /// A context for binding keys outside `[setup]`, with the project's parameters and files. It must not outlive the
    /// project.
    [[nodiscard]] BindContext context();

    /// The source location of a dotted path, or else of the nearest enclosing table.
    [[nodiscard]] Place locate(const std::string& key) const;

    std::filesystem::path path;
    std::string text;  ///< With the overrides applied, except for the `unwritten` ones.

    /// Only for a result in memory, which may never need its text. An edit of the text costs two parses.
    std::vector<Override> unwritten;
    Value tree;

    /// It will be taken step by step, so its steps' data may be missing. A model without a state then has no `problem`.
    bool is_online = false;

    const Model* model = nullptr;
    std::string title;
    ComputeOptions compute;
    Scope parameters;
    std::vector<InputFile> inputs;  ///< An array in memory has no path.
    InMemoryArrays arrays;
    std::vector<std::string> notes;          ///< How the data files were interpreted.
    std::shared_ptr<const Problem> problem;  ///< As written, without a study's changes.
    std::shared_ptr<const Study> study;      ///< Null if the project has no study.

private:
    Project() = default;
    void prepare_setup();

    AngleParameters angles_;
    std::shared_ptr<InputReader> files_;
};

std::string read_project_text(const std::filesystem::path& file);

/// Like `--set`, but on a tree. An absent value removes the key.
void set_in(Value& tree, const std::string& key, const Value& value);

/// The keys outside `[setup]`.
const Key& project_keys();

/// Null if the tree does not name a known model.
const Model* model_named_in(const Value& tree);

}  // namespace orrery

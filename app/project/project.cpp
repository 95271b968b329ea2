#include "app/project/project.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/analysis/analysis.hpp"
#include "app/project/input_reader.hpp"
#include "app/study/study.hpp"
#include "app/study/study_keys.hpp"
#include "app/version.hpp"
#include "app/views/project_views.hpp"
#include "app/views/view_keys.hpp"
#include "compute/base/text.hpp"
#include "compute/system/files.hpp"
#include "compute/system/machine.hpp"

namespace orrery {
namespace {

using enum Key::Type;

// clang-format off
Key compute_keys() {
    return {.name = "compute", .label = "Compute", .type = table, .members = {
        {.name = "backend", .label = "Backend", .type = choice, .help = "`auto` uses a GPU for a large problem; `gpu` uses one at any size.",
         .when_absent = "ORRERY_BACKEND, else auto", .choices = {"auto", "cpu", "gpu", "cuda", "vulkan"}},
        {.name = "device", .label = "Device", .type = integer, .help = "The device's index within its backend.",
         .when_absent = "ORRERY_DEVICE, else the best", .least = 0, .most = 1e6},
        {.name = "precision", .label = "Precision", .type = choice, .help = "Floating-point precision of the fields and their arithmetic.",
         .fallback = {"float64"}, .choices = {"float32", "float64"}},
        {.name = "accept", .label = "Accept", .type = choice, .form = Key::Form::list, .help = "The accuracy checks that may fail without stopping the run. The result records each failure.",
         .when_absent = "none", .choices = {check_names.begin(), check_names.end()}},
        {.name = "threads", .label = "Threads", .type = integer, .help = "CPU threads; 0 uses all that are available to this process.",
         .when_absent = "ORRERY_THREADS, else 0", .least = 0, .most = 4096},
        {.name = "seed", .label = "Seed", .type = integer, .help = "The same seed gives the same random numbers on every backend and thread count.",
         .fallback = {1L}, .least = 0},
        {.name = "checkpoint_every", .label = "Checkpoint every", .help = "How often a run writes a checkpoint for `--resume`.",
         .fallback = {"600 s"}, .unit = "s", .positive = true},
        {.name = "gpu_min_size", .label = "GPU from size", .type = integer, .help = "The smallest problem size for which `auto` uses a GPU.",
         .when_absent = "as measured, else the model's", .least = 0},
        {.name = "workgroup", .label = "Workgroup", .type = integer, .form = Key::Form::list,
         .help = "Workgroup dimensions. Their product replaces the tuned number of threads in a workgroup.", .when_absent = "tuned", .least = 1, .most = 1024},
        {.name = "max_gpus", .label = "Maximum GPUs", .type = integer, .help = "Maximum number of GPUs that share a run or a study; 0 uses all.", .fallback = {0L}, .least = 0},
        {.name = "device_slots", .label = "Device slots", .type = integer, .help = "Maximum number of concurrent runs of one process on one device, such as the points of a study.",
         .fallback = {4L}, .least = 1}}};
}
// clang-format on

/// Gives the values of an edited text their line numbers in the original file.
void copy_line_numbers(const Value* original, Value& value) {
    value.line = original == nullptr ? Value::from_command_line : original->line;
    const auto child = [&](const std::string& name) { return original == nullptr ? nullptr : original->find(name); };
    if (auto* entries = std::get_if<Value::Table>(&value.content)) {
        for (auto& [name, item] : *entries) copy_line_numbers(child(name), item);
    } else if (auto* items = std::get_if<Value::List>(&value.content)) {
        for (std::size_t k = 0; k < items->size(); ++k) copy_line_numbers(child(std::to_string(k)), (*items)[k]);
    } else if (original != nullptr && to_toml(*original) != to_toml(value)) {
        value.line = Value::from_command_line;
    }
}

/// A mistyped parameter in `--set` would otherwise add an unused parameter and change nothing.
void refuse_unknown_parameter(const Override& flag, const Value& tree, const Place& place) {
    if (flag.path.size() != 2 || flag.path[0] != "parameters" || tree.find(flag.path) != nullptr) return;
    std::vector<std::string> known;
    if (const Value* parameters = tree.find("parameters");
        parameters != nullptr && parameters->as<Value::Table>() != nullptr) {
        for (const auto& entry : *parameters->as<Value::Table>()) known.push_back(entry.name);
    }
    throw InputError("the project has no such parameter",
                     suggestion(flag.path[1], known) + "Define it in [parameters] first.", place);
}

/// For `--set window=48`, or a line above `[setup]`: suggesting the nearest key by spelling alone would mislead.
void refuse_keys_outside_their_table(const Value& tree, const std::string& file) {
    const auto declares = [](const Key& table, const std::string& name) {
        return std::ranges::count(table.members, name, &Key::name) > 0;
    };
    const Value* model_name = tree.find("model");
    const std::string* named = model_name != nullptr ? model_name->as<std::string>() : nullptr;
    const auto model =
        std::ranges::find(all_models(), named != nullptr ? lower_case(trimmed(*named)) : "", &Model::name);
    for (const auto& [name, value] : *tree.as<Value::Table>()) {
        if (declares(project_keys(), name)) continue;
        std::string_view table;
        if (declares(project_keys().member("compute"), name)) table = "compute";
        if (model != all_models().end() && declares(model->setup, name)) table = "setup";
        if (tree.find(KeyPath{"parameters", name}) != nullptr) table = "parameters";
        if (table.empty()) continue;
        throw InputError("unknown key", fmt::format("The nearest known key is `{0}.{1}`, in [{0}].", table, name),
                         place_of(value, abridged(name), {file, 1}, file));
    }
}

void refuse_newer_format(const Value& tree, const std::string& file) {
    const Value* format = tree.find("format");
    if (format == nullptr || format->as<std::int64_t>() == nullptr || *format->as<std::int64_t>() <= format_version)
        return;
    throw InputError(fmt::format("the project has format {}, and Orrery {} reads up to format {}", to_toml(*format),
                                 program_version(), format_version),
                     "Open it with a newer Orrery.", place_of(*format, "format", {file}, file));
}

/// The keys that `project_keys` declares. The other tables are bound separately.
Value general_part(const Value& tree) {
    Value general{Value::Table{}, 1};
    for (const auto& entry : *tree.as<Value::Table>()) {
        const bool apart = entry.name == "setup" || entry.name == "parameters" || entry.name == "view" ||
                           entry.name == "study" || entry.name == "analysis";
        std::get<Value::Table>(general.content).push_back(apart ? Value::Entry{entry.name} : entry);
    }
    return general;
}

/// The model's `[setup]`, in which the keys that a step gives are not required.
const Key& without_step_arguments(const Model& model) {
    static const std::map<std::string, Key> by_model = [] {
        std::map<std::string, Key> all;
        for (const Model& one : all_models()) {
            for (Key& key : (all[one.name] = one.setup).members)
                key.required =
                    key.required && std::ranges::count(one.step_arguments, key.name, &ArgumentHelp::name) == 0;
        }
        return all;
    }();
    return by_model.at(model.name);
}

ComputeOptions read_compute(const Setting& keys) {
    const auto or_environment = [&](const char* name, const char* variable) {
        const std::string value = environment(variable);
        if (keys[name].given || value.empty()) return keys[name];
        return bind(project_keys().member("compute").member(name), Value{value}, {.key = variable}, {});
    };
    static const int all_threads = available_threads();
    const Setting backend = or_environment("backend", "ORRERY_BACKEND"),
                  device = or_environment("device", "ORRERY_DEVICE"),
                  threads = or_environment("threads", "ORRERY_THREADS");
    ComputeOptions options{
        .backend = backend.has_value() ? backend.text() : "auto",
        .precision = keys["precision"].text() == "float32" ? Precision::float32 : Precision::float64,
        .threads = threads.has_value() && threads.count() > 0 ? static_cast<int>(threads.count()) : all_threads,
        .gpu_min_size = keys["gpu_min_size"].given ? std::optional(keys["gpu_min_size"].count()) : std::nullopt,
        .max_gpus = keys["max_gpus"].count(),
        .device_slots = keys["device_slots"].count(),
        .checkpoint_seconds = keys["checkpoint_every"].number(),
        .seed = keys["seed"].count()};
    if (const std::string vendor = environment("ORRERY_CUDA_VENDOR"); !vendor.empty()) {
        if (vendor != "0" && vendor != "1")
            throw InputError(fmt::format("`{}` is neither 0 nor 1", abridged(vendor)), "Set it to 0 or 1, or unset it.",
                             {.key = "ORRERY_CUDA_VENDOR"});
        options.vendor_libraries = vendor == "1";
    }
    for (const Setting& name : keys["accept"].items)
        options.accept.insert(static_cast<Check>(std::ranges::find(check_names, name.text()) - check_names.begin()));
    if (device.has_value()) options.device = static_cast<int>(device.count());
    for (const Setting& side : keys["workgroup"].items) {
        options.workgroup = std::max<std::size_t>(options.workgroup, 1) * side.count();
        if (options.workgroup > 1024)
            keys["workgroup"].refuse("that is over 1024 threads", "Use fewer, such as [16, 16].");
    }
    return options;
}

}  // namespace

void set_in(Value& tree, const std::string& key, const Value& value) {
    Value* at = &tree;
    const std::vector<std::string> parts = split(key, '.');
    for (const std::string& part : parts) {
        if (at->is_absent()) at->content = Value::Table();
        auto* table = std::get_if<Value::Table>(&at->content);
        if (table != nullptr && at->find(part) == nullptr) table->push_back({part});
        if (table != nullptr && value.is_absent() && &part == &parts.back()) {
            std::erase_if(*table, [&](const Value::Entry& entry) { return entry.name == part; });
            return;
        }
        at = const_cast<Value*>(at->find(part));
        if (at == nullptr)
            throw InputError(fmt::format("there is no entry `{}` on that path", abridged(part)),
                             "List items are numbered from 0, and must already exist.", {.key = key});
    }
    at->content = value.content;
    if (value.line != 0) at->line = value.line;
}

const Key& project_keys() {
    // clang-format off
    static const Key keys{.type = table, .members = {
        {.name = "format", .label = "Format", .type = integer, .help = "The version of the file format: 1.", .required = true, .least = 1},
        {.name = "title", .label = "Title", .type = Key::Type::text, .help = "A descriptive name for the project.", .group = "Project"},
        {.name = "notes", .label = "Notes", .type = Key::Type::text, .help = "Free-form notes.", .group = "Project", .paragraphs = true},
        {.name = "model", .label = "Model", .type = Key::Type::text, .help = "The model's name; `orrery models` lists them.", .required = true},
        {.name = "parameters", .label = "Parameters", .form = Key::Form::named, .help = "Named numbers, usable in every number and formula of [setup]."},
        {.name = "setup", .label = "Setup", .type = table, .help = "The model's own keys."},
        {.name = "analysis", .label = "Analysis", .type = Key::Type::text, .form = Key::Form::named, .help = "Named formulas of the results, which become datasets when the run ends.", .variables = "datasets"},
        compute_keys(), study_key(), view_key()}};
    // clang-format on
    return keys;
}

Override parse_override(const std::string& assignment) {
    const std::size_t sign = assignment.find('=');
    const KeyPath path = split(trimmed(std::string_view(assignment).substr(0, sign)), '.');
    if (sign == std::string::npos || std::ranges::count(path, "") > 0) {
        throw InputError(fmt::format("--set {} is not KEY=VALUE", abridged(assignment)),
                         "Write it like --set parameters.g=250.");
    }
    return {path, as_toml_value(assignment.substr(sign + 1))};
}

std::string with_overrides(std::string text, const std::vector<Override>& overrides) {
    for (const Override& flag : overrides) text = with_value(text, flag.path, flag.value);
    return text;
}

std::string read_project_text(const std::filesystem::path& file) {
    std::error_code unknown;
    if (const auto bytes = std::filesystem::file_size(file, unknown); !unknown && bytes > 16'000'000) {
        throw InputError("this is larger than 16 MB, the limit for a project", "Move large arrays into data files.",
                         {file});
    }
    try {
        return read_file(file);
    } catch (const std::system_error& error) {
        throw InputError("the project cannot be read: " + error.code().message(),
                         "Check the path. `orrery new` lists examples to start from.", {file});
    }
}

Project::Project(const std::string& original_text, const std::filesystem::path& file,
                 const std::vector<Override>& overrides, DataSupply supply, InMemoryArrays held,
                 const BeforeInputs& before_inputs, bool online)
    : path(file),
      text(original_text),
      tree(parse_toml(original_text, file)),
      is_online(online),
      arrays(std::move(held)),
      files_(std::make_shared<InputReader>(file, original_text, std::move(supply), arrays)) {
    for (const Override& flag : overrides)
        refuse_unknown_parameter(flag, tree, {"command line", 0, joined(flag.path, ".")});
    if (arrays.file == InMemoryArrays::no_file) {
        unwritten = overrides;
        for (const auto& [key, written] : overrides) {
            Value value = *parse_toml("value = " + written, file).find("value");
            copy_line_numbers(tree.find(key), value);
            set_in(tree, joined(key, "."), value);
        }
    } else if (!overrides.empty()) {
        text = with_overrides(text, overrides);
        Value edited = parse_toml(text, file);
        copy_line_numbers(&tree, edited);
        tree = std::move(edited);
    }
    refuse_newer_format(tree, file);
    refuse_keys_outside_their_table(tree, file);

    const Setting general = bind(project_keys(), general_part(tree), {file, 1}, {.file = file});
    try {
        model = &find_model(general["model"].text());
    } catch (const InputError& error) {
        throw error.at(general["model"].place);
    }
    title = general["title"].given ? general["title"].text() : file.stem().string();
    compute = read_compute(general["compute"]);
    views_of(tree, nullptr, {}, file);  // Only to validate them.
    if (before_inputs) before_inputs(compute);
    if (is_online && tree.find("study") != nullptr)
        throw InputError("a study cannot go step by step", "Remove [study].", locate("study"));
    prepare_setup();
    study = read_study(*this);
}

void Project::prepare_setup() {
    const auto part = [&](const char* name) { return tree.find(name) != nullptr ? *tree.find(name) : Value(); };
    Parameters bound = bind_parameters(part("parameters"), path, model->physical_units);
    parameters = bound.values;
    angles_ = bound.angles;
    bound.seed = compute.seed;
    bound.accepted = compute.accept;
    bound.is_online = is_online;
    const Value setup = part("setup");
    const Setting keys = bind(is_online ? without_step_arguments(*model) : model->setup, setup,
                              place_of(setup, "setup", {path, 1}, path), context());
    if (!is_online || model->has_state) problem = model->prepare(keys, bound);
    if (!is_online && tree.find("analysis") != nullptr)
        all_datasets(*this, *problem);  // Only to validate the formulas.
}

Place Project::locate(const std::string& key) const {
    Place place{path};
    const Value* value = &tree;
    for (const std::string& part : split(key, '.')) {
        if (value = value->find(part); value == nullptr) break;
        place = place_of(*value, part, place, path);
    }
    place.key = key;
    return place;
}

BindContext Project::context() {
    const auto keep = [this](const InputReader::Contents& read) {
        notes.insert(notes.end(), read.notes.begin(), read.notes.end());
        if (!read.file.name.empty() && std::ranges::count(inputs, read.file.name, &InputFile::name) == 0)
            inputs.push_back(read.file);
        return read;
    };
    const auto read_data = [this, keep](const Value& source, const Key& key, const Place& place) {
        return keep(files_->data(source, key, place, {path, parameters})).data;
    };
    const auto read_source = [this, keep](const Value& source, Setting& setting) {
        const auto* written = source.as<std::string>();
        const auto read = written != nullptr ? InputReader::Contents{.text = *written}
                                             : keep(files_->source_code(source, setting.place));
        setting.content = replace_all(replace_all(read.text, "\r\n", "\n"), "\r", "\n");
        setting.file = read.file.name;
        if (written != nullptr) setting.first_line = files_->first_line_of_string(source.line);
    };
    return {path, parameters, read_data, read_source, angles_};
}

Project Project::varied(const Value::Table& changes, const InMemoryArrays& held) const {
    Project other;
    other.path = path;
    other.model = model;
    other.compute = compute;
    other.files_ = held.by_dataset.empty() ? files_ : files_->with_arrays(held);
    auto& tables = other.tree.content.emplace<Value::Table>();
    std::ranges::copy_if(*tree.as<Value::Table>(), std::back_inserter(tables),
                         [](const Value::Entry& entry) { return entry.name != "study" && entry.name != "view"; });
    for (const auto& [key, value] : changes) {
        refuse_unknown_parameter({split(key, '.')}, tree, place_of(value, key, {path}, path));
        set_in(other.tree, key, value);
    }
    if (std::ranges::any_of(changes, [](const Value::Entry& change) {
            return !change.name.starts_with("setup.") && !change.name.starts_with("parameters.");
        })) {
        other.compute =
            read_compute(bind(project_keys(), general_part(other.tree), {path, 1}, {.file = path})["compute"]);
    }
    other.prepare_setup();
    return other;
}

const Model* model_named_in(const Value& tree) {
    const Value* name = tree.find("model");
    if (name == nullptr || name->as<std::string>() == nullptr) return nullptr;
    const auto found = std::ranges::find(all_models(), lower_case(trimmed(*name->as<std::string>())), &Model::name);
    return found == all_models().end() ? nullptr : &*found;
}

}  // namespace orrery

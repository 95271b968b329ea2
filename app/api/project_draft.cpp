#include "app/api/project_draft.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/api/arrays.hpp"
#include "app/api/calls.hpp"
#include "app/data/formats/formats.hpp"
#include "compute/base/text.hpp"
#include "compute/system/machine.hpp"

namespace orrery::api {
namespace {

KeyPath path_of(const std::string& key) {
    KeyPath path = split(trimmed(key), '.');
    if (path.empty() || std::ranges::count(path, "") > 0)
        throw InputError(fmt::format("`{}` is not a valid key", abridged(key)),
                         "Give a dotted path, such as parameters.g.");
    return path;
}

/// Its type marks the views of the caller's memory.
struct DeleteBorrowedView : std::default_delete<const ArrayView> {};

/// Copying a small array takes no time, and leaves the caller free to change it.
SharedArray hold(const ArrayView& array, bool may_borrow) {
    constexpr std::size_t least_borrowed_bytes = std::size_t{256} << 10U;
    if (array.element == ElementType::complex64 || array.element == ElementType::int64)
        return shared(widened(array.copy()));
    const bool is_aligned =
        reinterpret_cast<std::uintptr_t>(array.bytes.data()) % std::min<std::size_t>(bytes_of(array.element), 8) == 0;
    if (may_borrow && is_aligned && array.bytes.size() >= least_borrowed_bytes)
        return {new ArrayView(array), DeleteBorrowedView()};
    return shared(array.copy());
}

/// Converts the dimensions from `depth` on to nested lists, reading values from index `next`.
Value as_lists(const ArrayView& array, std::size_t depth, std::size_t& next) {
    if (depth < array.shape.size()) {
        Value::List items;
        for (std::size_t k = 0; k < array.shape[depth]; ++k) items.push_back(as_lists(array, depth + 1, next));
        return {items};
    }
    const std::complex<double> value = array[next++];
    if (is_complex(array.element)) return {fmt::format("{} + {}*i", value.real(), value.imag())};
    return {value.real()};
}

/// Null unless the key takes data. An unknown key is rejected later, by the project.
const Key* data_key_at(const Model* model, const KeyPath& path) {
    if (model == nullptr) return nullptr;
    const Key* key = &project_keys();
    bool is_whole = true;
    for (const std::string& part : path) {
        const bool is_index = key->form != Key::Form::one && std::isdigit(static_cast<unsigned char>(part[0])) != 0;
        if (is_whole && (key->form == Key::Form::named || is_index)) {
            is_whole = false;
            continue;
        }
        const auto member = std::ranges::find(key->members, part, &Key::name);
        if (member == key->members.end()) return nullptr;
        key = key == &project_keys() && part == "setup" ? &model->setup : &*member;
        is_whole = true;
    }
    return key->type == Key::Type::data || (key->or_data && is_whole) ? key : nullptr;
}

std::string as_toml_array(const ArrayView& array, const std::string& columns, const KeyPath& path) {
    if (!columns.empty()) {
        DataReport report;
        return as_toml_array(read_in_memory(array.copy(), columns, {}, report), "", path);
    }
    constexpr std::size_t max_values = 500'000;
    if (array.size() > max_values)
        throw InputError("this key does not accept data, and the array is too large to write into the project",
                         "Check the key.", {.key = joined(path, ".")});
    std::size_t next = 0;
    return to_toml(as_lists(array, 0, next));
}

}  // namespace

bool is_borrowed(const SharedArray& array) {
    return std::get_deleter<DeleteBorrowedView>(array) != nullptr;
}

ProjectDraft::ProjectDraft(std::string text, std::filesystem::path path)
    : text_(std::move(text)), path_(std::move(path)) {}

ProjectDraft::ProjectDraft(const ProjectDraft& other) : text_(other.text_), path_(other.path_) {
    const std::scoped_lock lock(other.mutex_);
    tree_ = other.tree_;
    changes_ = other.changes_;
}

std::vector<ProjectDraft::Change> ProjectDraft::changes() const {
    const std::scoped_lock lock(mutex_);
    return changes_;
}

const Value& ProjectDraft::tree() const {
    const std::scoped_lock lock(mutex_);
    if (!tree_) tree_ = std::make_shared<const Value>(parse_toml(text_, path_));
    return *tree_;
}

void ProjectDraft::add(Change change) {
    const std::scoped_lock lock(mutex_);
    // Drop the changes that this one overrides, so that a loop of set and run does not grow the list.
    const KeyPath& path = change.assignment.path;
    std::erase_if(changes_, [&](const Change& earlier) {
        return std::ranges::mismatch(path, earlier.assignment.path).in1 == path.end();
    });
    changes_.push_back(std::move(change));
}

void ProjectDraft::set(const std::string& key, const std::string& value) {
    add({{path_of(key), as_toml_value(value)}});
}

void ProjectDraft::bind(const std::string& key, const ArrayView& array, bool may_borrow, const std::string& columns) {
    add({{path_of(key)}, hold(array, may_borrow), nullptr, columns});
}

void ProjectDraft::bind(const std::string& key, const DLManagedTensor& tensor) {
    const auto view = view_of(tensor);
    if (const auto* on_device = std::get_if<DeviceArray>(&view)) {
        add({.assignment = {path_of(key)}, .on_device = std::make_shared<const DeviceArray>(*on_device)});
    } else {
        bind(key, std::get<ArrayView>(view), false);
    }
}

void ProjectDraft::apply(const ProjectDraft& changes) {
    for (Change& change : changes.changes()) add(std::move(change));
}

void ProjectDraft::require_changes_between_steps(const Model& model) const {
    for (const Change& change : changes()) {
        const KeyPath& path = change.assignment.path;
        const Place place{.key = joined(path, ".")};
        if (path[0] != "setup" && path[0] != "parameters")
            throw InputError("only keys of [setup] and [parameters] can change between steps",
                             "Start again with the new value.", place);
        if (const Key* key = data_key_at(&model, path); key != nullptr && key->stays_on_device)
            throw InputError("this key gives the state at the start", "Write to the live array instead.", place);
    }
}

std::string ProjectDraft::compute_value(const std::string& name) const {
    const KeyPath path{"compute", name};
    const Value* written = tree().find(path);
    std::string text = written != nullptr ? to_toml(*written) : "";
    for (const Change& change : changes()) text = change.assignment.path == path ? change.assignment.value : text;
    std::erase_if(text, [](char c) { return c == '"' || c == '\''; });
    return lower_case(trimmed(text));
}

void ProjectDraft::settle(const Value::Table& compute, const Value::Table& defaults, bool is_online) {
    for (const auto& [name, value] : defaults) {
        if (compute_value(name).empty()) add({{{"compute", name}, to_toml(value)}});
    }
    for (const auto& [name, value] : compute) add({{{"compute", name}, to_toml(value)}});
    for (std::size_t k = 0; k < changes_.size(); ++k) {
        if (!changes_[k].on_device) continue;
        const DeviceArray array = *changes_[k].on_device;
        const KeyPath path = changes_[k].assignment.path;
        const auto chosen = [&](const char* name, const char* variable) {
            return compute_value(name).empty() ? lower_case(environment(variable)) : compute_value(name);
        };
        const std::string backend = chosen("backend", "ORRERY_BACKEND"), device = chosen("device", "ORRERY_DEVICE"),
                          own = std::to_string(array.device);
        const bool runs_there = (backend.empty() || backend == "auto" || backend == "gpu" || backend == "cuda") &&
                                (device.empty() || device == own);
        // These are appended, since `add` would move the changes.
        if (runs_there && backend != "cuda") changes_.push_back({{{"compute", "backend"}, toml_string("cuda")}});
        if (runs_there && device.empty()) changes_.push_back({{{"compute", "device"}, own}});
        const Key* key = data_key_at(model_named_in(tree()), path);
        if (runs_there && is_online && key != nullptr && key->stays_on_device) continue;
        Array copy = download(array);
        changes_[k] = {{path}, shared(is_complex(copy.element) ? widened(std::move(copy)) : std::move(copy))};
    }
}

Project ProjectDraft::finish(const std::string& result, bool is_online, const BeforeInputs& before_inputs) const {
    std::vector<Override> overrides;
    InMemoryArrays arrays{result};
    for (const auto& [assignment, array, on_device, columns] : changes()) {
        Override& change = overrides.emplace_back(assignment);
        if (!array && !on_device) continue;
        const std::string name = joined(change.path, ".");
        const Key* key = data_key_at(model_named_in(tree()), change.path);
        if (array && array->size() == 0 && (key == nullptr || !key->may_be_empty)) {
            change.value = "[]";
            continue;
        }
        if (key == nullptr) {
            change.value = as_toml_array(*array, columns, change.path);
            continue;
        }
        const std::string dataset = std::string(InMemoryArrays::group) + replace_all(name, "/", "_");
        array ? void(arrays.by_dataset[dataset] = array) : void(arrays.on_device[dataset] = on_device);
        if (!columns.empty()) arrays.columns[dataset] = columns;
        change.value = to_toml({Value::Table{{"file", {result}}, {"dataset", {dataset}}}});
    }
    return {text_, path_, overrides, {}, std::move(arrays), before_inputs, is_online};
}

}  // namespace orrery::api

using namespace orrery::api;

orrery_status orrery_project_from_file(const char* path, orrery_project** project) {
    return call([&] {
        orrery_project*& made = clear_output(project, "project");
        made = new orrery_project(orrery::read_project_text(non_null(path, "path")), non_null(path, "path"));
    });
}

orrery_status orrery_project_from_text(const char* text, const char* path, orrery_project** project) {
    return call([&] {
        orrery_project*& made = clear_output(project, "project");
        made = new orrery_project(non_null(text, "text"), path != nullptr ? path : "project");
    });
}

orrery_status orrery_project_set(orrery_project* project, const char* key, const char* value) {
    return call([&] { non_null(project, "project")->set(non_null(key, "key"), non_null(value, "value")); });
}

namespace {

/// Calls `bind(key)`, and has its errors name that key.
template <class Bind>
orrery_status bind_key(const char* key, Bind bind) {
    return call([&] {
        try {
            bind(non_null(key, "key"));
        } catch (const orrery::InputError& error) {
            throw error.at({.key = key != nullptr ? key : ""});
        }
    });
}

}  // namespace

orrery_status orrery_project_bind(orrery_project* project, const char* key, const orrery_array* array) {
    return bind_key(key, [&](const char* name) {
        non_null(project, "project")->bind(name, view_of(*non_null(array, "array")), false);
    });
}

orrery_status orrery_project_borrow(orrery_project* project, const char* key, const orrery_array* array) {
    return bind_key(key, [&](const char* name) {
        non_null(project, "project")->bind(name, view_of(*non_null(array, "array")), true);
    });
}

orrery_status orrery_project_bind_table(orrery_project* project, const char* key, const orrery_array* array,
                                        const char* columns) {
    return bind_key(key, [&](const char* name) {
        non_null(project, "project")
            ->bind(name, view_of(*non_null(array, "array")), false, non_null(columns, "columns"));
    });
}

orrery_status orrery_project_bind_tensor(orrery_project* project, const char* key, const DLManagedTensor* tensor) {
    return bind_key(key,
                    [&](const char* name) { non_null(project, "project")->bind(name, *non_null(tensor, "tensor")); });
}

void orrery_project_free(orrery_project* project) {
    delete project;
}

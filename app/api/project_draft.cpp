#include "app/api/project_draft.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/api/calls.hpp"
#include "app/data/formats/formats.hpp"
#include "compute/base/text.hpp"

namespace orrery::api {
namespace {

KeyPath path_of(const std::string& key) {
    KeyPath path = split(trimmed(key), '.');
    if (path.empty() || std::ranges::count(path, "") > 0)
        throw InputError(fmt::format("`{}` is not a valid key", abridged(key)),
                         "Give a dotted path, such as parameters.g.");
    return path;
}

ArrayView view_of(const orrery_array& array) {
    constexpr std::size_t max_dimensions = 32;
    if (array.type < ORRERY_FLOAT32 || array.type > ORRERY_INT64)
        throw InputError(fmt::format("the array has type {}, which is not numeric", array.type),
                         "Use a numeric type such as ORRERY_FLOAT64.");
    if (array.rank > max_dimensions)
        throw InputError(fmt::format("the array has {} dimensions", array.rank), "The maximum is 32.");
    Shape shape{1};
    if (array.rank > 0) shape.assign(non_null(array.shape, "shape"), array.shape + array.rank);
    double bytes = 16;
    for (const std::size_t extent : shape) bytes *= static_cast<double>(extent);
    if (std::ranges::count(shape, 0) > 0)
        throw InputError("the array is empty", "Give an array with at least one value.");
    require_data_memory(bytes);
    return {static_cast<ElementType>(array.type), shape, non_null(array.data, "data")};
}

/// Its type marks the views of the caller's memory.
struct DeleteBorrowedView : std::default_delete<const ArrayView> {};

/// Copying a small array takes no time, and leaves the caller free to change it.
SharedArray hold(const ArrayView& array, bool may_borrow) {
    constexpr std::size_t least_borrowed_bytes = std::size_t{256} << 10U;
    if (array.element == ElementType::float32) {
        Array wide(ElementType::float64, array.shape);
        std::copy_n(reinterpret_cast<const float*>(array.bytes.data()), array.size(),
                    reinterpret_cast<double*>(wide.bytes.data()));
        return shared(std::move(wide));
    }
    const bool is_wide = array.element == ElementType::float64 || array.element == ElementType::complex128,
               is_aligned = reinterpret_cast<std::uintptr_t>(array.bytes.data()) % alignof(double) == 0;
    if (may_borrow && is_wide && is_aligned && array.bytes.size() >= least_borrowed_bytes)
        return {new ArrayView(array), DeleteBorrowedView()};
    return shared(widened(array.copy()));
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

/// Also false for an unknown key, which the project rejects later.
bool takes_data(const Model* model, const KeyPath& path) {
    if (model == nullptr) return false;
    const Key* key = &project_keys();
    bool is_whole = true;
    for (const std::string& part : path) {
        const bool is_index = key->form != Key::Form::one && std::isdigit(static_cast<unsigned char>(part[0])) != 0;
        if (is_whole && (key->form == Key::Form::named || is_index)) {
            is_whole = false;
            continue;
        }
        const auto member = std::ranges::find(key->members, part, &Key::name);
        if (member == key->members.end()) return false;
        key = key == &project_keys() && part == "setup" ? &model->setup : &*member;
        is_whole = true;
    }
    return key->type == Key::Type::data || (key->or_data && is_whole);
}

std::string as_toml_array(const ArrayView& array, const KeyPath& path) {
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

void ProjectDraft::bind(const std::string& key, const orrery_array& array, bool may_borrow) {
    try {
        add({{path_of(key)}, hold(view_of(array), may_borrow)});
    } catch (const InputError& error) {
        throw error.at({.key = key});
    }
}

Project ProjectDraft::finish(const Value::Table& compute, const Value::Table& defaults, const std::string& result,
                             const BeforeInputs& before_inputs) const {
    std::unique_lock lock(mutex_);
    const std::vector<Change> changes = changes_;
    lock.unlock();

    const Value tree = parse_toml(text_, path_);
    std::vector<Override> overrides;
    for (const auto& [name, value] : defaults) {
        if (tree.find(KeyPath{"compute", name}) == nullptr) overrides.push_back({{"compute", name}, to_toml(value)});
    }
    InMemoryArrays arrays{result};
    for (const auto& [assignment, array] : changes) {
        Override& change = overrides.emplace_back(assignment);
        if (!array) continue;
        if (!takes_data(model_named_in(tree), change.path)) {
            change.value = as_toml_array(*array, change.path);
            continue;
        }
        const std::string dataset =
            std::string(InMemoryArrays::group) + replace_all(joined(change.path, "."), "/", "_");
        arrays.by_dataset[dataset] = array;
        change.value = to_toml({Value::Table{{"file", {result}}, {"dataset", {dataset}}}});
    }
    for (const auto& [name, value] : compute) overrides.push_back({{"compute", name}, to_toml(value)});
    return {text_, path_, overrides, {}, std::move(arrays), before_inputs};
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

orrery_status orrery_project_bind(orrery_project* project, const char* key, const orrery_array* array) {
    return call([&] { non_null(project, "project")->bind(non_null(key, "key"), *non_null(array, "array"), false); });
}

orrery_status orrery_project_borrow(orrery_project* project, const char* key, const orrery_array* array) {
    return call([&] { non_null(project, "project")->bind(non_null(key, "key"), *non_null(array, "array"), true); });
}

void orrery_project_free(orrery_project* project) {
    delete project;
}

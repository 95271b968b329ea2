#include "app/api/result.hpp"

#include <fmt/format.h>

#include "app/api/calls.hpp"
#include "app/api/result_handle.hpp"
#include "compute/base/text.hpp"
#include "models/data/text_dataset.hpp"

namespace orrery::api {
namespace {

/// The shape as stored in the file and as h5py reports it.
std::span<const std::size_t> shown_shape(const Dataset& dataset, const Shape& shape) {
    if (dataset.scalar && shape[0] == 1) return std::span(shape).subspan(1);
    return std::span(shape).first(shape.size() - (holds_text(dataset) ? 1 : 0));
}

}  // namespace

Json describe_result(const Attributes& attributes, const std::string& project, const std::filesystem::path& path) {
    Json object{
        {"project", project}, {"path", path.empty() ? Json() : Json(path.string())}, {"datasets", Json::object()}};
    for_each_attribute(attributes, [&](const char* name, const auto& value) { object["attributes"][name] = value; });
    return object;
}

Json describe_dataset(const Dataset& dataset, const Shape& shape) {
    const auto extents = shown_shape(dataset, shape);
    std::vector<std::string> axes = dataset.scales, columns, units;
    axes.resize(shape.size());
    if (extents.data() != shape.data()) axes.erase(axes.begin());
    axes.resize(extents.size());
    for (const Heading& heading : dataset.headings) {
        columns.push_back(heading.name);
        units.push_back(heading.units);
    }
    return {{"shape", Shape(extents.begin(), extents.end())},
            {"unit", dataset.units},
            {"axes", axes},
            {"columns", columns},
            {"column_units", units}};
}

orrery_array array_of(const Dataset& dataset, const Shape& shape, const void* values) {
    const auto extents = shown_shape(dataset, shape);
    return {.data = values,
            .type = holds_text(dataset) ? ORRERY_TEXT : static_cast<int>(dataset.element),
            .rank = extents.size(),
            .shape = extents.empty() ? shape.data() : extents.data(),
            .item_bytes = bytes_of(dataset.element) * (holds_text(dataset) ? shape.back() : 1),
            .unit = dataset.units.c_str()};
}

void refuse_dataset(const std::string& name, const std::vector<Dataset>& datasets) {
    std::vector<std::string> known;
    for (const Dataset& dataset : datasets) known.push_back(dataset.name);
    std::ranges::sort(known);
    throw InputError(fmt::format("the result has no dataset `{}`", abridged(name)),
                     suggestion(name, known) + "Its datasets are: " + joined(known) + ".");
}

}  // namespace orrery::api

using namespace orrery::api;

orrery_status orrery_result_open(const char* path, orrery_result** result) {
    return call([&] {
        orrery_result*& made = clear_output(result, "result");
        if (*non_null(path, "path") == '\0')
            throw orrery::InputError("the path is empty", "Give the path of a result file.");
        made = new ResultHandle(path);
    });
}

orrery_status orrery_result_evaluate(const orrery_result* result, const char* formula, orrery_result** value) {
    return call([&] {
        orrery_result*& made = clear_output(value, "value");
        const auto* whole = dynamic_cast<const ResultHandle*>(non_null(result, "result"));
        if (whole == nullptr)
            throw orrery::InputError("a formula needs the result of a whole run", "Use the step's arrays.");
        made = whole->evaluate(non_null(formula, "formula")).release();
    });
}

orrery_status orrery_result_describe(const orrery_result* result, char** json) {
    return call([&] {
        char*& text = clear_output(json, "json");
        text = allocate_json_text(non_null(result, "result")->describe());
    });
}

orrery_status orrery_result_names(const orrery_result* result, const char* const** names, size_t* count) {
    return call([&] {
        const std::vector<const char*>& all = non_null(result, "result")->names();
        *non_null(names, "names") = all.data();
        *non_null(count, "count") = all.size();
    });
}

orrery_status orrery_result_notes(const orrery_result* result, const char* const** notes, size_t* count) {
    return call([&] {
        const std::vector<const char*>& all = non_null(result, "result")->notes();
        *non_null(notes, "notes") = all.data();
        *non_null(count, "count") = all.size();
    });
}

orrery_status orrery_result_array(const orrery_result* result, const char* name, orrery_array* array) {
    return call([&] {
        *non_null(array, "array") = {};
        *array = non_null(result, "result")->borrow(non_null(name, "name"));
    });
}

orrery_status orrery_result_save(const orrery_result* result, const char* path, const char* options) {
    return call([&] {
        constexpr auto boolean = orrery::Key::Type::boolean;
        const orrery::Setting keys = bind_options(
            parse_options(options), {{.name = "force", .type = boolean, .fallback = {false}},
                                     {.name = "omit_changed_inputs", .type = boolean, .fallback = {false}}});
        if (*non_null(path, "path") == '\0') throw orrery::InputError("the path is empty", "Give a file path.");
        non_null(result, "result")->save(path, keys["force"].flag(), keys["omit_changed_inputs"].flag());
    });
}

void orrery_result_free(orrery_result* result) {
    delete result;
}

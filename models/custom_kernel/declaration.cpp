#include "models/custom_kernel/setup.hpp"

namespace orrery::custom_kernel {
namespace {

std::vector<Starter> starters(std::size_t /*rows*/) {
    return {{"Update it as an array, by your own formula",
             {"array.0.data"},
             "array = [{ name = \"u\" }]\nformula.u = \"u\""}};
}

Continuation continuation(const Value& setup) {
    Continuation from;
    const Value& arrays = *setup.find("array");
    const auto add = [&](const Value& array, const std::string& path) {
        from.states[path + "data"] = *array.find("name")->as<std::string>();
        from.first_only.insert(from.first_only.end(), {path + "shape", path + "fill"});
    };
    if (arrays.as<Value::List>() == nullptr) add(arrays, "array.");
    for (std::size_t k = 0; const Value* array = arrays.find(std::to_string(k)); ++k)
        add(*array, "array." + std::to_string(k) + ".");
    return from;
}

}  // namespace

Model declare_model() {
    using enum Key::Type;
    using Form = Key::Form;
    // clang-format off
    std::vector<Key> array_keys{
        {.name = "name", .label = "Name", .type = text, .help = "The array's name in formulas, in source code and in the result.", .required = true},
        {.name = "shape", .label = "Shape", .type = integer, .form = Form::list, .help = "The length of each axis. The last axis varies fastest.", .when_absent = "that of `data`", .least = 1},
        {.name = "fill", .label = "Fill", .type = formula, .help = "With `shape`: a formula of the indices for the initial values.", .fallback = {0L}, .variables = "i0 i1 i2"},
        {.name = "data", .label = "Data", .type = data, .help = "The initial values, in place of `shape` and `fill`.", .keeps_float32 = true, .stays_on_device = true}};
    std::vector<Key> keys{
        {.name = "steps", .label = "Steps", .type = integer, .help = "How many times the update is applied.", .group = "Steps", .fallback = {1L}, .least = 1, .most = 4e9},
        {.name = "saves", .label = "Saves", .type = integer, .help = "How many evenly spaced frames to save. The last step is always saved.", .group = "Steps", .fallback = {1L}, .least = 1, .most = 4e9},
        {.name = "array", .label = "Arrays", .type = table, .form = Form::list, .help = "The real arrays that each step reads and updates.", .required = true,
         .members = std::move(array_keys), .summary = {"name"}, .new_item = R"({ name = "w", shape = [256] })"},
        {.name = "formula", .label = "Formulas", .type = formula, .form = Form::named, .help = "For each array, its new elements as a formula of the values before the step.",
         .variables = "arrays i0 i1 i2 step_number"},
        {.name = "cuda", .label = "CUDA", .type = text, .help = "CUDA source that the cuda backend runs in place of the formulas.", .group = "Source", .language = "CUDA"},
        {.name = "glsl", .label = "GLSL", .type = text, .help = "GLSL source that the vulkan backend runs in place of the formulas.", .group = "Source", .language = "GLSL"}};
    // clang-format on
    return {.name = "custom-kernel",
            .summary = "Your own update of arrays, as a formula or as CUDA or GLSL source",
            .field = "Your own kernels",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = std::move(keys)},
            .results = {{"NAME", "(saves, shape…)", "The saved frames of each array."},
                        {"step", "(saves)", "The number of steps taken before each frame."},
                        {"step_seconds", "()", "The mean time of one step, measured by the device's clock."}},
            .headlines = {{"steps", "Steps", "last(step, 0)"}, {"step_seconds", "Time of a step", "step_seconds"}},
            .step_arguments = {{"steps", "How many times to apply the update; 1 by default"}},
            .has_state = true,
            .variables = {{"arrays", {}}},
            .gpu_min_size = 65'536,
            .size_unit = "elements",
            .folder = "models/custom_kernel/",
            .prepare = make_problem,
            .present = present,
            .starters = starters,
            .continuation = continuation};
}

}  // namespace orrery::custom_kernel

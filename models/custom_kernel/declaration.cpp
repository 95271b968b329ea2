#include "models/custom_kernel/setup.hpp"

namespace orrery::custom_kernel {

Model declare_model() {
    using enum Key::Type;
    using Form = Key::Form;
    // clang-format off
    std::vector<Key> array_keys{
        {.name = "name", .label = "Name", .type = text, .help = "By which formulas, source and the result know it.", .required = true},
        {.name = "shape", .label = "Shape", .type = integer, .form = Form::list, .help = "The last axis is the fastest.", .when_absent = "that of `data`", .least = 1},
        {.name = "fill", .label = "Fill", .type = formula, .help = "With `shape`: the first values, from the indices.", .fallback = {0L}, .variables = "i0 i1 i2"},
        {.name = "data", .label = "Data", .type = data, .help = "The first values, in place of `shape` and `fill`."}};
    std::vector<Key> keys{
        {.name = "steps", .label = "Steps", .type = integer, .help = "Launches, one after another.", .group = "Steps", .fallback = {1L}, .least = 1, .most = 4e9},
        {.name = "saves", .label = "Saves", .type = integer, .help = "Evenly spaced frames, the last step among them.", .group = "Steps", .fallback = {1L}, .least = 1, .most = 4e9},
        {.name = "array", .label = "Arrays", .type = table, .form = Form::list, .help = "Real numbers that the steps read and change.", .required = true,
         .members = std::move(array_keys), .summary = {"name"}, .new_item = R"({ name = "w", shape = [256] })"},
        {.name = "formula", .label = "Formulas", .type = formula, .form = Form::named, .help = "An array's new elements, from the values before the step.",
         .variables = "arrays i0 i1 i2 step_number"},
        {.name = "cuda", .label = "CUDA", .type = text, .help = "Source that the cuda backend runs in place of the formulas.", .group = "Source", .language = "CUDA"},
        {.name = "glsl", .label = "GLSL", .type = text, .help = "Source that the vulkan backend runs in place of the formulas.", .group = "Source", .language = "GLSL"}};
    // clang-format on
    return {.name = "custom-kernel",
            .summary = "Your own update of arrays, as a formula or as CUDA or GLSL source",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = std::move(keys)},
            .results = {{"NAME", "(saves, shape…)", "Each array."},
                        {"step", "(saves)", "How many steps lie before each frame."},
                        {"step_seconds", "()", "The mean time of one launch, by the device's clock."}},
            .variables = {{"arrays", {}}},
            .gpu_min_size = 65'536,
            .size_unit = "elements",
            .folder = "models/custom_kernel/",
            .prepare = make_problem,
            .present = present};
}

}  // namespace orrery::custom_kernel

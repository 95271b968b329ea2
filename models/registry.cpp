#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/model.hpp"

// Each model's namespace, which has its `declare_model`. The order is that in which users see them.
// clang-format off
#define ORRERY_MODELS(MODEL) \
    MODEL(gp)                \
    MODEL(pulse)             \
    MODEL(matrix_profile)    \
    MODEL(contrast_profile)  \
    MODEL(step_functions)    \
    MODEL(coordinates)       \
    MODEL(filter)            \
    MODEL(assignment)        \
    MODEL(tracker)           \
    MODEL(custom_kernel)

#define DECLARE(name) namespace name { Model declare_model(); }
#define CALL(name) name::declare_model(),
// clang-format on

namespace orrery {

ORRERY_MODELS(DECLARE)

const std::vector<Model>& all_models() {
    static const std::vector<Model> models{ORRERY_MODELS(CALL)};
    return models;
}

const Model& find_model(std::string_view name) {
    std::vector<std::string> known;
    for (const Model& model : all_models()) {
        if (model.name == lower_case(trimmed(name))) return model;
        known.push_back(model.name);
    }
    throw InputError(fmt::format("there is no model `{}`", abridged(name)),
                     suggestion(name, known) + "The models are: " + joined(known) + ".");
}

}  // namespace orrery

#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/assignment/setup.hpp"
#include "models/contrast_profile/setup.hpp"
#include "models/coordinates/setup.hpp"
#include "models/custom_kernel/setup.hpp"
#include "models/filter/setup.hpp"
#include "models/gross_pitaevskii/declaration.hpp"
#include "models/matrix_profile/setup.hpp"
#include "models/model.hpp"
#include "models/pulse/setup.hpp"
#include "models/step_functions/setup.hpp"
#include "models/tracker/setup.hpp"

namespace orrery {

const std::vector<Model>& all_models() {
    static const std::vector<Model> models{gp::declare_model(),
                                           pulse::declare_model(),
                                           matrix_profile::declare_model(),
                                           contrast_profile::declare_model(),
                                           step_functions::declare_model(),
                                           coordinates::declare_model(),
                                           filter::declare_model(),
                                           assignment::declare_model(),
                                           tracker::declare_model(),
                                           custom_kernel::declare_model()};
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

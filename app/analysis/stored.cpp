#include "app/analysis/stored.hpp"

#include "app/project/project.hpp"
#include "app/study/study_keys.hpp"
#include "app/study/sweep/sweep_layout.hpp"
#include "app/views/swept_parameters.hpp"

namespace orrery {

analysis::Source stored_source(const Value& tree, std::vector<Dataset> datasets, const Counts& counts,
                               decltype(analysis::Source::read) read) {
    const Model* model = model_named_in(tree);
    if (model == nullptr)
        throw InputError("this is not the result of a model that Orrery knows", "Use the result of a run.");
    if (is_sweep(datasets))
        throw InputError("a formula cannot be evaluated on a sweep", "Add it to [analysis], and run the sweep again.");
    for (Dataset& dataset : datasets) {
        dataset.shape[0] = counts.at(dataset.name);
        dataset.open_ended = false;
    }
    return {*model, study_kind_in(tree) == "none" ? parameters_in(tree, "") : Scope(), std::move(datasets),
            std::move(read)};
}

}  // namespace orrery

#include "models/gross_pitaevskii/checks/refinements.hpp"

#include "models/gross_pitaevskii/checks/grid_analysis.hpp"

namespace orrery::gp {
namespace {

/// Changes both `dt` and the tolerance, so that the step halves whichever of them limits it.
Fix half_the_step(const Setup& setup) {
    std::map<std::string, double> steps, tolerances;
    for (const Stage& stage : setup.stages) {
        if (stage.kind == Kind::ground) continue;
        const double half = stage.step(stage.min_steps_per_row) / 2;
        if (stage.has_dt) steps[stage.dt_key] = std::min(steps.try_emplace(stage.dt_key, half).first->second, half);
        if (stage.controls_step)
            tolerances[stage.tolerance_key] = stage.written_tolerance / (stage.order == 4 ? 16 : 4);
    }
    Fix edits;
    for (const auto* values : {&steps, &tolerances}) {
        for (const auto& [key, value] : *values) edits.push_back(number_edit(key, value));
    }
    return edits;
}

}  // namespace

std::vector<Refinement> refinements_of(const Setup& setup) {
    std::vector<Refinement> all;
    if (const Fix edits = half_the_step(setup); !edits.empty()) all.push_back({"half the step", edits});
    // With `wigner` the modes are part of the model.
    if (!setup.can_regrid || setup.wigner) return all;
    all.push_back({"twice the points", {counts_edit("setup.points", setup.box.finer({2, 2, 2}).points)}});
    all.push_back({"twice the box", edits_for(setup, setup.box.longer({2, 2, 2}))});
    return all;
}

}  // namespace orrery::gp

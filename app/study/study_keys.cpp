#include "app/study/study_keys.hpp"

#include <algorithm>

#include "models/views/presentation.hpp"

namespace orrery {
namespace {

using enum Key::Type;
using enum Key::Form;

// clang-format off
Key swept_or_fitted_key() {
    return {.name = "key", .label = "Key", .type = text, .help = "A dotted path as for `--set`, such as parameters.g.", .required = true};
}

std::vector<Key> sweep_keys() {
    return {
        {.name = "axis", .label = "Axis", .type = table, .form = list, .help = "A key to sweep. Several axes give every combination, with the first varying slowest.", .members = {
            swept_or_fitted_key(),
            {.name = "values", .label = "Values", .type = formula, .form = list, .help = "The values, each written as for the key itself.", .when_absent = "from, to and count"},
            {.name = "from", .label = "From", .type = formula, .help = "The first of evenly spaced values."},
            {.name = "to", .label = "To", .type = formula, .help = "The last of the evenly spaced values."},
            {.name = "count", .label = "Count", .type = integer, .help = "Number of evenly spaced values.", .least = 1, .most = 1e6},
            {.name = "log", .label = "Logarithmic", .type = boolean, .help = "Space the values by equal ratios instead of equal steps.", .fallback = {false}}},
         .summary = {"key"}},
        {.name = "together", .label = "Axes together", .type = boolean, .help = "Step through axes of equal length together, as one dimension.", .fallback = {false}},
        {.name = "continue", .label = "Continue", .type = boolean, .help = "Start each point from the final state of the one before it, for hysteresis and branches.", .fallback = {false}},
        {.name = "collect", .label = "Collect", .type = text, .form = list, .help = "The datasets to keep, together with their axes.", .when_absent = "all"},
        {.name = "shard", .label = "Shard", .type = integer, .form = list, .help = "[I, N]: only every Nth point, from point I. `--shard` sets it.",
         .advanced = true, .when_absent = "all points", .least = 0, .most = 1e6}};
}

std::vector<Key> optimise_keys() {
    return {
        {.name = "maximise", .label = "Maximise", .type = text, .help = "A formula as in [analysis] that gives one real number.", .when_absent = "this or `minimise`", .variables = "datasets"},
        {.name = "minimise", .label = "Minimise", .type = text, .help = "The same, to be made as small as possible.", .variables = "datasets"}};
}

std::vector<Key> fit_keys() {
    return {
        {.name = "vary", .label = "Vary", .type = table, .form = list, .help = "The keys to fit or to optimise.", .members = {
            swept_or_fitted_key(),
            {.name = "start", .label = "Start", .type = formula, .help = "The initial guess.", .when_absent = "the project's value"},
            {.name = "min", .label = "Minimum", .type = formula, .help = "A lower bound.", .when_absent = "none"},
            {.name = "max", .label = "Maximum", .type = formula, .help = "An upper bound.", .when_absent = "none"}},
         .summary = {"key"}},
        {.name = "dataset", .label = "Dataset", .type = text, .help = "The real dataset that is compared with the target."},
        {.name = "index", .label = "Index", .type = integer, .form = list, .help = "Leading indices into the dataset; negative ones count from the end.", .when_absent = "all of it"},
        {.name = "target", .label = "Target", .type = data, .help = "The measured values, in the dataset's shape or at `target_axis`. NaN values are ignored."},
        {.name = "sigma", .label = "Uncertainty", .help = "The target's standard deviation: one number, or one for each value.",
         .when_absent = "from the residual", .positive = true, .or_data = true, .columns = {.forms = {{{}}}, .or_matrix = true}},
        {.name = "target_axis", .label = "Target axis", .type = data, .help = "The positions of the measured values, in any order. The model is interpolated to them.",
         .when_absent = "the dataset's own points", .columns = one_column()},
        {.name = "against", .label = "Against", .type = text, .help = "The dataset that holds the model's positions.", .when_absent = "the dataset's last axis"},
        {.name = "range", .label = "Range", .type = formula, .form = list, .help = "The part of the target axis to use, as [low, high].", .when_absent = "all"},
        {.name = "resolution", .label = "Resolution", .type = formula, .help = "Full width at half maximum of a Gaussian that the model is convolved with.", .when_absent = "0"},
        {.name = "scale", .label = "Scale", .type = formula, .help = "A number, or `free`: scale * model + offset is compared with the target.", .when_absent = "1"},
        {.name = "offset", .label = "Offset", .type = formula, .help = "A number, or `free`.", .when_absent = "0"},
        {.name = "residual", .label = "Residual", .type = choice, .help = "`dB`: the target is in dB or dBm, and is compared with 10 log10 of the scaled model.",
         .fallback = {"linear"}, .choices = {"linear", "dB"}}};
}
// clang-format on

}  // namespace

const Key& study_key() {
    static const Key key = [] {
        Key study{.name = "study", .label = "Study", .type = table, .help = "Runs the project many times."};
        study.members.push_back({.name = "kind",
                                 .label = "Kind",
                                 .type = choice,
                                 .help = "`none` runs the project once, and ignores the rest of this table.",
                                 .fallback = {"none"},
                                 .choices = {"none", "sweep", "fit", "optimise"}});
        for (const auto& [kind, members] :
             {std::pair{"sweep", sweep_keys()}, {"optimise", optimise_keys()}, {"fit", fit_keys()}}) {
            for (const Key& member : members) study.members.emplace_back(member).only_when = {"kind", {kind}};
        }
        std::ranges::find(study.members, "vary", &Key::name)->only_when.choices.emplace_back("optimise");
        // Lists go last, because the form gives each its own section.
        std::ranges::stable_partition(study.members, [](const Key& member) { return member.type != table; });
        return study;
    }();
    return key;
}

std::string study_kind_in(const Value& tree) {
    return choice_in(tree, {"study", "kind"}, "none");
}

}  // namespace orrery

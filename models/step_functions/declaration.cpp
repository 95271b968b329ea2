#include "models/step_functions/setup.hpp"

namespace orrery::step_functions {
namespace {

using enum Key::Type;
using Form = Key::Form;

/// An id column, followed by these columns.
std::vector<WantedColumn> columns_after_id(std::initializer_list<const char*> names) {
    std::vector form{column_named("id")};
    for (const std::string name : names)
        form.push_back(name == "x" ? WantedColumn{name} : column_named(name));  // Without the synonym `east`.
    return form;
}

// clang-format off
std::vector<Key> source_keys() {
    return {
        {.name = "name", .label = "Name", .type = text, .help = "The source's name in legends and messages.", .when_absent = "its file or formula"},
        {.name = "table", .label = "Table", .type = data, .help = "A table with the columns id, time, value. Rows may come in any order.", .columns = {{columns_after_id({"time", "value"})}}},
        {.name = "values", .label = "Values", .type = data, .help = "One function per row, sampled at common times.", .advanced = true, .columns = {.with_row_labels = true}},
        {.name = "times", .label = "Times", .type = data, .help = "The time of each column of `values`, strictly increasing.", .advanced = true, .columns = one_column(column_named("time"))},
        {.name = "samples", .label = "Samples", .type = data, .help = "A table with the columns id, x. Each function is the empirical distribution function of its samples.", .columns = {{columns_after_id({"x"})}}},
        {.name = "barcodes", .label = "Barcodes", .type = data, .help = "Persistence barcodes, with the columns id, birth, death or id, dimension, birth, death. A death may be `inf`.",
         .columns = {{columns_after_id({"dimension", "birth", "death"}), columns_after_id({"birth", "death"})}}, .zero_row_is_empty = true},
        {.name = "curve", .label = "Curve", .type = choice, .help = "The summary curve computed from each barcode.", .advanced = true,
         .fallback = {"betti"}, .choices = {"betti", "euler", "stable_rank", "accumulated_persistence"}},
        {.name = "dimension", .label = "Dimension", .type = integer, .help = "Keep the bars of this dimension.", .advanced = true, .when_absent = "all", .least = 0},
        {.name = "min_length", .label = "Least length", .help = "Keep the bars that are strictly longer than this.", .advanced = true, .fallback = {0L}, .least = 0},
        {.name = "max_death", .label = "Latest death", .help = "Keep the bars that die no later than this.", .advanced = true, .fallback = {HUGE_VAL}, .or_infinite = true},
        {.name = "drop_infinite", .label = "Drop infinite", .type = boolean, .help = "Drop the bars that never die.", .advanced = true, .fallback = {false}},
        {.name = "formula", .label = "Formula", .type = formula, .help = "A formula of the time t and the function's id k. The last value is set to 0.", .variables = "t k"},
        {.name = "count", .label = "Count", .type = integer, .help = "How many functions to generate from the formula.", .when_absent = "needed with a formula", .least = 1, .most = 1e12},
        {.name = "points", .label = "Points", .type = integer, .form = Form::one_or_list, .help = "The breakpoints per function, or a range [least, most]. The first is at the start of `span`, and the others are random.",
         .advanced = true, .fallback = {20L}, .least = 2, .most = 1e12},
        {.name = "noise", .label = "Noise", .help = "The standard deviation of Gaussian noise added to each value.", .advanced = true, .fallback = {0.1}, .least = 0},
        {.name = "span", .label = "Span", .form = Form::list, .help = "The time interval in which the breakpoints lie.", .advanced = true, .fallback = {Value::List{{0L}, {1L}}}},
    };
}

std::vector<Key> setup_keys() {
    const std::string new_source = R"toml({ formula = "sin(2*pi*t)", count = 100 })toml";
    return {
        {.name = "functions", .label = "Functions", .type = table, .form = Form::list, .help = "The sources of the functions in the matrix's rows, in order.",
         .group = "Functions", .required = true, .members = source_keys(), .summary = {"name"}, .new_item = new_source},
        {.name = "against", .label = "Against", .type = table, .form = Form::list, .help = "A second set of sources for the matrix's columns.",
         .group = "Functions", .members = source_keys(), .summary = {"name"}, .new_item = new_source},
        {.name = "labels", .label = "Labels", .type = data, .help = "The group of each function, as text or an integer.", .group = "Matrix",
         .when_absent = "its source's index", .columns = one_column({"group", "", WantedColumn::Type::label, {"label"}})},

        {.name = "matrix", .label = "Matrix", .type = choice, .help = "The matrix to compute. `inner_product` is the L2 Gram matrix.", .group = "Matrix",
         .fallback = {"distance"}, .choices = {"distance", "inner_product", "none"}},
        {.name = "p", .label = "p", .help = "The exponent of the Lp distances and norms. It may be `inf`.", .group = "Matrix", .fallback = {1L}, .least = 1, .or_infinite = true},
        {.name = "domain", .label = "Domain", .form = Form::list, .help = "Integrals run over [a, b).", .group = "Matrix",
         .fallback = {Value::List{{-HUGE_VAL}, {HUGE_VAL}}}, .or_infinite = true},
        {.name = "layout", .label = "Layout", .type = choice, .help = "How the matrix is stored. `condensed` stores the pairs i < j row by row, and `none` stores no matrix.", .group = "Matrix",
         .fallback = {"square"}, .choices = {"square", "condensed", "none"}},
        {.name = "block_size", .label = "Block size", .type = integer, .help = "The number of functions along a side of a tile. Values above 4096 are treated as 4096.", .group = "Matrix",
         .advanced = true, .when_absent = "to suit the problem", .least = 1},

        {.name = "neighbors", .label = "Neighbours", .type = integer, .help = "How many nearest neighbours to keep for each row.", .group = "Findings",
         .fallback = {0L}, .least = 0},
        {.name = "embedding", .label = "Embedding", .type = integer, .help = "The dimensions of a classical multidimensional scaling of the distances: 2, 3, or 0 for none.", .group = "Findings",
         .fallback = {0L}, .least = 0, .most = 3},
        {.name = "statistics", .label = "Statistics", .type = boolean, .help = "Compute each group's pointwise mean, standard deviation, minimum and maximum.", .group = "Findings",
         .fallback = {false}},
        {.name = "evaluate_at", .label = "Evaluate at", .type = data, .help = "Times at which to evaluate every function and the statistics.", .group = "Findings",
         .columns = one_column()},
    };
}

std::vector<ResultHelp> results() {
    return {
        {"id source group", "(n)", "One value per function. Text ids and groups are numbered from 0, in order of first appearance."},
        {"label", "(n)", "Each function's original id, or the name of its row of `values`."},
        {"offsets time value", "(n + 1), (steps)", "The canonical functions, not cut to the domain. Function i is `offsets[i]` up to `offsets[i + 1]`."},
        {"norm", "(n)", "The distance to the zero function."},
        {"against_id against_label against_source against_offsets against_time against_value against_norm", "likewise", "With `against`."},
        {"distance inner_product", "(n, n), (n, m) or (n(n − 1)/2)", "The matrix."},
        {"neighbor_index neighbor_distance", "(n, neighbors)", "Each row's neighbours, nearest first. Indices are positions, not ids."},
        {"embedding eigenvalues", "(n, embedding), (embedding)", "The points, and the eigenvalue of each coordinate."},
        {"evaluated", "(n, times)", "With `evaluate_at`."},
        {"stat_group max_time stat_time", "(groups), (times)", "With `statistics`: the labels, each group's last breakpoint, and the times."},
        {"mean std min max", "(groups, times)", "With `statistics`."},
        {"group_label", "(groups)", "The values of `labels`: numbers in increasing order, or the original text."},
        {"domain time_range", "(2)", "The domain, and the first and last of all breakpoints."},
        {"bar_offsets bars", "(n + 1), (bars, 2)", "The birth and death of the bars that were kept."},
        {"tiles_done block_size", "(blocks, blocks), ()", "1 for each finished tile, and the side of a tile."},
        {"overview overview_by_group", "(≤ 512, ≤ 512)", "For a stored matrix with a side above 2048: the means of the finite entries of square blocks."},
    };
}
// clang-format on

std::vector<Starter> starters(std::size_t /*rows*/) {
    const char* source = "functions = [{}]";
    return {{"Compare step functions: id, time, value", {"functions.0.table"}, source},
            {"Compare distributions: id, sample", {"functions.0.samples"}, source},
            {"Compare barcodes: id, birth, death", {"functions.0.barcodes"}, source}};
}

}  // namespace

Model declare_model() {
    return {.name = "step-functions",
            .summary = "Exact distances, inner products and statistics of piecewise constant functions",
            .field = "Step functions",
            .setup = {.name = "setup", .label = "Setup", .type = table, .members = setup_keys()},
            .results = results(),
            .headlines = {{"functions", "Functions", "size(norm, 0)"},
                          {"mean_norm", "Mean norm", "mean_over(norm)"},
                          {"eigenvalues", "Eigenvalues of the embedding", "eigenvalues"}},
            .step_arguments = {{"functions", "As in the setup"}},
            .physical_units = false,
            .gpu_min_size = 4000,
            .size_unit = "functions",
            .folder = "models/step_functions/",
            .prepare = make_problem,
            .present = present,
            .starters = starters};
}

}  // namespace orrery::step_functions

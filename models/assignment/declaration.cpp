#include "models/assignment/setup.hpp"

namespace orrery::assignment {
namespace {

/// Index columns are matched by position. Matching by name would drop an axis whose name is not known.
WantedColumns columns_of_entries() {
    WantedColumns wanted;
    for (std::size_t axes = max_axes; axes >= 2; --axes) wanted.forms.emplace_back(axes).push_back({"cost"});
    return wanted;
}

std::vector<Starter> starters(std::size_t /*rows*/) {
    return {{"Assign rows to columns at least cost", {"costs"}, ""},
            {"Assign from a list of indices and costs", {"entries"}, ""}};
}

}  // namespace

Model declare_model() {
    using enum Key::Type;
    using Form = Key::Form;
    // clang-format off
    std::vector<Key> keys{
        {.name = "costs", .label = "Costs", .type = data, .help = "A dense cost array with 2 to 6 axes. `inf` forbids a tuple. Rows and columns may have names.", .group = "Costs", .when_absent = "this or `entries`",
         .columns = {.with_row_labels = true}, .may_be_empty = true, .sparse_keys = {"entries", "shape"}},
        {.name = "batch", .label = "Batch", .type = boolean, .help = "Treat costs of shape (B, rows, columns) as B separate problems.", .group = "Costs", .fallback = {false}},
        {.name = "entries", .label = "Entries", .type = data, .help = "Sparse costs: one row per allowed tuple, with its indices and then its cost.", .group = "Costs", .columns = columns_of_entries(), .may_be_empty = true},
        {.name = "shape", .label = "Shape", .type = integer, .form = Form::list, .help = "With `entries`: the length of each axis.", .group = "Costs",
         .when_absent = "up to the highest index", .least = 1, .most = 2e9},
        {.name = "index_base", .label = "First index", .type = integer, .help = "Whether the indices in `entries` count from 0 or 1. Results count from 0.", .group = "Costs", .fallback = {0L}, .least = 0, .most = 1},
        {.name = "maximize", .label = "Maximise", .type = boolean, .help = "Treat the costs as scores to maximise. `-inf` then forbids a tuple.", .group = "Solution", .fallback = {false}},
        {.name = "unassigned_cost", .label = "Unassigned", .form = Form::one_or_list, .help = "The cost of each index that is left unassigned: one value, or one per axis.", .group = "Solution",
         .when_absent = "as many tuples as possible"},
        {.name = "method", .label = "Method", .type = choice, .help = "The algorithm. `hungarian` and `jonker-volgenant` are other names for `optimal`.", .group = "Solution",
         .when_absent = "optimal for 2 axes, else lagrangian", .choices = {"optimal", "greedy", "lagrangian", "hungarian", "jonker-volgenant"}, .synonyms = {"hungarian", "jonker-volgenant"}},
        {.name = "max_iterations", .label = "Iterations", .type = integer, .help = "The most iterations of `lagrangian`.", .group = "Solution", .advanced = true, .fallback = {200L}, .least = 1,
         .only_when = {"method", {"lagrangian"}}},
        {.name = "gap_tolerance", .label = "Gap tolerance", .help = "`lagrangian` stops when the duality gap is at most this fraction of the total.", .group = "Solution", .advanced = true, .fallback = {1e-4}, .least = 0,
         .only_when = {"method", {"lagrangian"}}}};
    std::vector<ResultHelp> results{
        {"assignment", "(rows) or (rows, D − 1)", "The indices assigned to each index of the first axis; −1 for none."},
        {"column_assignment", "(columns)", "With 2 axes: the row of each column, or −1."},
        {"row_label column_label", "(rows), (columns)", "The row and column names of `costs`, if it has any."},
        {"cost", "(rows)", "The cost of each row's assigned entry; NaN for none."},
        {"count total", "()", "The number of assigned tuples, and the sum of their costs and the unassigned costs."},
        {"bound gap history", "(), (iterations, 2)", "`lagrangian`: no solution is better than the bound. The history has the best bound and total so far."},
        {"free_rows", "(reports)", "For a single problem with another method: the number of unassigned rows as the solver progressed."},
        {"cost_image image_row image_column", "(problems, ≤ 512, ≤ 512)", "A reduced image of the costs for the map view, for the first problems of a batch."}};
    // clang-format on
    return {
        .name = "assignment",
        .summary = "Pairs or tuples at least total cost: dense, sparse or in batches",
        .field = "Tracking",
        .setup = {.name = "setup", .label = "Setup", .type = table, .members = std::move(keys)},
        .results = std::move(results),
        .headlines = {{"total", "Total cost", "total"}, {"count", "Assigned", "count"}, {"gap", "Duality gap", "gap"}},
        .step_arguments = {{"costs", "As in the setup"}},
        .physical_units = false,
        .gpu_min_size = SIZE_MAX,
        .size_unit = "entries",
        .folder = "models/assignment/",
        .prepare = make_problem,
        .present = present,
        .starters = starters};
}

}  // namespace orrery::assignment

#include "models/data/text_dataset.hpp"
#include "models/step_functions/views/stored_run.hpp"

namespace orrery::step_functions {
namespace {

/// One row per function: its coordinates, then its index.
std::vector<double> points_of(const StoredRun& run, const ResultReader& result, const Indices& functions) {
    const auto all = all_of(result, "embedding");
    std::vector<double> rows;
    for (const std::size_t function : functions) {
        for (std::size_t c = 0; c < run.embedding; ++c) rows.push_back(all.at(function * run.embedding + c));
        rows.push_back(static_cast<double>(function));
    }
    return rows;
}

void derive_embedding(const StoredRun& run, Presentation& shown) {
    std::vector<std::string> columns{"x", "y", "z"};
    columns.resize(run.embedding);
    columns.emplace_back("function");
    const auto add = [&](const char* name, std::size_t count, const auto& functions) {
        shown.columns[name] = columns;
        shown.derived.push_back(
            point_table(name, {count}, columns.size(), [run, functions](const ResultReader& result, const Indices& at) {
                return points_of(run, result, functions(result, at[0]));
            }));
    };
    add("function_point", run.rows, [](const ResultReader&, std::size_t function) { return Indices{function}; });
    add("neighbor_points", run.rows, std::bind_front(&StoredRun::neighbours_of, run));
    add("group_points", run.colours(), std::bind_front(&StoredRun::of_colour, run));
    shown.derived.back().words = [run](const ResultReader& result, const Slab& slab, const Array&) {
        return Words{.legend = run.name_of_colour(result, slab[0].first)};
    };
}

void derive_neighbour_table(const StoredRun& run, Presentation& shown) {
    const auto of_function = [run](const ResultReader& result, const Indices& at) {
        const auto distances = to_doubles(result.read("neighbor_distance", {{at[0]}, {0, run.neighbours}}));
        const Indices nearest = run.neighbours_of(result, at[0]);
        if (nearest.empty()) throw NoDataYet("neighbor_index");
        const auto ids = all_of(result, run.is_symmetric ? "id" : "against_id"),
                   groups = all_of(result, run.is_symmetric ? "group" : "against_source");
        std::vector<double> rows;
        for (std::size_t k = 0; k < nearest.size(); ++k)
            rows.insert(rows.end(), {static_cast<double>(nearest[k]),
                                     run.names_columns ? static_cast<double>(nearest[k]) : ids.at(nearest[k]),
                                     groups.at(nearest[k]), distances[k]});
        return rows;
    };
    const char* group = find_labels(run.texts, "group_label") != nullptr ? "group_label" : "group";
    shown.columns["neighbor_table"] = {"other", run.names_columns ? run.column_labels() : "id",
                                       run.is_symmetric ? group : "source", "distance"};
    shown.derived.push_back(
        computed({"neighbor_table", ElementType::float64, {run.rows, run.neighbours, 4}, {}, ""}, 1, of_function));
}

}  // namespace

void derive_analysis(const StoredRun& run, Presentation& shown) {
    if (run.embedding > 0) derive_embedding(run, shown);
    if (run.neighbours > 0) derive_neighbour_table(run, shown);
}

}  // namespace orrery::step_functions

#pragma once

#include "models/model.hpp"
#include "models/step_functions/functions/sources.hpp"

namespace orrery::step_functions {

enum class Layout : std::uint8_t { square, condensed, none };

/// The functions grouped by label.
struct Groups {
    std::vector<std::int64_t> label_of;  ///< For each function.
    std::vector<std::int64_t> labels;    ///< Distinct, in increasing order.
    std::vector<std::vector<std::size_t>> members;

    explicit Groups(std::vector<std::int64_t> of_functions);

    /// The indices of the functions, sorted by group.
    [[nodiscard]] std::vector<std::size_t> order() const;
};

/// The validated `[setup]` of a project.
struct Setup {
    Setup(const Setting& keys, const Parameters& parameters);

    [[nodiscard]] bool is_symmetric() const { return !against; }
    [[nodiscard]] bool has_matrix() const { return !matrix_name.empty(); }
    [[nodiscard]] bool stores_matrix() const { return has_matrix() && layout != Layout::none; }
    [[nodiscard]] bool is_inner_product() const { return matrix_name == "inner_product"; }
    [[nodiscard]] const Sources& columns() const { return against ? *against : functions; }

    [[nodiscard]] Groups groups() const { return Groups(labels.empty() ? functions.collection().sources : labels); }

    /// The times at which the statistics are evaluated.
    [[nodiscard]] std::vector<double> statistics_times() const;

    /// The functions along a side of a tile. It depends only on the problem, so any device can resume a run.
    [[nodiscard]] std::size_t block_size() const;

    Sources functions;
    std::optional<Sources> against;
    std::string matrix_name;  ///< The name of the matrix's dataset; empty for none.
    double p;
    Domain domain;
    Layout layout;
    std::size_t neighbours, embedding;
    std::vector<std::int64_t> labels;
    std::vector<std::string> group_names;  ///< Set if the labels are text.
    bool statistics;
    std::vector<double> evaluate_at;
    std::optional<std::size_t> given_block_size;
    Place functions_place, layout_place, embedding_place;
};

std::unique_ptr<Problem> make_problem(const Setting& keys, const Parameters& parameters);
Presentation present(const std::vector<Dataset>& datasets, const Value& setup, const Scope& parameters);

/// Throws InputError.
Remarks examine(const Setup& setup, Precision precision);

/// The datasets that do not depend on the matrix.
void declare_function_outputs(const Setup& setup, std::vector<Dataset>& datasets);
void publish_function_outputs(const Setup& setup, Sink& sink);

/// Makes the labels the axis of each dimension over functions, unless they are just 0, 1, 2, ….
void attach_labels(const Setup& setup, std::vector<Dataset>& datasets);

/// The matrix, and the datasets derived from it.
void declare_matrix(const Setup& setup, Precision precision, std::vector<Dataset>& datasets);

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink);

}  // namespace orrery::step_functions

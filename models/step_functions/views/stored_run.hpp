#pragma once

#include "models/step_functions/matrix/scaling.hpp"
#include "models/views/position_plots.hpp"

namespace orrery::step_functions {

/// What a result holds, as its datasets and its project tell.
struct StoredRun {
    /// Groups beyond this many share colours.
    static constexpr std::size_t most_colours = colours_in_turn;

    /// Throws InputError.
    StoredRun(const std::vector<Dataset>& datasets, const Value& setup);

    [[nodiscard]] std::size_t colours() const { return std::min(groups, most_colours); }

    [[nodiscard]] const char* column_labels() const { return is_symmetric ? "label" : "against_label"; }

    /// The functions of each colour.
    [[nodiscard]] std::vector<std::size_t> of_colour(const ResultReader& result, std::size_t colour) const;
    [[nodiscard]] std::string name_of_colour(const ResultReader& result, std::size_t colour) const;

    /// The nearest first; none until they are known.
    [[nodiscard]] std::vector<std::size_t> neighbours_of(const ResultReader& result, std::size_t function) const;

    /// A function's id, as it was written if the result has that.
    [[nodiscard]] std::string label_of(const ResultReader& result, Side side, std::size_t index) const;

    /// As a collection of one.
    [[nodiscard]] Collection function(const ResultReader& result, Side side, std::size_t index) const;

    std::size_t rows, columns, groups, neighbours = 0, embedding = 0;
    std::optional<Dataset> matrix;
    std::optional<std::size_t> statistics_times;
    bool is_symmetric = true, has_bars = false, has_labels;
    std::vector<std::string> source_names;
    std::vector<Dataset> texts;
    bool names_rows = false, names_columns = false;  ///< Their labels do more than count them.
};

/// All of a dataset. Throws NothingYet until it is whole.
std::vector<double> all_of(const ResultReader& result, const std::string& name);

Groups groups_of(const ResultReader& result);

/// At most `most` of `all`, evenly spaced.
std::vector<std::size_t> evenly_picked(const std::vector<std::size_t>& all, std::size_t most);
std::vector<std::size_t> indices_of(const Slice& slice);

// Each adds its derived datasets.
void derive_curves(const StoredRun& run, Presentation& shown);
void derive_matrix(const StoredRun& run, Presentation& shown);
void derive_findings(const StoredRun& run, Presentation& shown);

}  // namespace orrery::step_functions

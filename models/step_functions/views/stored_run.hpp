#pragma once

#include "models/step_functions/matrix/scaling.hpp"
#include "models/views/position_plots.hpp"

namespace orrery::step_functions {

/// The contents of a stored result.
struct StoredRun {
    /// Groups beyond this many share colours.
    static constexpr std::size_t max_colours = palette_size;

    /// Throws InputError.
    StoredRun(const std::vector<Dataset>& datasets, const Value& setup);

    [[nodiscard]] std::size_t colours() const { return std::min(groups, max_colours); }

    [[nodiscard]] const char* column_labels() const { return is_symmetric ? "label" : "against_label"; }

    /// The functions drawn in one colour.
    [[nodiscard]] Indices of_colour(const ResultReader& result, std::size_t colour) const;
    [[nodiscard]] std::string name_of_colour(const ResultReader& result, std::size_t colour) const;

    /// Nearest first; empty until the neighbours are computed.
    [[nodiscard]] Indices neighbours_of(const ResultReader& result, std::size_t function) const;

    /// A function's original id if the result has labels, or else its numeric id.
    [[nodiscard]] std::string label_of(const ResultReader& result, Side side, std::size_t index) const;

    /// Returns a collection that holds just this function.
    [[nodiscard]] Collection function(const ResultReader& result, Side side, std::size_t index) const;

    std::size_t rows, columns, groups, neighbours = 0, embedding = 0;
    std::optional<Dataset> matrix;
    std::optional<std::size_t> statistics_times;
    bool is_symmetric = true, has_bars = false, has_labels;
    std::vector<std::string> source_names;
    std::vector<Dataset> texts;
    bool names_rows = false, names_columns = false;  ///< The labels are not just 0, 1, 2, ….
};

/// Reads a whole dataset. Throws NoDataYet until it is complete.
std::vector<double> all_of(const ResultReader& result, const std::string& name);

Groups groups_of(const ResultReader& result);

/// At most `most` of `all`, evenly spaced.
Indices evenly_picked(const Indices& all, std::size_t most);
Indices indices_of(const Slice& slice);

// Each of these adds derived datasets to `shown`.
void derive_curves(const StoredRun& run, Presentation& shown);
void derive_matrix(const StoredRun& run, Presentation& shown);
void derive_analysis(const StoredRun& run, Presentation& shown);

}  // namespace orrery::step_functions

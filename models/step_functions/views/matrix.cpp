#include <fmt/format.h>

#include "compute/base/text.hpp"
#include "models/step_functions/analysis/overview.hpp"
#include "models/step_functions/views/stored_matrix.hpp"

namespace orrery::step_functions {
namespace {

/// The matrix with its functions in their given order or sorted by group. The columns of `against` have no groups.
struct MatrixOrdering {
    StoredRun run;
    Dataset matrix;
    bool by_group;

    [[nodiscard]] std::string named(const std::string& name) const { return by_group ? name + "_by_group" : name; }

    [[nodiscard]] Indices functions_at(const ResultReader& result, Side side, const Slice& places) const {
        Indices indices = indices_of(places);
        if (!by_group || (side == Side::columns && !run.is_symmetric)) return indices;
        const Indices order = groups_of(result).order();
        for (std::size_t& index : indices) index = order.at(index);
        return indices;
    }

    /// The points (column, row) of some entries of one row.
    [[nodiscard]] std::vector<double> places_of(const ResultReader& result, std::size_t row,
                                                const Indices& columns) const {
        const Indices rows = functions_at(result, Side::rows, {0, run.rows}),
                      others = functions_at(result, Side::columns, {0, run.columns});
        std::vector<double> points;
        for (const std::size_t column : columns)
            points.insert(points.end(), {static_cast<double>(std::ranges::find(others, column) - others.begin()),
                                         static_cast<double>(std::ranges::find(rows, row) - rows.begin())});
        return points;
    }

    /// The cell size of the overview, if it is used for this slab; otherwise 0.
    [[nodiscard]] std::size_t cell_for(const Slab& slab) const {
        constexpr std::size_t min_cells = 64;
        const std::size_t cell = Overview::cell_size(run.rows, run.columns);
        const auto is_wide = [&](const Slice& slice) {
            return slice.step > 1 && slice.count * slice.step >= min_cells * cell;
        };
        return std::ranges::any_of(slab, is_wide) ? cell : 0;
    }

    [[nodiscard]] Array read(const ResultReader& result, const Slab& slab) const {
        const StoredMatrix stored(run, matrix, result);
        const std::size_t cell = cell_for(slab);
        if (cell == 0)
            return {shape_of(slab), stored.entries(functions_at(result, Side::rows, slab[0]),
                                                   functions_at(result, Side::columns, slab[1]))};
        const auto means = all_of(result, result.find(named("overview")) != nullptr ? named("overview") : "overview");
        const Indices columns = indices_of(slab[1]);
        std::vector<double> values;
        values.reserve(slab[0].count * columns.size());
        for (const std::size_t row : indices_of(slab[0])) {
            const std::size_t first = row / cell * divide_up(run.columns, cell);
            for (const std::size_t column : columns) values.push_back(means.at(first + column / cell));
        }
        return {shape_of(slab), values};
    }

    [[nodiscard]] Words describe(const ResultReader& /*result*/, const Slab& slab, const Array& values) const {
        std::vector<std::string> parts;
        if (const std::size_t cell = cell_for(slab); cell > 0)
            parts.push_back(fmt::format("means of {0} × {0}; zoom in for entries", cell));
        const auto entries = to_doubles(values);
        if (std::ranges::any_of(entries, [](double entry) { return std::isinf(entry); }))
            parts.emplace_back("red: infinite");
        if (std::ranges::any_of(entries, [](double entry) { return std::isnan(entry); }))
            parts.emplace_back("blank: not yet computed");
        return {joined(parts)};
    }
};

void derive_ordering(const MatrixOrdering& own, Presentation& shown) {
    const StoredRun& run = own.run;
    const auto add_list = [&](const std::string& name, std::size_t count, const auto& indices) {
        shown.derived.push_back({{own.named(name), ElementType::float64, {count}, {}, ""},
                                 [indices](const ResultReader& result, const Slab& slab) {
                                     const Indices all = indices(result, slab[0]);
                                     return Array({all.size()}, std::vector<double>(all.begin(), all.end()));
                                 }});
    };
    for (const Side side : {Side::rows, Side::columns}) {
        const std::string axis = side == Side::rows ? "row" : "column";
        Selector& selector = shown.selectors[static_cast<std::size_t>(side)];
        add_list(axis, selector.count, [](const ResultReader&, const Slice& places) { return indices_of(places); });
        if (own.by_group)
            add_list(selector.name, selector.count, [own, side](const ResultReader& result, const Slice& places) {
                return own.functions_at(result, side, places);
            });
        selector.lookups[own.named(axis)] = own.named(own.by_group ? selector.name : axis);
        shown.symbols[own.named(axis)] = own.by_group ? "place by group" : selector.name;
    }
    shown.symbols[own.named("matrix")] = replace_all(own.matrix.name, "_", " ");
    const Dataset ordered{own.named("matrix"),
                          ElementType::float64,
                          {run.rows, run.columns},
                          {own.named("row"), own.named("column")},
                          ""};
    shown.derived.push_back(
        {ordered, std::bind_front(&MatrixOrdering::read, own), std::bind_front(&MatrixOrdering::describe, own)});

    shown.derived.push_back(
        point_table(own.named("row_mark"), {run.rows}, 2, [own](const ResultReader& result, const Indices& at) {
            const double row = own.places_of(result, at[0], {0})[1];
            return std::vector{-0.5, row, static_cast<double>(own.run.columns) - 0.5, row};
        }));
    shown.derived.push_back(point_table(
        own.named("entry_mark"), {run.rows, run.columns}, 2,
        [own](const ResultReader& result, const Indices& at) { return own.places_of(result, at[0], {at[1]}); }));
    shown.derived.push_back(
        point_table(own.named("neighbor_marks"), {run.rows}, 2, [own](const ResultReader& result, const Indices& at) {
            return own.places_of(result, at[0], own.run.neighbours_of(result, at[0]));
        }));
}

constexpr std::size_t histogram_side = 300;

/// The outline of a normalised histogram of the entries within groups, or of those between groups.
std::vector<double> histogram(const StoredRun& run, const StoredMatrix& stored, const Groups& groups, bool between) {
    constexpr std::size_t bins = 40;
    const Indices rows = evenly_picked(groups.order(), histogram_side),
                  columns = run.is_symmetric ? rows : evenly_picked(indices_of({0, run.columns}), histogram_side);
    const auto entries = stored.entries(rows, columns);
    std::vector<double> own;
    double least = HUGE_VAL, most = -HUGE_VAL;
    for (std::size_t k = 0; k < entries.size(); ++k) {
        const std::size_t row = rows[k / columns.size()], column = columns[k % columns.size()];
        if (!std::isfinite(entries[k]) || (run.is_symmetric && row == column)) continue;
        least = std::min(least, entries[k]);
        most = std::max(most, entries[k]);
        if (between == (run.is_symmetric && groups.label_of[row] != groups.label_of[column])) own.push_back(entries[k]);
    }
    if (own.empty()) return {};
    const double width = (most > least ? most - least : std::max(std::abs(least), 1.0)) / bins;
    std::vector<double> shares(bins + 1), corners;
    for (const double entry : own)
        shares[std::min(static_cast<std::size_t>((entry - least) / width), bins - 1)] +=
            1 / static_cast<double>(own.size());
    for (std::size_t bin = 0; bin <= bins; ++bin) {
        const double edge = least + width * static_cast<double>(bin);
        corners.insert(corners.end(), {edge, bin > 0 ? shares[bin - 1] : 0, edge, shares[bin]});
    }
    return corners;
}

}  // namespace

void derive_matrix(const StoredRun& run, Presentation& shown) {
    if (!run.matrix) return;
    const Dataset& matrix = *run.matrix;
    shown.derived.push_back({matrix, [run, matrix](const ResultReader& result, const Slab& slab) {
                                 return StoredMatrix(run, matrix, result).as_stored(slab);
                             }});
    derive_ordering({run, matrix, false}, shown);
    if (run.has_labels) derive_ordering({run, matrix, true}, shown);

    Derived shares = point_table("histogram", {2}, 2, [run, matrix](const ResultReader& result, const Indices& at) {
        return histogram(run, {run, matrix, result}, groups_of(result), at[0] == 1);
    });
    shares.words = [run](const ResultReader&, const Slab&, const Array&) {
        if (std::max(run.rows, run.columns) <= histogram_side) return Words{};
        return Words{fmt::format("{} × {}, evenly picked", std::min(run.rows, histogram_side),
                                 std::min(run.columns, histogram_side))};
    };
    shown.derived.push_back(shares);

    std::ranges::find(shown.derived, "pair_middle", [](const Derived& made) { return made.dataset.name; })->words =
        [run, matrix](const ResultReader& result, const Slab& slab, const Array&) {
            if (std::ranges::count(all_of(result, "tiles_done"), 1.0) == 0) return Words{};
            const double entry = StoredMatrix(run, matrix, result).entries({slab[0].first}, {slab[1].first})[0];
            return Words{std::isnan(entry) ? "" : fmt::format("{} {:.5g}", replace_all(matrix.name, "_", " "), entry)};
        };
}

}  // namespace orrery::step_functions

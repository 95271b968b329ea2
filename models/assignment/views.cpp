#include <cmath>

#include "models/assignment/setup.hpp"
#include "models/views/position_plots.hpp"

namespace orrery::assignment {
namespace {

using Rows = std::vector<double>;
using Type = Layer::Type;

/// The part of a dataset that belongs to one problem.
Rows of_problem(const ResultReader& result, const std::string& name, bool is_batch, std::size_t problem) {
    Slab slab = whole(result.shape(name));
    if (slab[0].count <= problem) throw NoDataYet(name);
    if (is_batch) slab[0] = {problem};
    return to_doubles(result.read(name, slab));
}

/// The outline of the histogram's bars.
Rows histogram(Rows costs) {
    std::erase_if(costs, [](double cost) { return std::isnan(cost); });
    if (costs.empty()) return {};
    auto [least, most] = std::ranges::minmax(costs);
    if (least == most) most = (least -= 0.5) + 1;
    std::vector<double> counts(static_cast<std::size_t>(std::clamp(std::sqrt(costs.size()), 4.0, 50.0)));
    const double width = (most - least) / static_cast<double>(counts.size());
    for (const double cost : costs)
        ++counts[width > 0 ? std::min(static_cast<std::size_t>((cost - least) / width), counts.size() - 1) : 0];
    Rows outline;
    for (std::size_t bar = 0; bar < counts.size(); ++bar) {
        const double left = least + width * static_cast<double>(bar);
        outline.insert(outline.end(), {left, 0, left, counts[bar], left + width, counts[bar], left + width, 0});
    }
    return outline;
}

View progress_view(const std::vector<Dataset>& datasets) {
    if (has_dataset(datasets, "history"))
        return {.title = "Bound and total",
                .labels = {"iteration", "cost"},
                .layers = {{.data = "history", .label = "bound", .index = {along, "0"}},
                           {.data = "history", .label = "total", .index = {along, "1"}}}};
    if (has_dataset(datasets, "free_rows"))
        return {.title = "Rows without a partner", .labels = {"report", "rows"}, .layers = {{.data = "free_rows"}}};
    return {.title = "Totals", .labels = {"problem", "total"}, .layers = {{.type = Type::points, .data = "total"}}};
}

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& /*setup*/, const Scope& /*parameters*/) {
    const Dataset &image = dataset_named(datasets, "cost_image"), &cost = dataset_named(datasets, "cost");
    const bool is_batch = cost.shape.size() == 2;
    const std::size_t rows = cost.shape.back();
    const bool names_rows = has_dataset(datasets, "row_label"), names_columns = has_dataset(datasets, "column_label");
    std::vector<Heading> headings{{"row", "1"}, {"column", "1"}, {"cost", ""}};
    if (names_rows) headings.push_back({"row_label", "1"});
    if (names_columns) headings.push_back({"column_label", "1"});
    const auto marks = [=](const ResultReader& result, const Indices& at) {
        if (result.shape("cost")[0] <= at[0]) return Rows();  // The costs are shown before the solution exists.
        const Rows partners = of_problem(result, "assignment", is_batch, at[0]),
                   costs = of_problem(result, "cost", is_batch, at[0]);
        Rows table;
        for (std::size_t row = 0; row < rows; ++row) {
            if (std::isnan(costs[row])) continue;
            const double partner = partners[row * (partners.size() / rows)];
            table.insert(table.end(), {static_cast<double>(row), partner, costs[row]});
            if (names_rows) table.push_back(static_cast<double>(row));
            if (names_columns) table.push_back(partner);
        }
        return table;
    };
    const auto bars = [is_batch](const ResultReader& result, const Indices& at) {
        return histogram(of_problem(result, "cost", is_batch, at[0]));
    };
    Presentation shown{.derived = {point_table("chosen", {image.shape[0]}, headings, marks),
                                   point_table("cost_histogram", {image.shape[0]}, 2, bars)},
                       .symbols = {{"image_row", "row"},
                                   {"image_column", "column"},
                                   {"cost_image", image.units.empty() ? "cost" : "entries"}}};
    if (is_batch) shown.selectors = {{"problem", image.shape[0]}};
    const std::vector<std::string> index{is_batch ? "problem" : "0"};

    const View map{
        .title = image.units.empty() ? "Costs, and the chosen entries" : "Density of the entries, and the chosen ones",
        .layers = {
            {.type = Type::image, .data = "cost_image", .index = index, .colour_map = Layer::ColourMap::sequential},
            {.type = Type::points, .data = "chosen", .index = index, .columns = {1, 0}, .colour = picked_colour}}};
    const Layer outline = path_layer("cost_histogram", index, "");
    shown.add("Solution", {0, 0, 2, 1.5}, map);
    shown.add("Solution", {0, 1.5}, {.title = "Chosen costs", .labels = {"cost", "count"}, .layers = {outline}});
    shown.add("Solution", {1, 1.5}, progress_view(datasets));
    shown.add("Table", {}, table_view("Chosen entries", "chosen", index));
    return shown;
}

}  // namespace orrery::assignment

#include <fmt/format.h>

#include <algorithm>

#include "models/contrast_profile/setup.hpp"

namespace orrery::contrast_profile {
namespace {

using series::StoredSeries;
using Type = Layer::Type;
using Numbers = std::vector<double>;

/// The default views draw one round for each of these colours.
constexpr std::array colours{"#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#b8a800"};

/// The series and sizes of a stored result.
struct StoredRun {
    explicit StoredRun(const std::vector<Dataset>& datasets)
        : positive(datasets, "positive", ""),
          negative(datasets, "negative", "negative_"),
          platos(dataset_named(datasets, "plato_contrast").shape.front()),
          ranks(dataset_named(datasets, "plato_contrast").shape.back()),
          keeps_ranks(has_dataset(datasets, "contrast")) {}

    /// Empty until the dataset has been written.
    [[nodiscard]] Numbers by_rank(const ResultReader& result, const std::string& name, std::size_t plato) const {
        return result.shape(name)[0] == 0 ? Numbers() : to_doubles(result.read(name, {{plato}, {0, ranks}}));
    }

    StoredSeries positive, negative;
    std::size_t platos, ranks;
    bool keeps_ranks;
};

/// Indexed by (Plato, 0 for itself or 1 and 2 for its positive and negative neighbours, sample, x or y).
Numbers plato_shapes(const StoredRun& stored, const ResultReader& result, const Indices& at) {
    const std::size_t plato = at[0];
    Numbers rows;
    if (at[1] == 0) stored.positive.add_shape(result, result.read("plato_index", {{plato}})[0].real(), rows);
    if (at[1] == 1) {
        for (const double start : stored.by_rank(result, "plato_positive_index", plato))
            stored.positive.add_shape(result, start, rows);
    }
    if (at[1] == 2) {
        const Numbers sources = stored.by_rank(result, "plato_negative_source", plato),
                      starts = stored.by_rank(result, "plato_negative_index", plato);
        for (std::size_t rank = 0; rank < sources.size(); ++rank)
            (sources[rank] == 0 ? stored.negative : stored.positive).add_shape(result, starts.at(rank), rows);
    }
    return rows;
}

Numbers plato_table(const StoredRun& stored, const ResultReader& result, const Indices& /*at*/) {
    const Numbers starts = values_of(result, "plato_index"), scores = values_of(result, "plato_score"),
                  frequencies = values_of(result, "plato_frequency");
    Numbers cells;
    for (std::size_t k = 0; k < starts.size(); ++k)
        cells.insert(cells.end(), {static_cast<double>(k), stored.positive.position(result, starts[k]), scores.at(k),
                                   frequencies.at(k), starts[k]});
    cells.resize(5 * stored.platos, NAN);
    return cells;
}

std::vector<Derived> derived_datasets(const StoredRun& stored) {
    using enum ElementType;
    const auto ceiling = [stored](const ResultReader&, const Indices&, const Slab& ranks) {
        return Numbers(ranks[0].count, std::sqrt(2 * static_cast<double>(stored.positive.window)));
    };
    const auto columns = stored.positive.headings({"plato", "position", "score", "frequency", "window"});
    std::vector all{
        point_table({"plato_shapes", float64, {stored.platos, 3, 0, 2}}, std::bind_front(plato_shapes, stored)),
        computed(Dataset{"plato_table", float64, {stored.platos, 5}}.headed(columns), 0,
                 std::bind_front(plato_table, stored)),
        computed_in_parts({"uncorrelated_distance", float64, {stored.ranks}}, 0, ceiling)};
    for (std::size_t plato = 0; plato < std::min(stored.platos, colours.size()); ++plato) {
        all.push_back(
            stored.positive.regions(fmt::format("occurrences_{}", plato), [stored, plato](const ResultReader& result) {
                Numbers starts = stored.by_rank(result, "plato_positive_index", plato);
                if (const Numbers own = values_of(result, "plato_index"); plato < own.size())
                    starts.push_back(own[plato]);
                return starts;
            }));
    }
    return all;
}

std::vector<View> default_views(const StoredRun& stored) {
    std::vector<Layer> positive{{.data = "positive"}}, scores;
    for (std::size_t plato = 0; plato < std::min(stored.platos, colours.size()); ++plato) {
        positive.push_back({.type = Type::region,
                            .data = fmt::format("occurrences_{}", plato),
                            .label = fmt::format("Plato {}", plato),
                            .colour = colours[plato]});
        scores.push_back({.data = "score",
                          .label = fmt::format("round {}", plato),
                          .index = {std::to_string(plato), along},
                          .colour = colours[plato]});
    }
    const auto shapes = [](const char* part, const char* label, const char* colour) {
        return Layer{.type = Type::path,
                     .data = "plato_shapes",
                     .label = label,
                     .index = {"plato", part},
                     .columns = {0, 1},
                     .colour = colour};
    };
    const auto by_rank = [](Type type, const char* data, const char* label, const char* colour) {
        return Layer{.type = type, .data = data, .label = label, .index = {"plato", along}, .colour = colour};
    };
    const std::vector<std::string> shape_labels = stored.positive.shape_labels();
    const Layer table{.type = Type::table, .data = "plato_table"};
    std::vector<View> views{
        {.title = "Positive", .page = "Scores", .cell = {0, 0, 1, 2}, .link = "positive", .layers = positive},
        {.title = "Contrast profile", .page = "Scores", .cell = {1, 0, 1, 2}, .link = "positive", .layers = scores},
        {.title = "Negative", .page = "Scores", .cell = {2, 0}, .layers = {{.data = "negative"}}},
        {.title = "Platos", .page = "Scores", .cell = {2, 1}, .layers = {table}},
        {.title = "Positive neighbours",
         .page = "Plato",
         .labels = shape_labels,
         .layers = {shapes("1", "neighbours", "#999999"), shapes("0", "Plato", "#d55e00")}},
        {.title = "Negative neighbours",
         .page = "Plato",
         .labels = shape_labels,
         .layers = {shapes("2", "neighbours", "#999999"), shapes("0", "Plato", "#d55e00")}},
        {.title = "Distance by rank",
         .page = "Plato",
         .labels = {"rank", "distance"},
         .layers = {by_rank(Type::points, "plato_positive_distance", "positive", "#d55e00"),
                    by_rank(Type::points, "plato_negative_distance", "negative", "#0072b2"),
                    {.data = "uncorrelated_distance", .label = "uncorrelated", .colour = "#999999"}}},
        {.title = "Platos", .page = "Plato", .layers = {table}}};
    if (stored.keeps_ranks) {
        views.push_back({.title = "Positive", .page = "Ranks", .cell = {0, 0}, .link = "positive", .layers = positive});
        views.push_back({.title = "Contrast by rank",
                         .page = "Ranks",
                         .cell = {1, 0},
                         .labels = {"", "rank"},
                         .link = "positive",
                         .layers = {{.type = Type::image, .data = "contrast"}}});
    }
    return views;
}

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& /*setup*/, const Scope& /*parameters*/) {
    const StoredRun stored(datasets);
    Presentation shown{.views = default_views(stored),
                       .derived = derived_datasets(stored),
                       .selectors = {{"plato", stored.platos}},
                       .row_zoom = {"positive", "window", stored.positive.window, "sample_position"},
                       .symbols = {{"positive", "value"}, {"negative", "value"}}};
    stored.positive.label(shown);
    stored.negative.label(shown);
    return shown;
}

}  // namespace orrery::contrast_profile

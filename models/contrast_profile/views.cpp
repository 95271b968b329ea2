#include <fmt/format.h>

#include <algorithm>

#include "models/contrast_profile/setup.hpp"
#include "models/views/position_plots.hpp"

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

void add_views(const StoredRun& stored, Presentation& shown) {
    std::vector<Layer> positive{{.data = "positive"}}, scores;
    for (std::size_t plato = 0; plato < std::min(stored.platos, colours.size()); ++plato) {
        positive.push_back(
            region_layer(fmt::format("occurrences_{}", plato), colours[plato], fmt::format("Plato {}", plato)));
        scores.push_back({.data = "score",
                          .label = fmt::format("round {}", plato),
                          .index = {std::to_string(plato), along},
                          .colour = colours[plato]});
    }
    shown.add("Scores", {0, 0, 1, 2}, {.title = "Positive", .link = "positive", .layers = positive});
    shown.add("Scores", {1, 0, 1, 2}, {.title = "Contrast profile", .link = "positive", .layers = scores});
    shown.add("Scores", {2, 0}, {.title = "Negative", .layers = {{.data = "negative"}}});
    shown.add("Scores", {2, 1}, table_view("Platos", "plato_table"));

    const std::string red = palette_colour(4), grey = palette_colour(6);
    for (const auto& [title, part] : {std::pair{"Positive neighbours", "1"}, {"Negative neighbours", "2"}}) {
        const std::vector shapes{path_layer("plato_shapes", {"plato", part}, grey, "neighbours"),
                                 path_layer("plato_shapes", {"plato", "0"}, red, "Plato")};
        shown.add("Plato", {}, {.title = title, .labels = stored.positive.shape_labels(), .layers = shapes});
    }
    const auto by_rank = [](const char* data, const char* label, const std::string& colour) {
        return Layer{.type = Type::points, .data = data, .label = label, .index = {"plato", along}, .colour = colour};
    };
    const std::vector<Layer> distances{by_rank("plato_positive_distance", "positive", red),
                                       by_rank("plato_negative_distance", "negative", palette_colour(0)),
                                       {.data = "uncorrelated_distance", .label = "uncorrelated", .colour = grey}};
    shown.add("Plato", {}, {.title = "Distance by rank", .labels = {"rank", "distance"}, .layers = distances});
    shown.add("Plato", {}, table_view("Platos", "plato_table"));

    if (!stored.keeps_ranks) return;
    const Layer contrast{.type = Type::image, .data = "contrast"};
    shown.add("Ranks", {0, 0}, {.title = "Positive", .link = "positive", .layers = positive});
    shown.add("Ranks", {1, 0},
              {.title = "Contrast by rank", .labels = {"", "rank"}, .link = "positive", .layers = {contrast}});
}

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& /*setup*/, const Scope& /*parameters*/) {
    const StoredRun stored(datasets);
    Presentation shown{.derived = derived_datasets(stored),
                       .selectors = {{"plato", stored.platos}},
                       .row_zoom = {"positive", "window", stored.positive.window, "sample_position"},
                       .symbols = {{"positive", "value"}, {"negative", "value"}}};
    stored.positive.label(shown);
    stored.negative.label(shown);
    add_views(stored, shown);
    return shown;
}

}  // namespace orrery::contrast_profile

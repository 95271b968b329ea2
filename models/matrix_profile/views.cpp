#include <algorithm>
#include <cmath>

#include <array>
#include "models/matrix_profile/setup.hpp"
#include "models/views/position_plots.hpp"

namespace orrery::matrix_profile {
namespace {

using series::StoredSeries;
using Numbers = std::vector<double>;

constexpr std::size_t density_bins = 200;

/// In the palette, for the first motifs. The others share the last.
constexpr std::array<std::size_t, 5> motif_colours{2, 3, 7, 5, 0};

/// The series and sizes of a stored result.
struct StoredRun {
    explicit StoredRun(const std::vector<Dataset>& datasets)
        : is_self_join(!has_dataset(datasets, "reference")),
          own(datasets, "series", ""),
          searched(is_self_join ? own : StoredSeries(datasets, "reference", "reference_")),
          motifs(dataset_named(datasets, "motif_distance").shape[0]),
          discords(dataset_named(datasets, "discord_distance").shape[0]) {}

    /// The starts of a motif's members in the series (`in_own`) or in the searched series. Without `motif`, those of
    /// all motifs.
    [[nodiscard]] Numbers members(const ResultReader& result, bool in_own,
                                  std::optional<std::size_t> motif = {}) const {
        const Numbers pairs = values_of(result, "motif_pair"), matches = values_of(result, "motif_match_index");
        Numbers starts;
        for (std::size_t k = motif.value_or(0); k < pairs.size() / 2 && k <= motif.value_or(k); ++k) {
            const auto own_matches = std::span(matches).subspan(k * (matches.size() / motifs), matches.size() / motifs);
            if (in_own) starts.push_back(pairs[2 * k]);
            if (in_own && !is_self_join) continue;
            starts.push_back(pairs[2 * k + 1]);
            starts.insert(starts.end(), own_matches.begin(), own_matches.end());
        }
        return starts;
    }

    bool is_self_join;
    StoredSeries own, searched;
    std::size_t motifs, discords;
};

Array shown_profile(const ResultReader& result, const Slab& slab) {
    const auto running = result.picture(live_profile);
    return running && result.shape("profile")[0] == 0 ? sliced(*running, slab) : result.read("profile", slab);
}

Numbers starts_in_state(series::State state, const ResultReader& result) {
    Numbers starts;
    for (double start = 0; const double own : values_of(result, "window_state")) {
        if (own == static_cast<double>(state)) starts.push_back(start);
        ++start;
    }
    return starts;
}

/// Indexed by (window, 0 for itself or 1 for its neighbour, sample, x or y). The index after the last window selects
/// the first discord.
Numbers window_and_neighbour(const StoredRun& stored, const ResultReader& result, const Indices& at) {
    auto start = static_cast<double>(at[0]);
    if (at[0] == stored.own.windows)
        start = stored.discords > 0 ? std::max(result.read("discord_index", {{0}})[0].real(), 0.0) : 0;
    Numbers rows;
    if (at[1] == 0) stored.own.add_shape(result, start, rows);
    if (at[1] == 1)
        stored.searched.add_shape(result, result.read("index", {{static_cast<std::size_t>(start)}})[0].real(), rows);
    return rows;
}

/// Indexed by (motif, 0 for its first window or 1 for all others, sample, x or y).
Numbers motif_shapes(const StoredRun& stored, const ResultReader& result, const Indices& at) {
    const double first = result.read("motif_pair", {{at[0]}, {0}})[0].real();
    Numbers rows;
    if (at[1] == 0) stored.own.add_shape(result, first, rows);
    if (at[1] == 1) {
        for (const double start : stored.members(result, false, at[0])) stored.searched.add_shape(result, start, rows);
    }
    return rows;
}

Numbers discord_table(const StoredRun& stored, const ResultReader& result, const Indices& /*at*/) {
    const Array starts = result.read_all("discord_index"), distances = result.read_all("discord_distance"),
                neighbours = result.read_all("discord_neighbor");
    Numbers cells;
    for (std::size_t k = 0; k < std::min({starts.size(), distances.size(), neighbours.size()}); ++k)
        cells.insert(cells.end(), {stored.own.position(result, starts[k].real()), distances[k].real(), starts[k].real(),
                                   neighbours[k].real()});
    cells.resize(4 * stored.discords, NAN);
    return cells;
}

Numbers motif_table(const StoredRun& stored, const ResultReader& result, const Indices& /*at*/) {
    const Numbers pairs = values_of(result, "motif_pair"), distances = values_of(result, "motif_distance");
    Numbers cells;
    for (std::size_t k = 0; k < pairs.size() / 2; ++k) {
        const auto found =
            std::ranges::count_if(stored.members(result, false, k), [](double start) { return start >= 0; }) +
            (!stored.is_self_join && pairs[2 * k] >= 0 ? 1 : 0);
        cells.insert(cells.end(), {static_cast<double>(k), stored.own.position(result, pairs[2 * k]), distances.at(k),
                                   static_cast<double>(found), pairs[2 * k], pairs[2 * k + 1]});
    }
    cells.resize(6 * stored.motifs, NAN);
    return cells;
}

/// A 2-D histogram of the points (i, index[i]).
Numbers neighbour_density(const StoredRun& stored, const ResultReader& result, const Indices& /*at*/) {
    const Array neighbours = result.read("index", {{0, stored.own.windows}});
    Numbers counts(density_bins * density_bins);
    for (std::size_t i = 0; i < neighbours.size(); ++i) {
        const double j = neighbours[i].real();
        if (j >= 0 && j < static_cast<double>(stored.searched.windows))
            ++counts[static_cast<std::size_t>(j) * density_bins / stored.searched.windows * density_bins +
                     i * density_bins / stored.own.windows];
    }
    return counts;
}

Numbers bin_centres(const StoredSeries& series, const ResultReader& result, const Indices& /*at*/) {
    const series::Timing axis = series.timing(result);
    const double width = axis.step() * static_cast<double>(series.windows) / density_bins;
    Numbers centres;
    for (std::size_t k = 0; k < density_bins; ++k)
        centres.push_back(axis.start + (static_cast<double>(k) + 0.5) * width);
    return centres;
}

std::vector<Derived> derived_datasets(const StoredRun& stored) {
    using enum ElementType;
    using std::bind_front;
    std::vector<Derived> all{
        {{"shown_profile", float64, {stored.own.windows}, {"position"}}, shown_profile},
        stored.own.regions("gap_regions", bind_front(starts_in_state, series::State::gap)),
        stored.own.regions("flat_regions", bind_front(starts_in_state, series::State::flat)),
        stored.own.regions("discord_regions",
                           [](const ResultReader& result) { return values_of(result, "discord_index"); }),
        stored.own.regions("motif_regions",
                           [stored](const ResultReader& result) { return stored.members(result, true); }),
        point_table({"window_shapes", float64, {stored.own.windows + 1, 2, 0, 2}},
                    bind_front(window_and_neighbour, stored)),
        computed({"window_bin", float64, {density_bins}, {}, stored.own.units}, 0, bind_front(bin_centres, stored.own)),
        computed({"neighbor_bin", float64, {density_bins}, {}, stored.searched.units}, 0,
                 bind_front(bin_centres, stored.searched)),
        computed({"neighbor_density", float64, {density_bins, density_bins}, {"neighbor_bin", "window_bin"}}, 0,
                 bind_front(neighbour_density, stored))};
    for (std::size_t k = 0; k < std::min(stored.motifs, motif_colours.size()); ++k) {
        const std::size_t end = k + 1 < motif_colours.size() ? k + 1 : stored.motifs;
        all.push_back(stored.own.regions("motif_regions_" + std::to_string(k), [=](const ResultReader& result) {
            Numbers starts;
            for (std::size_t motif = k; motif < end; ++motif)
                std::ranges::copy(stored.members(result, true, motif), std::back_inserter(starts));
            return starts;
        }));
    }
    if (!stored.is_self_join)
        all.push_back(stored.searched.regions(
            "reference_motif_regions", [stored](const ResultReader& result) { return stored.members(result, false); }));
    const auto add_table = [&](const char* name, std::size_t rows, const std::vector<Heading>& columns, auto* cells) {
        all.push_back(
            computed(Dataset{name, float64, {rows, columns.size()}}.headed(columns), 0, bind_front(cells, stored)));
    };
    if (stored.discords > 0)
        add_table("discord_table", stored.discords, stored.own.headings({"position", "distance", "window", "neighbor"}),
                  discord_table);
    if (stored.motifs > 0) {
        add_table("motif_table", stored.motifs,
                  stored.own.headings({"motif", "position", "distance", "members", "window", "neighbor"}), motif_table);
        all.push_back(
            point_table({"motif_shapes", float64, {stored.motifs, 2, 0, 2}}, bind_front(motif_shapes, stored)));
    }
    return all;
}

void add_views(const StoredRun& stored, Presentation& shown) {
    const std::string green = palette_colour(2), red = palette_colour(4), grey = palette_colour(6);
    std::vector<Layer> with_motifs{{.data = "series"}};
    for (std::size_t k = 0; k < std::min(stored.motifs, motif_colours.size()); ++k) {
        const bool has_rest = k + 1 == motif_colours.size() && stored.motifs > k + 1;
        with_motifs.push_back(region_layer("motif_regions_" + std::to_string(k), palette_colour(motif_colours[k]),
                                           has_rest ? "other motifs" : "motif " + std::to_string(k)));
    }
    std::vector<Layer> marked = with_motifs;
    marked.insert(marked.end(),
                  {region_layer("discord_regions", red, "discords"), region_layer("gap_regions", "#777777", "gaps"),
                   region_layer("flat_regions", palette_colour(1), "flat")});
    const std::vector<Layer> profile{{.data = "shown_profile"}, region_layer("discord_regions", red)};
    const std::vector pair{path_layer("window_shapes", {"window", "1"}, grey, "neighbour"),
                           path_layer("window_shapes", {"window", "0"}, red, "window")};
    const std::vector<std::string> shape_labels = stored.own.shape_labels();
    shown.add("Profile", {0, 0, 1, 2}, {.title = "Series", .link = "series", .layers = marked});
    shown.add("Profile", {1, 0, 1, 2}, {.title = "Matrix profile", .link = "series", .layers = profile});
    shown.add("Profile", {2, 0, 1, stored.discords > 0 ? 1.0 : 2.0},
              {.title = "Window and neighbour", .labels = shape_labels, .layers = pair});
    if (stored.discords > 0) shown.add("Profile", {2, 1}, table_view("Discords", "discord_table"));
    if (stored.motifs > 0) {
        const std::vector members{path_layer("motif_shapes", {"motif", "1"}, grey, "matches"),
                                  path_layer("motif_shapes", {"motif", "0"}, green, "first")};
        shown.add("Motifs", {0, 0, 1, 2}, {.title = "Series", .link = "series", .layers = with_motifs});
        shown.add("Motifs", {1, 0}, {.title = "Members", .labels = shape_labels, .layers = members});
        shown.add("Motifs", {1, 1}, table_view("Motifs", "motif_table"));
    }
    const auto chart = [](const char* title, const char* link, const char* data) {
        return View{.title = title, .link = link, .layers = {{.data = data}}};
    };
    if (stored.is_self_join) {
        shown.add("Left and right", {0, 0}, chart("Left profile: against the past", "series", "left_profile"));
        shown.add("Left and right", {1, 0}, chart("Right profile: against the future", "series", "right_profile"));
    } else {
        shown.add("Reference", {0, 0}, chart("Reference", "reference", "reference"));
        shown.views.back().layers.push_back(region_layer("reference_motif_regions", green, "motifs"));
        shown.add("Reference", {1, 0}, chart("Its profile against the series", "reference", "reference_profile"));
    }
    const Layer density{.type = Layer::Type::image, .data = "neighbor_density", .scale = Scale::log};
    shown.add("Neighbours", {}, {.title = "Where the neighbours lie", .layers = {density}});
}

}  // namespace

Presentation present(const std::vector<Dataset>& datasets, const Value& /*setup*/, const Scope& /*parameters*/) {
    const StoredRun stored(datasets);
    Presentation shown{.derived = derived_datasets(stored),
                       .selectors = {{.name = "window",
                                      .count = stored.own.windows,
                                      .summary = "first discord",
                                      .axes = {"position", "sample_position"}},
                                     {"motif", std::max<std::size_t>(stored.motifs, 1)}},
                       .row_zoom = {"series", "window", stored.own.window, "sample_position"},
                       .symbols = {{"series", "value"},
                                   {"reference", "value"},
                                   {"window_bin", "window"},
                                   {"neighbor_bin", "its neighbour"},
                                   {"neighbor_density", "windows"}}};
    for (const char* name : {"profile", "shown_profile", "left_profile", "right_profile", "reference_profile"})
        shown.symbols[name] = "distance";
    stored.own.label(shown);
    stored.searched.label(shown);
    add_views(stored, shown);
    return shown;
}

}  // namespace orrery::matrix_profile

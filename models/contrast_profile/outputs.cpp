#include "models/contrast_profile/outputs.hpp"

#include <algorithm>

namespace orrery::contrast_profile {
namespace {

std::int64_t stored_index(std::uint32_t index) {
    return index == Ranks::missing ? -1 : std::int64_t{index};
}

}  // namespace

std::vector<std::uint32_t> Plato::occurrences() const {
    std::vector starts{static_cast<std::uint32_t>(start)};
    std::ranges::remove_copy(std::span(ranks.positive.index).first(frequency), std::back_inserter(starts),
                             Ranks::missing);
    return starts;
}

void publish_platos(const Setup& setup, const std::vector<Plato>& platos, const NegativeSet& side, Sink& sink) {
    const std::size_t rounds = setup.platos, entries = rounds * setup.ranks;
    std::vector<std::int64_t> starts(rounds, -1), frequencies(rounds), positive_starts(entries, -1),
        negative_starts(entries, -1), sources(entries, -1);
    std::vector<double> scores(rounds, NAN), samples(rounds * setup.window, NAN), p(entries, HUGE_VAL),
        q = p, contrasts(entries, NAN);
    for (std::size_t round = 0; round < platos.size(); ++round) {
        const auto& [start, frequency, score, ranks] = platos[round];
        starts[round] = static_cast<std::int64_t>(start);
        frequencies[round] = static_cast<std::int64_t>(frequency);
        scores[round] = score;
        std::ranges::copy(setup.positive.samples().subspan(start, setup.window), &samples[round * setup.window]);
        for (std::size_t rank = 0, at = round * setup.ranks; rank < frequency; ++rank, ++at) {
            const NegativeSet::Origin origin = side.origin_of(ranks.negative.index[rank]);
            positive_starts[at] = stored_index(ranks.positive.index[rank]);
            negative_starts[at] = origin.start;
            sources[at] = origin.source;
            p[at] = ranks.positive.distance[rank];
            q[at] = ranks.negative.distance[rank];
            contrasts[at] = contrast(p[at], q[at], setup.ceiling());
        }
    }
    for (const auto& [name, values] : {std::pair{"plato_score", &scores},
                                       {"plato", &samples},
                                       {"plato_positive_distance", &p},
                                       {"plato_negative_distance", &q},
                                       {"plato_contrast", &contrasts}})
        series::publish(sink, name, *values, rounds);
    for (const auto& [name, values] : {std::pair{"plato_frequency", &frequencies},
                                       {"plato_positive_index", &positive_starts},
                                       {"plato_negative_index", &negative_starts},
                                       {"plato_negative_source", &sources},
                                       {"plato_index", &starts}})
        series::publish(sink, name, *values, rounds);
}

void write_ranks(const Setup& setup, Rows rows, const RankTables& tables, Sink& sink) {
    const auto write = [&](const char* name, const auto& value_at) {
        std::vector<decltype(value_at(0))> values(rows.count);
        for (std::size_t rank = 0; rank < setup.frequency_of(0); ++rank) {
            for (std::size_t row = 0; row < values.size(); ++row) values[row] = value_at(row * setup.ranks + rank);
            sink.write(name, rank * setup.positive.count() + rows.first, std::as_bytes(std::span(values)));
        }
    };
    const Ranks &p = tables.positive, &q = tables.negative;
    write("contrast", [&](std::size_t at) { return contrast(p.distance[at], q.distance[at], setup.ceiling()); });
    write("positive_distance", [&](std::size_t at) { return p.distance[at]; });
    write("negative_distance", [&](std::size_t at) { return q.distance[at]; });
    write("positive_index", [&](std::size_t at) { return stored_index(p.index[at]); });
    write("negative_index", [&](std::size_t at) { return stored_index(q.index[at]); });
}

void commit_ranks(const Setup& setup, Sink& sink) {
    for (const char* name : {"contrast", "positive_distance", "negative_distance", "positive_index", "negative_index"})
        sink.commit(name, setup.frequency_of(0));
}

}  // namespace orrery::contrast_profile

#include <fmt/format.h>

#include <algorithm>

#include "models/contrast_profile/outputs.hpp"
#include "models/pace.hpp"

namespace orrery::contrast_profile {
namespace {

void put(Checkpoint& checkpoint, const std::string& name, const RankTables& tables) {
    checkpoint.put(name + " P", tables.positive.distance);
    checkpoint.put(name + " P index", tables.positive.index);
    checkpoint.put(name + " Q", tables.negative.distance);
    checkpoint.put(name + " Q index", tables.negative.index);
}

RankTables get(const Checkpoint& checkpoint, const std::string& name) {
    RankTables tables;
    tables.positive.distance = checkpoint.get<double>(name + " P");
    tables.positive.index = checkpoint.get<std::uint32_t>(name + " P index");
    tables.negative.distance = checkpoint.get<double>(name + " Q");
    tables.negative.index = checkpoint.get<std::uint32_t>(name + " Q index");
    return tables;
}

class Driver {
public:
    Driver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          target_(target),
          sink_(sink),
          positive_(setup.positive),
          all_{0, positive_.count()},
          negatives_(setup) {}

    bool run(const Checkpoint* resume) {
        series::Axes{""}.publish_with(setup_.positive, sink_);
        series::Axes{"negative_"}.publish_with(setup_.negative, sink_);
        series::publish_states(sink_, positive_.states);
        start(resume);
        while (platos_.size() < setup_.platos) {
            if (!rank_and_score()) return false;
            if (platos_.empty()) report_effective_frequency();
            if (!choose_plato()) break;
        }
        return true;
    }

private:
    [[nodiscard]] std::size_t frequency() const {
        if (!setup_.adaptive || platos_.empty()) return setup_.frequency_of(platos_.size());
        const auto distances = std::span(platos_.back().ranks.positive.distance).first(platos_.back().frequency);
        return std::max(setup_.min_frequency, static_cast<std::size_t>(std::ranges::count_if(
                                                  distances, [&](double p) { return p < setup_.ceiling(); })));
    }

    void start(const Checkpoint* resume) {
        const std::size_t entries = all_.end * setup_.ranks;
        RankTables tables = resume != nullptr ? get(*resume, "all") : RankTables{Ranks(entries), Ranks(entries)};
        const auto place = resume != nullptr ? resume->get<std::size_t>("place") : std::vector<std::size_t>(2);
        if (setup_.keep_ranks && place.at(0) == 0) write_ranks(setup_, all_, tables, sink_);
        if (setup_.keep_ranks) commit_ranks(setup_, sink_);
        ranker_ = (target_.stream != nullptr ? make_shared_ranker : make_cpu_ranker)(setup_, target_, positive_,
                                                                                     std::move(tables));
        for (std::size_t round = 0; round < place[0]; ++round) {
            const std::string name = fmt::format("plato {}", round);
            const auto facts = resume->get<double>(name);
            accept({static_cast<std::size_t>(facts.at(0)), frequency(), facts.at(1), get(*resume, name)});
        }
        rows_done_ = place.at(1);
        const std::vector<double> unknown(all_.end, NAN);
        for (std::size_t round = platos_.size(); round < setup_.platos; ++round) write_scores(round, 0, unknown);
        if (rows_done_ > 0) write_scores(platos_.size(), 0, ranker_->score({0, rows_done_}, frequency()));
        sink_.commit("score", setup_.platos);
        publish_platos(setup_, platos_, negatives_, sink_);
    }

    Checkpoint bookmark() {
        Checkpoint checkpoint;
        checkpoint.put("place", std::vector{platos_.size(), rows_done_});
        put(checkpoint, "all", ranker_->tables(all_));
        for (std::size_t round = 0; round < platos_.size(); ++round) {
            const std::string name = fmt::format("plato {}", round);
            checkpoint.put(name, std::vector{static_cast<double>(platos_[round].start), platos_[round].score});
            put(checkpoint, name, platos_[round].ranks);
        }
        return checkpoint;
    }

    void write_scores(std::size_t round, std::size_t first_row, const std::vector<double>& scores) {
        sink_.write("score", round * all_.end + first_row, std::as_bytes(std::span(scores)));
    }

    bool rank_and_score() {
        const std::size_t round = platos_.size(), tile = ranker_->tile_rows();
        sink_.begin_stage(round == 0 ? "the first round" : "later rounds");
        const series::Windows searched = negatives_.newest();
        ranker_->search(searched, negatives_.first_index_of_newest());
        for (Pace pace(sink_.is_watched() ? 0.1 : 0.4); rows_done_ < all_.end;) {
            if (!sink_.may_go_on([&] { return bookmark(); })) return false;
            const auto work = [&](std::size_t count) {
                const Rows rows{rows_done_, rows_done_ + count};
                if (round == 0) ranker_->rank_positive(rows);
                ranker_->rank_negative(rows);
                write_scores(round, rows.first, ranker_->score(rows, frequency()));
                if (round == 0 && setup_.keep_ranks) write_ranks(setup_, rows, ranker_->tables(rows), sink_);
            };
            rows_done_ += pace.turn(all_.end - rows_done_, work, tile * ranker_->tiles_at_once());
            sink_.commit("score", setup_.platos);
            report_progress();
        }
        return true;
    }

    void report_progress() {
        constexpr double later_round = 0.1;  // Of the first one's work, roughly.
        const double share = static_cast<double>(rows_done_) / static_cast<double>(all_.end),
                     round = static_cast<double>(platos_.size());
        const double done = platos_.empty() ? share : 1 + later_round * (round - 1 + share);
        sink_.progress(done / (1 + later_round * static_cast<double>(setup_.platos - 1)),
                       fmt::format("round {} of {}", platos_.size() + 1, setup_.platos));
    }

    void report_effective_frequency() {
        const std::size_t most = ranker_->max_contrasts();
        series::publish(sink_, "effective_frequency", std::vector{static_cast<std::int64_t>(most)}, 1);
        if (most < frequency())
            sink_.warn(
                fmt::format("effective_frequency is {}, below max_frequency {}: a series is too short for that many "
                            "ranks, and scores are diluted",
                            most, frequency()));
    }

    bool choose_plato() {
        const auto best = ranker_->best();
        const double score = best ? ranker_->score({*best, *best + 1}, frequency())[0] : NAN;
        if (!(score >= setup_.min_score)) {
            sink_.warn(fmt::format("found {} of {} Platos: {}", platos_.size(), setup_.platos,
                                   best ? fmt::format("the next best score, {:.4g}, is below `min_score`", score)
                                        : "no candidate is left"));
            return false;
        }
        accept({*best, frequency(), score, ranker_->tables({*best, *best + 1})});
        publish_platos(setup_, platos_, negatives_, sink_);
        const Plato& plato = platos_.back();
        std::size_t idle = 0;
        for (std::size_t rank = 0; rank < plato.frequency; ++rank)
            idle += contrast(plato.ranks.positive.distance[rank], plato.ranks.negative.distance[rank],
                             setup_.ceiling()) == 0
                        ? 1
                        : 0;
        if (idle > 0 && ++idle_warnings_ <= 10) {
            sink_.warn(fmt::format(
                "{} of the occurrences of Plato {} have no contrast: `max_frequency` probably exceeds its true count, "
                "and unrelated stretches have ceased to be candidates",
                idle, platos_.size() - 1));
        }
        return true;
    }

    void accept(Plato plato) {
        ranker_->exclude(plato.occurrences());
        negatives_.add_round(plato.occurrences());
        platos_.push_back(std::move(plato));
        rows_done_ = 0;
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    series::Windows positive_;
    Rows all_;
    NegativeSet negatives_;
    std::unique_ptr<Ranker> ranker_;
    std::vector<Plato> platos_;
    std::size_t rows_done_ = 0, idle_warnings_ = 0;
};

}  // namespace

bool drive(const Setup& setup, const Target& target, Sink& sink, const Checkpoint* resume) {
    return Driver(setup, target, sink).run(resume);
}

}  // namespace orrery::contrast_profile

#include <fmt/format.h>

#include <algorithm>

#include "compute/base/copy.hpp"
#include "compute/workers.hpp"
#include "models/contrast_profile/outputs.hpp"

namespace orrery::contrast_profile {
namespace {

/// Each round ranks the neighbours of all positive windows, scores them, and picks one Plato. Several GPUs own the
/// tiles of rows in turn, for the whole run, since each keeps the ranks of its rows.
class ContrastSolver : public Solver {
public:
    ContrastSolver(const Setup& setup, const Target& target, Sink& sink)
        : setup_(setup),
          target_(target),
          sink_(sink),
          positive_(setup.positive, target),
          all_{0, positive_.count()},
          negatives_(setup),
          scores_(all_.count, NAN) {}

    void start() override {
        series::Axes{""}.publish_with(setup_.positive, sink_);
        series::Axes{"negative_"}.publish_with(setup_.negative, sink_);
        series::publish_states(sink_, positive_.states);
        begin_from(target_.is_cpu() || setup_.keep_ranks ? empty_tables(all_) : RankTables());
    }

    void visit(Archive& state) override {
        state(platos_, rows_done_, contrast_warnings_);
        state.through([&] { return tables(all_); }, [&](RankTables saved) { begin_from(std::move(saved)); });
    }

    [[nodiscard]] bool is_finished() const override { return platos_.size() == setup_.platos || is_exhausted_; }

    void advance(Budget& budget) override {
        if (!searched_) begin_round();
        const std::size_t tiles = rankers_->size() > 1 ? rankers_->size() : (*rankers_)[0].tiles_at_once();
        rows_done_ += budget.spend(
            all_.count - rows_done_, [&](std::size_t count) { rank({rows_done_, count}); }, tiles * tile_rows());
        sink_.commit("score", setup_.platos);
        if (rows_done_ < all_.count) return;
        if (platos_.empty()) report_effective_frequency();
        choose_plato();
        searched_.reset();
        budget.reset();
    }

    [[nodiscard]] Progress progress() const override {
        constexpr double later_round = 0.1;  // Roughly, as a fraction of the first round's work.
        const double rounds =
            static_cast<double>(platos_.size()) + static_cast<double>(rows_done_) / static_cast<double>(all_.count);
        return {std::min(rounds, 1 + later_round * (rounds - 1)) /
                    (1 + later_round * static_cast<double>(setup_.platos - 1)),
                fmt::format("round {} of {}", std::min(platos_.size() + 1, setup_.platos), setup_.platos)};
    }

private:
    [[nodiscard]] std::size_t tile_rows() const { return (*rankers_)[0].tile_rows(); }

    [[nodiscard]] RankTables empty_tables(Rows rows) const {
        return {Ranks(rows.count * setup_.ranks), Ranks(rows.count * setup_.ranks)};
    }

    [[nodiscard]] std::size_t frequency() const {
        if (!setup_.adaptive || platos_.empty()) return setup_.frequency_of(platos_.size());
        const auto distances = std::span(platos_.back().ranks.positive.distance).first(platos_.back().frequency);
        return std::max(setup_.min_frequency, static_cast<std::size_t>(std::ranges::count_if(
                                                  distances, [&](double p) { return p < setup_.ceiling(); })));
    }

    /// Also resets the results of later rounds, which a killed run may have written after its checkpoint.
    void begin_from(RankTables initial) {
        if (setup_.keep_ranks && platos_.empty()) write_ranks(setup_, all_, initial, sink_);
        if (setup_.keep_ranks) commit_ranks(setup_, sink_);
        const Team team(target_, divide_up(all_.count, series::rows_between_restarts(setup_.window, all_.count)));
        rankers_.emplace(team, [&](const Target& member, std::size_t /*index*/) {
            return member.is_gpu() ? make_device_ranker(setup_, member, positive_, initial)
                                   : make_cpu_ranker(setup_, member, positive_, std::move(initial));
        });
        for (const Plato& plato : platos_) exclude(plato);
        for (std::size_t round = platos_.size(); round < setup_.platos; ++round) write_scores(round, all_);
        if (rows_done_ > 0) score({0, rows_done_});
        sink_.commit("score", setup_.platos);
        publish_platos(setup_, platos_, negatives_, sink_);
    }

    void begin_round() {
        sink_.begin_stage(platos_.empty() ? "the first round" : "later rounds");
        searched_.emplace(negatives_.newest(target_));
        for (const auto& ranker : *rankers_) ranker->search(*searched_, negatives_.first_index_of_newest());
    }

    void rank(Rows rows) {
        rankers_->interleave(rows, tile_rows(), [&](Ranker& ranker, Rows own) {
            if (platos_.empty()) ranker.rank_positive(own);
            ranker.rank_negative(own);
        });
        score(rows);
        if (platos_.empty() && setup_.keep_ranks) write_ranks(setup_, rows, tables(rows), sink_);
    }

    void score(Rows rows) {
        rankers_->interleave(rows, tile_rows(), [&](Ranker& ranker, Rows own) {
            bulk_copy(ranker.score(own, frequency()), &scores_[own.first]);
        });
        write_scores(platos_.size(), rows);
    }

    void write_scores(std::size_t round, Rows rows) {
        sink_.write("score", round * all_.count + rows.first,
                    std::as_bytes(std::span(scores_).subspan(rows.first, rows.count)));
    }

    [[nodiscard]] RankTables tables(Rows rows) const {
        if (rankers_->size() == 1) return (*rankers_)[0].tables(rows);
        RankTables all = empty_tables(rows);
        rankers_->interleave(rows, tile_rows(), [&](Ranker& ranker, Rows own) {
            const RankTables part = ranker.tables(own);
            const std::size_t first = (own.first - rows.first) * setup_.ranks;
            for (const auto side : {&RankTables::positive, &RankTables::negative}) {
                bulk_copy((part.*side).distance, &(all.*side).distance[first]);
                bulk_copy((part.*side).index, &(all.*side).index[first]);
            }
        });
        return all;
    }

    void report_effective_frequency() {
        std::size_t most = 0;
        for (const auto& ranker : *rankers_) most = std::max(most, ranker->max_contrasts());
        series::publish(sink_, "effective_frequency", std::vector{static_cast<std::int64_t>(most)}, 1);
        if (most < frequency())
            sink_.warn(
                fmt::format("effective_frequency is {}, below max_frequency {}: a series is too short for that many "
                            "ranks, and scores are diluted",
                            most, frequency()));
    }

    void choose_plato() {
        const auto best = std::ranges::max_element(scores_, {}, [](double value) { return std::fmax(value, -1); });
        if (!(*best >= setup_.min_score)) {
            sink_.warn(fmt::format("found {} of {} Platos: {}", platos_.size(), setup_.platos,
                                   std::isnan(*best)
                                       ? "no candidate is left"
                                       : fmt::format("the next best score, {:.4g}, is below `min_score`", *best)));
            is_exhausted_ = true;
            return;
        }
        const auto start = static_cast<std::size_t>(best - scores_.begin());
        const Plato& plato = platos_.emplace_back(Plato{start, frequency(), *best, tables({start, 1})});
        exclude(plato);
        rows_done_ = 0;
        publish_platos(setup_, platos_, negatives_, sink_);
        std::size_t without_contrast = 0;
        for (std::size_t k = 0; k < plato.frequency; ++k) {
            if (contrast(plato.ranks.positive.distance[k], plato.ranks.negative.distance[k], setup_.ceiling()) == 0)
                ++without_contrast;
        }
        if (without_contrast > 0 && ++contrast_warnings_ <= 10) {
            sink_.warn(fmt::format(
                "{} of the occurrences of Plato {} have no contrast: `max_frequency` probably exceeds its true count, "
                "so unrelated windows were removed from the candidates",
                without_contrast, platos_.size() - 1));
        }
    }

    void exclude(const Plato& plato) {
        for (const auto& ranker : *rankers_) ranker->exclude(plato.occurrences());
        negatives_.add_round(plato.occurrences());
    }

    const Setup& setup_;
    const Target& target_;
    Sink& sink_;
    series::Windows positive_;
    Rows all_;
    NegativeSet negatives_;
    std::optional<series::Windows> searched_;  ///< The windows that this round searches, once it has begun.
    std::optional<Workers<Ranker>> rankers_;
    std::vector<double> scores_;
    std::vector<Plato> platos_;
    std::size_t rows_done_ = 0, contrast_warnings_ = 0;
    bool is_exhausted_ = false;  ///< No further Plato reaches `min_score`.
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Setup& setup, const Target& target, Sink& sink) {
    if (target.is_gpu()) compile_device_ranker(target);
    return std::make_unique<ContrastSolver>(setup, target, sink);
}

}  // namespace orrery::contrast_profile

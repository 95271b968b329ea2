#include <algorithm>

#include "compute/team.hpp"
#include "models/contrast_profile/ranker.hpp"

namespace orrery::contrast_profile {
namespace {

/// Devices own the tiles of rows in turn, for good, since a row's ranks stay where they were found.
class SharedRanker : public Ranker {
public:
    SharedRanker(const Setup& setup, Team team, const series::Windows& positive, const RankTables& start)
        : ranks_(setup.ranks), team_(std::move(team)), members_(team_.size()), scores_(positive.count(), NAN) {
        team_.each([&](std::size_t m) { members_[m] = make_device_ranker(setup, team_[m], positive, start); });
    }

    [[nodiscard]] std::size_t tile_rows() const override { return members_[0]->tile_rows(); }
    [[nodiscard]] std::size_t tiles_at_once() const override { return team_.size(); }

    void search(const series::Windows& windows, std::size_t first_index) override {
        for (const auto& member : members_) member->search(windows, first_index);
    }

    void rank_positive(Rows rows) override { by_owners(rows, &Ranker::rank_positive); }
    void rank_negative(Rows rows) override { by_owners(rows, &Ranker::rank_negative); }

    void exclude(const std::vector<std::uint32_t>& occurrences) override {
        for (const auto& member : members_) member->exclude(occurrences);
    }

    std::vector<double> score(Rows rows, std::size_t frequency) override {
        by_owners(rows, [&](Ranker& owner, Rows own) {
            std::ranges::copy(owner.score(own, frequency), &scores_[own.first]);
        });
        return {scores_.data() + rows.first, scores_.data() + rows.end};
    }

    std::optional<std::size_t> best() override {
        const auto top = std::ranges::max_element(scores_, {}, [](double score) { return std::fmax(score, -1); });
        return std::isnan(*top) ? std::nullopt : std::optional(static_cast<std::size_t>(top - scores_.begin()));
    }

    std::size_t max_contrasts() override {
        std::size_t most = 0;
        for (const auto& member : members_) most = std::max(most, member->max_contrasts());
        return most;
    }

    RankTables tables(Rows rows) override {
        RankTables all{Ranks(rows.count() * ranks_), Ranks(rows.count() * ranks_)};
        by_owners(rows, [&](Ranker& owner, Rows own) {
            const RankTables part = owner.tables(own);
            for (const auto side : {&RankTables::positive, &RankTables::negative}) {
                std::ranges::copy((part.*side).distance, &(all.*side).distance[(own.first - rows.first) * ranks_]);
                std::ranges::copy((part.*side).index, &(all.*side).index[(own.first - rows.first) * ranks_]);
            }
        });
        return all;
    }

private:
    void by_owners(Rows rows, const std::function<void(Ranker&, Rows)>& work) {
        const std::size_t size = tile_rows();
        team_.each([&](std::size_t m) {
            for (std::size_t tile = rows.first / size; tile * size < rows.end; ++tile) {
                if (tile % team_.size() == m)
                    work(*members_[m], {std::max(rows.first, tile * size), std::min(rows.end, (tile + 1) * size)});
            }
        });
    }

    std::size_t ranks_;
    Team team_;
    std::vector<std::unique_ptr<Ranker>> members_;
    std::vector<double> scores_;
};

}  // namespace

std::unique_ptr<Ranker> make_shared_ranker(const Setup& setup, const Target& target, const series::Windows& positive,
                                           RankTables start) {
    Team team(target, divide_up(positive.count(), series::rows_between_restarts(setup.window, positive.count())));
    if (team.size() == 1) return make_device_ranker(setup, target, positive, std::move(start));
    return std::make_unique<SharedRanker>(setup, std::move(team), positive, start);
}

}  // namespace orrery::contrast_profile

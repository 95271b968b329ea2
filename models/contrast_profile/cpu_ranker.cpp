#include <algorithm>
#include <atomic>

#include "compute/cpu/threads.hpp"
#include "models/contrast_profile/tile_search.hpp"

namespace orrery::contrast_profile {
namespace {

template <class T>
class CpuRanker : public Ranker {
public:
    CpuRanker(const Setup& setup, const Target& target, const series::Windows& positive, RankTables start)
        : setup_(setup),
          kernels_(series::series_kernels(target.precision)),
          positive_(positive),
          rows_(positive),
          tables_(std::move(start)) {
        for (std::size_t i = 0; i < positive.count(); ++i) is_candidate_.push_back(positive.is_regular(i));
    }

    [[nodiscard]] std::size_t tile_rows() const override { return series::rows_between_restarts(setup_.window, 4096); }
    [[nodiscard]] std::size_t tiles_at_once() const override { return cpu::thread_count(); }

    void search(const series::Windows& windows, std::size_t first_index) override {
        searched_ = &windows;
        columns_.emplace(windows);
        first_index_ = first_index;
    }

    void rank_positive(Rows rows) override { rank(rows, positive_, rows_, tables_.positive, 0); }
    void rank_negative(Rows rows) override { rank(rows, *searched_, *columns_, tables_.negative, first_index_); }

    void exclude(const std::vector<std::uint32_t>& occurrences) override {
        for (const std::size_t start : occurrences) {
            for (std::size_t i = start - std::min(start, setup_.exclusion);
                 i <= start + setup_.exclusion && i < is_candidate_.size(); ++i)
                is_candidate_[i] = false;
        }
    }

    std::vector<double> score(Rows rows, std::size_t frequency) override {
        const double ceiling = setup_.ceiling();
        std::vector<double> scores(rows.count);
        for (std::size_t i = rows.first; i < rows.end(); ++i) {
            double squares = 0;
            std::size_t rank = 0;
            for (std::size_t at = i * setup_.ranks; rank < frequency; ++rank, ++at) {
                const double value = contrast(tables_.positive.distance[at], tables_.negative.distance[at], ceiling);
                if (std::isnan(value)) break;
                squares += value * value;
            }
            max_contrasts_ = std::max(max_contrasts_, rank);
            scores[i - rows.first] = is_candidate_[i] ? std::sqrt(squares / static_cast<double>(frequency)) : NAN;
        }
        return scores;
    }

    std::size_t max_contrasts() override { return max_contrasts_; }

    RankTables tables(Rows rows) override {
        const auto part = [&](const Ranks& all) {
            Ranks some(rows.count * setup_.ranks);
            std::copy_n(all.distance.data() + rows.first * setup_.ranks, some.index.size(), some.distance.data());
            std::copy_n(all.index.data() + rows.first * setup_.ranks, some.index.size(), some.index.data());
            return some;
        };
        return {part(tables_.positive), part(tables_.negative)};
    }

private:
    void rank(Rows rows, const series::Windows& searched, const series::CpuWindows<T>& columns, Ranks& table,
              std::size_t first_index) {
        const typename TileSearch<T>::Join join{kernels_,      rows_.arrays(),   columns.arrays(),
                                                setup_.window, setup_.exclusion, searched.count()};
        std::atomic<std::size_t> next = rows.first;
        cpu::parallel_for(cpu::thread_count(), rows.count * searched.count(),
                          [&](std::size_t, std::size_t, std::size_t) {
                              for (std::size_t first = next.fetch_add(tile_rows()); first < rows.end();
                                   first = next.fetch_add(tile_rows())) {
                                  const Rows tile{first, std::min(tile_rows(), rows.end() - first)};
                                  TileSearch<T> search(join, tile);
                                  for (std::size_t i = tile.first; i < tile.end(); ++i) {
                                      if (positive_.is_regular(i)) rank_row(search, i, searched, table, first_index);
                                  }
                              }
                          });
    }

    void rank_row(TileSearch<T>& search, std::size_t i, const series::Windows& searched, Ranks& table,
                  std::size_t first_index) const {
        const std::span distances(&table.distance[i * setup_.ranks], setup_.ranks);
        const std::span indices(&table.index[i * setup_.ranks], setup_.ranks);
        search.go_to(i);
        if (&searched == &positive_) search.suppress(static_cast<std::ptrdiff_t>(i));
        for (std::size_t place = 0;; ++place) {
            // Only candidates that may beat the last rank are evaluated.
            const double min_correlation = 1 - std::pow(distances.back() / setup_.ceiling(), 2) - 1e-3;
            const auto j = search.best_above(static_cast<T>(min_correlation / positive_.inverse_norm[i]));
            if (!j) return;
            const double distance = positive_.distance(i, searched, *j);
            while (place < setup_.ranks && distances[place] <= distance) ++place;
            if (place == setup_.ranks) return;
            std::shift_right(&distances[place], distances.data() + setup_.ranks, 1);
            std::shift_right(&indices[place], indices.data() + setup_.ranks, 1);
            distances[place] = distance;
            indices[place] = static_cast<std::uint32_t>(first_index + *j);
            if (place + 1 == setup_.ranks) return;
            search.suppress(static_cast<std::ptrdiff_t>(*j));
        }
    }

    const Setup& setup_;
    const series::SeriesKernels& kernels_;
    const series::Windows &positive_, *searched_ = nullptr;
    series::CpuWindows<T> rows_;
    std::optional<series::CpuWindows<T>> columns_;
    std::size_t first_index_ = 0, max_contrasts_ = 0;
    RankTables tables_;

    std::vector<bool> is_candidate_;
};

}  // namespace

std::unique_ptr<Ranker> make_cpu_ranker(const Setup& setup, const Target& target, const series::Windows& positive,
                                        RankTables start) {
    return with_real_type(target.precision, [&]<class T>(T) -> std::unique_ptr<Ranker> {
        return std::make_unique<CpuRanker<T>>(setup, target, positive, std::move(start));
    });
}

}  // namespace orrery::contrast_profile

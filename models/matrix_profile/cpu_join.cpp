#include <algorithm>
#include <atomic>
#include <mutex>

#include "compute/cpu/threads.hpp"
#include "models/matrix_profile/join.hpp"

namespace orrery::matrix_profile {
namespace {

using Index = std::ptrdiff_t;

/// The nearest neighbours of all windows, shared among threads with one lock for each range of windows.
class SharedNearest {
public:
    explicit SharedNearest(Nearest& all) : all_(all), locks_(divide_up(all.index.size(), stretch)) {}

    /// Calls `visit(k, correlation, index)` for each window `first + k` that exists.
    template <class Visit>
    void visit(Index first, std::size_t count, Visit visit) {
        const auto end =
            static_cast<std::size_t>(std::clamp<Index>(first + static_cast<Index>(count), 0, std::ssize(all_.index)));
        for (auto i = static_cast<std::size_t>(std::max<Index>(first, 0)); i < end;) {
            const std::scoped_lock lock(locks_[i / stretch]);
            for (const std::size_t stop = std::min(end, (i / stretch + 1) * stretch); i < stop; ++i)
                visit(i - static_cast<std::size_t>(first), all_.correlation[i], all_.index[i]);
        }
    }

private:
    static constexpr std::size_t stretch = 1024;

    Nearest& all_;
    std::vector<std::mutex> locks_;
};

/// One thread's private copy of the neighbours that a tile touches.
template <class T>
class LocalNearest {
public:
    series::NearestArrays load(SharedNearest& shared, Index first, std::size_t count) {
        first_ = first;
        correlation_.resize(count);
        index_.assign(count, Nearest::none);
        shared.visit(first, count, [own = correlation_.data()](std::size_t k, double correlation, std::int32_t) {
            own[k] = static_cast<T>(correlation);
        });
        return {correlation_.data(), index_.data(), first};
    }

    void merge_into(SharedNearest& shared) const {
        shared.visit(
            first_, index_.size(),
            [own = correlation_.data(), found = index_.data()](std::size_t k, double& correlation,
                                                               std::int32_t& index) {
                if (found[k] == Nearest::none || own[k] < correlation || (own[k] == correlation && found[k] > index))
                    return;
                correlation = own[k];
                index = static_cast<std::int32_t>(found[k]);
            });
    }

private:
    Index first_ = 0;
    std::vector<T> correlation_;
    std::vector<std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>> index_;
};

template <class T>
class CpuJoin : public Join {
public:
    CpuJoin(const Setup& setup, const Target& target, const series::Windows& rows, const series::Windows& columns,
            Neighbours start)
        : setup_(setup),
          kernels_(series::series_kernels(target.precision)),
          tile_rows_(
              static_cast<Index>(series::rows_between_restarts(setup.window, sizeof(T) == 4 ? 1U << 15U : 1U << 17U))),
          rows_(rows),
          neighbours_(std::move(start)) {
        if (&columns != &rows) own_columns_.emplace(columns);
    }

    void add(std::span<const std::uint32_t> bands) override {
        std::vector<series::Strip> tiles;
        for (const std::uint32_t band : bands) {
            const Index diagonal = setup_.diagonal_of(band);
            const Index end =
                std::min(std::ssize(neighbours_.of_rows.index), std::ssize(neighbours_.of_columns.index) - diagonal);
            const Index in_band = 1 - diagonal - Index{band_width},
                        of_new_windows = static_cast<Index>(setup_.joined_windows) + (setup_.reference ? 0 : in_band);
            for (Index first = std::max({Index{0}, in_band, of_new_windows}); first < end; first += tile_rows_) {
                tiles.push_back({rows_.arrays(), (own_columns_ ? *own_columns_ : rows_).arrays(),
                                 static_cast<Index>(setup_.window), diagonal, first,
                                 std::min(first + tile_rows_, end)});
            }
        }
        // Tiles in the same rows run together, while those rows are in the cache.
        std::ranges::stable_sort(tiles, {}, &series::Strip::first_row);
        std::atomic<std::size_t> next = 0;
        cpu::parallel_for(cpu::thread_count(), tiles.size() << 18U, [&](std::size_t, std::size_t, std::size_t) {
            LocalNearest<T> rows, columns;
            for (std::size_t k = next++; k < tiles.size(); k = next++) join_tile(tiles[k], rows, columns);
        });
    }

    const Neighbours& neighbours() override { return neighbours_; }

private:
    void join_tile(series::Strip strip, LocalNearest<T>& rows, LocalNearest<T>& columns) {
        const auto height = static_cast<std::size_t>(strip.end_row - strip.first_row);
        const series::NearestArrays of_rows = rows.load(shared_rows_, strip.first_row, height),
                                    of_columns = columns.load(shared_columns_, strip.first_row + strip.diagonal,
                                                              height + band_width);
        std::array<T, band_width> covariance{};
        for (std::size_t done = 0; done < band_width; done += kernels_.strip_width) {
            kernels_.start_strip(strip, covariance.data());
            kernels_.update_nearest(strip, covariance.data(), of_rows, of_columns);
            strip.diagonal += static_cast<Index>(kernels_.strip_width);
        }
        rows.merge_into(shared_rows_);
        columns.merge_into(shared_columns_);
    }

    const Setup& setup_;
    const series::SeriesKernels& kernels_;
    Index tile_rows_;
    series::CpuWindows<T> rows_;
    std::optional<series::CpuWindows<T>> own_columns_;
    Neighbours neighbours_;
    SharedNearest shared_rows_{neighbours_.of_rows}, shared_columns_{neighbours_.of_columns};
};

}  // namespace

std::unique_ptr<Join> make_cpu_join(const Setup& setup, const Target& target, const series::Windows& rows,
                                    const series::Windows& columns, Neighbours start) {
    return with_real_type(target.precision, [&]<class T>(T) -> std::unique_ptr<Join> {
        return std::make_unique<CpuJoin<T>>(setup, target, rows, columns, std::move(start));
    });
}

}  // namespace orrery::matrix_profile

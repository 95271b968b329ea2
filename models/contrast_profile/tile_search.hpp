#pragma once

#include "models/contrast_profile/ranker.hpp"

namespace orrery::contrast_profile {

/// Finds ranked neighbours on one thread, without storing whole rows of correlations. It keeps each row's maximum in
/// each strip of diagonals, and reruns the recurrence only for the strips that it has to open.
template <class T>
class TileSearch {
public:
    struct Join {
        const series::SeriesKernels& kernels;
        const series::WindowArrays *rows, *columns;
        std::size_t window, exclusion, column_count;
    };

    TileSearch(const Join& join, Rows tile);

    /// Rows must be visited in increasing order, and may be skipped.
    void go_to(std::size_t row);

    /// Excludes the starts within the exclusion zone of `centre`.
    void suppress(std::ptrdiff_t centre);

    /// The best remaining start, if its C/s_j is above `floor`.
    std::optional<std::size_t> best_above(T floor);

private:
    using Index = std::ptrdiff_t;
    static constexpr std::size_t batch_rows = 16, group = 64;
    static constexpr T minus_infinity = -std::numeric_limits<T>::infinity();

    /// Until a strip is opened, an overlapping exclusion zone only narrows its range, and its maximum is an upper
    /// bound.
    struct StripState {
        Index first = 0, end = 0;
        std::optional<std::size_t> slot;
        bool is_touched = false;
    };

    [[nodiscard]] series::Strip strip(std::size_t number, std::size_t end_row) const;
    void advance_batch();
    StripState& touch(std::size_t number);
    T* open(std::size_t number);
    void set_maximum(std::size_t number, T value);
    [[nodiscard]] T greatest(const T* values, std::size_t count) const {
        return static_cast<T>(join_.kernels.greatest(values, count));
    }

    Join join_;
    Index width_, first_diagonal_;
    std::size_t strips_, stride_;
    Rows tile_, batch_;
    std::vector<T> covariance_, next_covariance_, maxima_;

    std::size_t row_ = 0, slots_ = 0;
    T* row_maxima_ = nullptr;
    std::vector<T> group_maxima_, opened_;
    std::vector<StripState> states_;
    std::vector<std::size_t> touched_;
};

}  // namespace orrery::contrast_profile

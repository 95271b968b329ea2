#pragma once

#include "models/contrast_profile/ranker.hpp"

namespace orrery::contrast_profile {

/// Finds ranked neighbours on one thread, without ever writing out a row. It keeps the greatest correlation of each row
/// in each strip of diagonals, and runs the recurrence again for the few strips that a choice opens.
template <class T>
class TileSearch {
public:
    struct Join {
        const cpu::SeriesKernels& kernels;
        const cpu::WindowArrays *rows, *columns;
        std::size_t window, exclusion, column_count;
    };

    TileSearch(const Join& join, Rows tile);

    /// Rows must come in turn, but any may be left out.
    void go_to(std::size_t row);

    /// Clears the starts within the exclusion of this one.
    void suppress(std::ptrdiff_t centre);

    /// The best start that is left, if its C/s_j is above `floor`.
    std::optional<std::size_t> best_above(T floor);

private:
    using Index = std::ptrdiff_t;
    static constexpr std::size_t batch_rows = 16, group = 64;
    static constexpr T nothing = -std::numeric_limits<T>::infinity();

    /// Until a strip is opened, a zone that reaches into it only narrows it, and its maximum is an upper bound.
    struct StripState {
        Index first = 0, end = 0;
        std::optional<std::size_t> slot;
        bool is_touched = false;
    };

    [[nodiscard]] cpu::Strip strip(std::size_t number, std::size_t end_row) const;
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

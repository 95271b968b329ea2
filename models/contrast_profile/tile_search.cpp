#include "models/contrast_profile/tile_search.hpp"

#include <algorithm>
#include <utility>

namespace orrery::contrast_profile {

template <class T>
TileSearch<T>::TileSearch(const Join& join, Rows tile)
    : join_(join),
      width_(static_cast<Index>(join.kernels.strip_width)),
      first_diagonal_(-static_cast<Index>(tile.end())),
      strips_(divide_up(join.column_count + tile.count, join.kernels.strip_width)),
      stride_(round_up(strips_, group) + 16),  // Avoids a power of two, which would cause cache conflicts.
      tile_(tile),
      batch_{tile.first, 0},
      covariance_(strips_ * join.kernels.strip_width),
      next_covariance_(covariance_),
      maxima_(batch_rows * stride_, minus_infinity),
      group_maxima_(round_up<std::size_t>(divide_up(strips_, group), 16), minus_infinity),
      states_(strips_) {
    // A strip before column 0 needs no initial products, because each of its diagonals restarts at column 0.
    for (std::size_t number = 0; number < strips_; ++number) {
        const series::Strip top = strip(number, tile.first);
        if (top.first_row + top.diagonal + width_ > 0)
            join_.kernels.start_strip(top, &next_covariance_[number * join.kernels.strip_width]);
    }
}

template <class T>
series::Strip TileSearch<T>::strip(std::size_t number, std::size_t end_row) const {
    return {join_.rows,
            join_.columns,
            static_cast<Index>(join_.window),
            first_diagonal_ + static_cast<Index>(number) * width_,
            static_cast<Index>(batch_.first),
            static_cast<Index>(end_row)};
}

template <class T>
void TileSearch<T>::advance_batch() {
    batch_ = {batch_.end(), std::min(batch_rows, tile_.end() - batch_.end())};
    std::swap(covariance_, next_covariance_);
    for (std::size_t number = 0; number < strips_; ++number) {
        const series::Strip part = strip(number, batch_.end());
        const std::size_t at = number * join_.kernels.strip_width;
        if (part.end_row + part.diagonal + width_ > 0 &&
            part.first_row + part.diagonal < static_cast<Index>(join_.column_count)) {
            join_.kernels.strip_maxima(part, &covariance_[at], &next_covariance_[at], &maxima_[number], stride_);
        } else {
            for (std::size_t row = 0; row < batch_rows; ++row) maxima_[row * stride_ + number] = minus_infinity;
        }
    }
}

template <class T>
void TileSearch<T>::go_to(std::size_t row) {
    while (row >= batch_.end()) advance_batch();
    row_ = row;
    row_maxima_ = &maxima_[(row - batch_.first) * stride_];
    for (std::size_t k = 0; k * group < strips_; ++k) group_maxima_[k] = greatest(row_maxima_ + k * group, group);
    for (const std::size_t number : touched_) states_[number] = {};
    touched_.clear();
    slots_ = 0;
}

template <class T>
typename TileSearch<T>::StripState& TileSearch<T>::touch(std::size_t number) {
    StripState& state = states_[number];
    if (!std::exchange(state.is_touched, true)) {
        state.end = width_;
        touched_.push_back(number);
    }
    return state;
}

template <class T>
T* TileSearch<T>::open(std::size_t number) {
    StripState& state = touch(number);
    const std::size_t width = join_.kernels.strip_width;
    if (state.slot) return &opened_[*state.slot * width];
    state.slot = slots_++;
    opened_.resize(std::max(opened_.size(), slots_ * width));
    T* values = &opened_[*state.slot * width];
    join_.kernels.strip_row(strip(number, row_), &covariance_[number * width], values);
    std::fill(values, values + state.first, minus_infinity);
    std::fill(values + state.end, values + width_, minus_infinity);
    return values;
}

template <class T>
void TileSearch<T>::set_maximum(std::size_t number, T value) {
    const bool led_its_group = row_maxima_[number] >= group_maxima_[number / group];
    row_maxima_[number] = value;
    if (led_its_group) group_maxima_[number / group] = greatest(row_maxima_ + number / group * group, group);
}

template <class T>
void TileSearch<T>::suppress(Index centre) {
    const Index origin = static_cast<Index>(row_) + first_diagonal_, radius = static_cast<Index>(join_.exclusion);
    const Index low = std::max<Index>(centre - radius, 0) - origin,
                high = std::min(centre + radius + 1, static_cast<Index>(join_.column_count)) - origin;
    for (auto number = static_cast<std::size_t>(low) / join_.kernels.strip_width;
         static_cast<Index>(number) * width_ < high; ++number) {
        if (row_maxima_[number] == minus_infinity) continue;
        const Index start = static_cast<Index>(number) * width_, first = std::max<Index>(low - start, 0),
                    end = std::min(high - start, width_);
        StripState& state = touch(number);
        if (first <= state.first && end >= state.end) {
            set_maximum(number, minus_infinity);
        } else if (state.slot || (first > state.first && end < state.end)) {
            T* values = open(number);
            std::fill(values + first, values + end, minus_infinity);
            set_maximum(number, greatest(values, join_.kernels.strip_width));
        } else if (first <= state.first) {
            state.first = std::max(state.first, end);
        } else {
            state.end = std::min(state.end, first);
        }
    }
}

template <class T>
std::optional<std::size_t> TileSearch<T>::best_above(T floor) {
    for (;;) {
        const std::size_t first = join_.kernels.index_of_maximum(group_maxima_.data(), group_maxima_.size()) * group;
        if (!(group_maxima_[first / group] > floor)) return std::nullopt;
        const std::size_t number = first + join_.kernels.index_of_maximum(row_maxima_ + first, group);
        const T* values = open(number);
        const std::size_t place = join_.kernels.index_of_maximum(values, join_.kernels.strip_width);
        if (values[place] >= row_maxima_[number])
            return static_cast<std::size_t>(static_cast<Index>(row_) + strip(number, row_).diagonal) + place;
        set_maximum(number, values[place]);
    }
}

template class TileSearch<float>;
template class TileSearch<double>;

}  // namespace orrery::contrast_profile

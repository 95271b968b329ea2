#include "models/series/windows.hpp"

#include <algorithm>
#include <cmath>

#include "compute/cpu/dispatch.hpp"
#include "compute/cpu/threads.hpp"
#include "models/series/wide_windows.hpp"

namespace orrery::series {

ORRERY_IN_EACH_INSTRUCTION_SET(const SeriesKernels& kernels_for(Precision))

const SeriesKernels& series_kernels(Precision precision) {
    return ORRERY_CHOSEN(kernels_for)(precision);
}

namespace {

std::vector<std::uint32_t> restarts_of(std::span<const State> states, std::span<const double> norms) {
    std::vector<std::uint32_t> restarts;
    double largest_norm = HUGE_VAL;
    for (std::size_t i = 0; i < states.size(); ++i) {
        largest_norm = states[i] == State::gap ? HUGE_VAL : std::max(largest_norm, norms[i]);
        if (states[i] == State::regular && norms[i] < largest_norm / 8) {
            restarts.push_back(static_cast<std::uint32_t>(i));
            largest_norm = norms[i];
        }
    }
    return restarts;
}

}  // namespace

Windows::Windows(std::span<const double> values, const WindowSummary& summary, const Target& target, Moments moments)
    : length(values.size() + 1 - summary.states.size()), states(summary.states), samples(values.size(), 0) {
    const int exponent =
        summary.greatest_range > 0
            ? (std::ilogb(summary.min_range) + std::ilogb(summary.greatest_range) + std::ilogb(length)) / 2
            : 0;
    // Two factors, because 2 to this power may overflow.
    const double scale = std::ldexp(1.0, -exponent / 2), other_scale = std::ldexp(1.0, -exponent - -exponent / 2);
    double held = 0;
    for (std::size_t k = 0; k < values.size(); ++k)
        samples[k] = held = std::isfinite(values[k]) ? values[k] * scale * other_scale : held;

    mean = {count(), 0};
    if (moments == Moments::sliding) {
        find_sliding_moments();
        return;
    }
    std::vector<double> norm(count());
    if (WideWindows::can_be_on(target)) {
        on_device = std::make_shared<WideWindows>(*target.stream, *this, std::span(&mean[0], count()), norm);
    } else {
        cpu::parallel_for(count(), count() * length / 4, [&](std::size_t first, std::size_t end, std::size_t) {
            for (std::size_t i = first; i < end; ++i) {
                if (states[i] != State::gap) kernels_.window_moments(&samples[i], length, mean[i], norm[i]);
                norm[i] = std::sqrt(norm[i]);
            }
        });
    }
    restarts = restarts_of(states, norm);
    cpu::parallel_for(count(), count(), [&](std::size_t first, std::size_t end, std::size_t) {
        for (std::size_t i = first; i < end; ++i) norm[i] = is_regular(i) ? 1 / norm[i] : 0;
    });
    inverse_norm = std::move(norm);
}

// Each window is a suffix of one block of `length` samples and a prefix of the next. The sums are taken about the
// block's last sample, which all those windows hold, so nothing outside a window adds to its error.
void Windows::find_sliding_moments() {
    inverse_norm.resize(count());
    const double per_sample = 1 / static_cast<double>(length);
    cpu::parallel_for(divide_up(count(), length), count(), [&](std::size_t first, std::size_t end, std::size_t) {
        for (std::size_t block = first * length; block < std::min(end * length, count()); block += length) {
            const std::size_t windows = std::min(length, count() - block);
            const double *x = &samples[block], centre = x[length - 1];
            double *means = &mean[block], *norms = &inverse_norm[block], sum = 0, squares = 0;
            for (std::size_t k = length; k-- > 0;) {
                sum += x[k] - centre;
                squares += (x[k] - centre) * (x[k] - centre);
                if (k < windows) std::tie(means[k], norms[k]) = std::pair(sum, squares);
            }
            sum = squares = 0;
            for (std::size_t k = 0; k < windows; ++k) {
                const double last = x[k + length - 1] - centre;
                const double total = means[k] + (sum += last), all_squares = norms[k] + (squares += last * last);
                means[k] = total * per_sample + (centre - x[k]);
                norms[k] = is_regular(block + k) ? 1 / std::sqrt(all_squares - total * total * per_sample) : 0;
            }
        }
    });
}

void Windows::refine(std::size_t i) {
    double squares = 0;
    kernels_.window_moments(&samples[i], length, mean[i], squares);
    inverse_norm[i] = 1 / std::sqrt(squares);
}

double Windows::distance(std::size_t i, const Windows& other, std::size_t j) const {
    if (&other == this && j < i) std::swap(i, j);  // Makes the result exactly symmetric.
    const double squares = kernels_.squared_difference(&samples[i], mean[i], inverse_norm[i], &other.samples[j],
                                                       other.mean[j], other.inverse_norm[j], length);
    return std::sqrt(static_cast<double>(length) * squares);
}

bool Windows::can_abandon_early(std::size_t i, const Windows& other, std::size_t j, double radius) const {
    const double most = 1.001 * radius * radius / static_cast<double>(length);
    for (std::size_t part = 32; 2 * part <= length; part *= 4) {
        if (kernels_.squared_difference(&samples[i], mean[i], inverse_norm[i], &other.samples[j], other.mean[j],
                                        other.inverse_norm[j], part) > most)
            return true;
    }
    return false;
}

std::size_t rows_between_restarts(std::size_t window, std::size_t most) {
    return std::max<std::size_t>(std::min(std::max<std::size_t>(16 * window, 1024), most) / 128, 1) * 128;
}

template <class T>
CpuWindows<T>::CpuWindows(const Windows& windows)
    : df_(windows.count(), 0),
      dg_(windows.count(), 0),
      inverse_norm_(windows.count(), NAN),
      next_restart_(windows.count(), INT32_MAX),
      arrays_{&windows.samples[0], &windows.mean[0], &df_[0], &dg_[0], &inverse_norm_[0], &next_restart_[0]} {
    for (std::size_t i = 0; i < windows.count(); ++i) {
        df_[i] = static_cast<T>(windows.df(i));
        dg_[i] = static_cast<T>(windows.dg(i));
        if (windows.is_regular(i)) inverse_norm_[i] = static_cast<T>(windows.inverse_norm[i]);
    }
    std::int32_t* from = next_restart_.with_margins().data();
    for (const std::uint32_t restart : windows.restarts) {
        std::fill(from, &next_restart_[restart] + 1, restart);
        from = &next_restart_[restart] + 1;
    }
}

template class CpuWindows<float>;
template class CpuWindows<double>;

}  // namespace orrery::series

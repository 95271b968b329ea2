#include "models/series/windows.hpp"

#include <algorithm>
#include <cmath>

#include "compute/cpu/threads.hpp"

namespace orrery::series {

Windows::Windows(std::span<const double> values, std::size_t window, double flat_range)
    : length(window), samples(values.size(), 0) {
    Survey survey(values, window, flat_range);
    states = std::move(survey.states);
    const int exponent =
        survey.greatest_range > 0
            ? (std::ilogb(survey.least_range) + std::ilogb(survey.greatest_range) + std::ilogb(window)) / 2
            : 0;
    double held = 0;
    for (std::size_t k = 0; k < values.size(); ++k)
        samples[k] = held = std::isfinite(values[k]) ? std::ldexp(values[k], -exponent) : held;

    mean = {count(), 0};
    std::vector<double> norm(count());
    cpu::parallel_for(count(), count() * window / 4, [&](std::size_t first, std::size_t end, std::size_t) {
        for (std::size_t i = first; i < end; ++i) {
            if (states[i] != State::gap) kernels_.window_moments(&samples[i], window, mean[i], norm[i]);
            norm[i] = std::sqrt(norm[i]);
        }
    });
    double loudest = HUGE_VAL;
    for (std::size_t i = 0; i < count(); ++i) {
        loudest = states[i] == State::gap ? HUGE_VAL : std::max(loudest, norm[i]);
        if (is_regular(i) && norm[i] < loudest / 8) {
            restarts.push_back(static_cast<std::uint32_t>(i));
            loudest = norm[i];
        }
        norm[i] = is_regular(i) ? 1 / norm[i] : 0;
    }
    inverse_norm = std::move(norm);
}

double Windows::distance(std::size_t i, const Windows& other, std::size_t j) const {
    if (&other == this && j < i) std::swap(i, j);  // The same bits both ways.
    const double squares = kernels_.squared_difference(&samples[i], mean[i], inverse_norm[i], &other.samples[j],
                                                       other.mean[j], other.inverse_norm[j], length);
    return std::sqrt(static_cast<double>(length) * squares);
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

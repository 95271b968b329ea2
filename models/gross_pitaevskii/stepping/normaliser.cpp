#include "models/gross_pitaevskii/stepping/normaliser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace orrery::gp {

Vector scaled_by_trajectory(const Vector& v, std::size_t first) {
    Vector scaled;
    for (std::size_t c = 0; c < v.size(); ++c) scaled.push_back(per_trajectory(first + c) * v[c]);
    return scaled;
}

Normaliser::Normaliser(const Setup& setup, std::vector<double> norm, Ensemble& ensemble)
    : components_(setup.components),
      norm_(std::move(norm)),
      volume_element_(setup.box.volume_element()),
      ensemble_(ensemble) {
    densities_ = ensemble.grid().compile(dots(setup.psi(), setup.psi()));
    scaled_ = ensemble.grid().compile(scaled_by_trajectory(setup.psi(), 0));
}

PerComponent Normaliser::pooled(std::span<const double> values) const {
    PerComponent sums{};
    values = values.first(components_);
    for (std::size_t c = 0; c < components_; ++c) sums[c] = norm_.size() > 1 ? values[c] : total(values);
    return sums;
}

PerComponent Normaliser::pooled_maximum(std::span<const double> values) const {
    PerComponent maxima{};
    for (std::size_t c = 0; c < components_; ++c)
        maxima[c] = norm_.size() > 1 ? values[c] : std::ranges::max(values.first(components_));
    return maxima;
}

void Normaliser::begin() {
    PerComponent wanted{};
    for (std::size_t c = 0; c < components_ && !norm_.empty(); ++c)
        wanted[c] = norm_[std::min(c, norm_.size() - 1)] / volume_element_;
    targets_.assign(ensemble_.count(), wanted);
    ensemble_.change([&](const Batch& batch) { rescale(batch); });
}

std::vector<PerComponent> Normaliser::rescale(const Batch& batch) {
    const auto sums = ensemble_.grid().reduce(densities_, components_, {ensemble_.psi()});
    std::vector<PerComponent> ratios(batch.count);
    for (std::size_t m = 0; m < batch.count; ++m) {
        const PerComponent present = pooled(std::span(sums).subspan(m * components_));
        PerComponent& wanted = targets_[batch.first + m];
        if (wanted[0] == 0) wanted = present;
        for (std::size_t c = 0; c < components_; ++c) {
            ratios[m][c] = present[c] / wanted[c];
            if (std::isnormal(ratios[m][c])) continue;
            throw RunError(
                fmt::format("component {} of trajectory {} is {}, so it cannot be normalised. Check `initial` and "
                            "`apply`, or lower dt",
                            c + 1, batch.first + m, present[c] == 0 ? "zero" : "not finite"));
        }
    }
    const auto factors = ensemble_.per_trajectory_values(batch, [&](std::size_t m) {
        auto numbers = listed(ratios[m - batch.first]);
        for (double& number : numbers) number = 1 / std::sqrt(number);
        return numbers;
    });
    ensemble_.grid().update(ensemble_.psi(), scaled_, {.per_trajectory = factors});
    return ratios;
}

}  // namespace orrery::gp

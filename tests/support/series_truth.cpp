#include "tests/support/series_truth.hpp"

#include <numeric>

namespace orrery::test {

TrueWindows::TrueWindows(const Samples& samples, std::size_t window) : length(window) {
    for (std::size_t i = 0; i + window <= samples.size(); ++i) {
        const auto own = std::span(samples).subspan(i, window);
        const bool has_gap = std::ranges::any_of(own, [](double value) { return !std::isfinite(value); });
        states.push_back(has_gap ? 2 : (std::ranges::max(own) == std::ranges::min(own) ? 1 : 0));
        auto& shape = shapes.emplace_back(own.begin(), own.end());
        for (long double& value : shape) value -= own[0];
        const long double mean = std::accumulate(shape.begin(), shape.end(), 0.0L) / static_cast<long double>(window);
        for (long double& value : shape) value -= mean;
        const long double norm = std::sqrt(std::inner_product(shape.begin(), shape.end(), shape.begin(), 0.0L));
        for (long double& value : shape) value /= norm;
    }
}

double TrueWindows::distance(std::size_t i, const TrueWindows& other, std::size_t j, bool flats_match) const {
    const int worse = std::max(states[i], other.states[j]);
    if (worse > (flats_match ? 1 : 0)) return HUGE_VAL;
    if (worse == 1) return states[i] == other.states[j] ? 0 : std::sqrt(length);
    long double squares = 0;
    for (std::size_t k = 0; k < length; ++k)
        squares += (shapes[i][k] - other.shapes[j][k]) * (shapes[i][k] - other.shapes[j][k]);
    return std::sqrt(static_cast<double>(length) * static_cast<double>(squares));
}

Samples plain_series(std::mt19937& random, std::size_t count) {
    std::normal_distribution<double> normal;
    Samples samples(count);
    for (double value = 0; double& sample : samples) sample = value = 0.8 * value + normal(random);
    return samples;
}

Samples hostile_series(std::mt19937& random, std::size_t count) {
    Samples samples = plain_series(random, count);
    const std::size_t loud = random() % count, flat = random() % (count - 40);
    for (std::size_t k = loud; k < count; ++k) samples[k] *= 1 + 1e5 * std::exp(-static_cast<double>(k - loud) / 15);
    samples[random() % count] = 1e9;
    for (std::size_t k = 0; k < count; ++k) samples[k] = 1e-25 * (samples[k] + 1e11 + 0.3 * static_cast<double>(k));
    std::fill_n(&samples[flat], 40, samples[flat]);
    samples[random() % count] = NAN;
    samples[random() % count] = -HUGE_VAL;
    return samples;
}

}  // namespace orrery::test

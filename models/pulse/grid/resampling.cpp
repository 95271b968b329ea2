#include "models/pulse/grid/resampling.hpp"

#include <algorithm>

namespace orrery::pulse {

namespace {

/// As `resized`, for modes in FFT order.
Numbers with_modes(const Numbers& lines, std::size_t points, std::size_t wanted) {
    const std::size_t kept = std::min(points, wanted);
    Numbers all(lines.size() / points * wanted);
    for (std::size_t line = 0; line < lines.size() / points; ++line) {
        std::copy_n(&lines[line * points], kept / 2 + 1, &all[line * wanted]);
        std::copy_n(&lines[(line + 1) * points - (kept / 2 - 1)], kept / 2 - 1,
                    &all[(line + 1) * wanted - (kept / 2 - 1)]);
    }
    return all;
}

std::vector<double> squares_among(const Numbers& values) {
    std::vector<double> all;
    for (const Number value : values) all.push_back(std::max(value.real(), 0.0));
    return all;
}

}  // namespace

Numbers resized(const Numbers& lines, std::size_t points, std::size_t wanted) {
    const std::size_t kept = std::min(points, wanted);
    Numbers all(lines.size() / points * wanted);
    for (std::size_t line = 0; line < lines.size() / points; ++line)
        std::copy_n(&lines[line * points + (points - kept) / 2], kept, &all[line * wanted + (wanted - kept) / 2]);
    return all;
}

Numbers to_modes(Numbers lines, const cpu::Fourier& fourier, std::size_t points) {
    for (std::size_t first = 0; first < lines.size(); first += points)
        fourier.forward(std::span(lines).subspan(first, points));
    for (Number& value : lines) value /= as_real(points);
    return lines;
}

Numbers to_samples(Numbers lines, const cpu::Fourier& fourier, std::size_t points) {
    for (std::size_t first = 0; first < lines.size(); first += points)
        fourier.inverse(std::span(lines).subspan(first, points));
    return lines;
}

Resampler::Resampler(const TimeGrid& from, const TimeGrid& to)
    : from_(from),
      to_(to),
      between_(static_cast<std::size_t>(std::lround(to.window / from.step()))),
      old_(from.points),
      middle_(between_),
      new_(to.points) {}

Numbers Resampler::modes(Numbers lines) const {
    if (changes_window())
        lines = to_modes(resized(to_samples(std::move(lines), old_, from_.points), from_.points, between_), middle_,
                         between_);
    return with_modes(lines, between_, to_.points);
}

Numbers Resampler::samples(const Numbers& lines) const {
    Numbers moved = resized(lines, from_.points, between_);
    if (between_ == to_.points) return moved;
    return to_samples(with_modes(to_modes(std::move(moved), middle_, between_), between_, to_.points), new_,
                      to_.points);
}

Numbers Resampler::added_part(Numbers lines) const {
    const bool in_time = between_ > from_.points;
    if (in_time) lines = to_samples(std::move(lines), new_, to_.points);
    for (std::size_t k = 0; k < lines.size(); ++k) {
        // From −1 up to 1 on the old grid.
        const double place =
            in_time ? 2 * to_.time(k % to_.points) / from_.window : to_.offset(k % to_.points) / from_.reach();
        if (std::abs(place + 1e-9) < 1) lines[k] = 0;
    }
    return in_time ? to_modes(std::move(lines), new_, to_.points) : lines;
}

std::vector<double> Resampler::power(const std::vector<double>& lines) const {
    return squares_among(samples({lines.begin(), lines.end()}));
}

std::vector<double> Resampler::spectrum(const std::vector<double>& lines) const {
    Numbers values(lines.begin(), lines.end());
    if (changes_window())
        values = to_samples(with_modes(to_modes(std::move(values), old_, from_.points), from_.points, between_),
                            middle_, between_);
    return squares_among(resized(values, between_, to_.points));
}

}  // namespace orrery::pulse

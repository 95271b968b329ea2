#include "compute/cpu/row_transform.hpp"

#include <numeric>

namespace orrery::cpu {

RowTransform::RowTransform(std::size_t points, std::size_t spread, Precision precision)
    : simd_(&simd_kernels(precision)),
      spread_(spread),
      plan_(FftPlan::shared(points / spread)),
      along_(*plan_, precision) {
    if (spread == 1) return;
    twiddles_ = {places(), precision};
    const std::size_t lanes = simd_->lanes;
    for (std::size_t vector = 0; vector < length(); ++vector) {
        for (std::size_t row = 1; row < spread; ++row)
            twiddles_.set((vector - vector % lanes + row) * lanes + vector % lanes,
                          root_of_unity(row * plan_->mode_at[vector], points));
    }
}

std::size_t RowTransform::widest_spread(std::size_t points, Precision precision) {
    return std::gcd(points, simd_kernels(precision).lanes);
}

std::vector<std::size_t> RowTransform::samples() const {
    std::vector<std::size_t> held(places(), unused);
    for (std::size_t place = 0; place < length() * simd_->lanes; ++place) {
        const std::size_t lane = spread_ == 1 ? 0 : place % simd_->lanes;
        if (lane < spread_) held[place] = place / simd_->lanes * spread_ + lane;
    }
    return held;
}

std::vector<std::size_t> RowTransform::modes() const {
    std::vector<std::size_t> held(places(), unused);
    for (std::size_t place = 0; place < held.size(); ++place) {
        const std::size_t row = place / simd_->lanes % granule(),
                          vector = place / simd_->lanes - row + place % granule();
        if (row < spread_ && vector < length()) held[place] = plan_->mode_at[vector] + row * length();
    }
    return held;
}

void RowTransform::visit(Line line, Way way, const SpectrumVisitor& visitor, std::byte* scratch) const {
    if (spread_ == 1) {
        along_.visit(line, way, visitor, 1, scratch);
        return;
    }
    const auto across = [&](Line part, std::size_t first, std::size_t count) {
        const Line twiddles = twiddles_.at(first * simd_->lanes);
        const std::size_t tiles = divide_up(count, simd_->lanes);
        if (way.there) simd_->cross_lanes(part, twiddles, tiles, spread_, false);
        visitor(part, first, tiles * simd_->lanes);
        if (way.back) simd_->cross_lanes(part, twiddles, tiles, spread_, true);
    };
    along_.visit(line, way, std::cref(across), granule(), scratch);
}

void RowTransform::run(Line line, bool inverse, std::byte* scratch) const {
    visit(line, {!inverse, inverse}, [](Line, std::size_t, std::size_t) {}, scratch);
}

Fourier::Fourier(std::size_t points)
    : row_(points, RowTransform::widest_spread(points, Precision::float64), Precision::float64),
      samples_(row_.samples()),
      modes_(row_.modes()),
      line_(row_.places(), Precision::float64),
      scratch_(row_.scratch_bytes()) {}

void Fourier::run(std::span<std::complex<double>> values, bool inverse) const {
    const std::vector<std::size_t>&before = inverse ? modes_ : samples_, &after = inverse ? samples_ : modes_;
    for (std::size_t place = 0; place < before.size(); ++place)
        line_.set(place, before[place] == RowTransform::unused ? 0 : values[before[place]]);
    row_.run(line_.at(), inverse, scratch_.data());
    for (std::size_t place = 0; place < after.size(); ++place) {
        if (after[place] != RowTransform::unused) values[after[place]] = line_[place];
    }
}

}  // namespace orrery::cpu

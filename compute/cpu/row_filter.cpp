#include "compute/cpu/row_filter.hpp"

#include <algorithm>
#include <cstring>

namespace orrery::cpu {

RowFilter::RowFilter(std::span<const std::complex<double>> factors, std::size_t spread, Precision precision,
                     bool is_real)
    : simd_(&simd_kernels(precision)), is_real_(is_real) {
    const std::size_t all = factors.size(), granule = spread == 1 ? 1 : simd_->lanes;
    // Mode k of the piece is mode `every` k − `less` of the row.
    const auto add_piece = [&](std::size_t every, std::size_t less, double weight) -> Piece& {
        Piece& piece = pieces_.emplace_back(Piece{{all / every, spread, precision}});
        const std::vector<std::size_t> modes = piece.transform.modes();
        piece.factors = {modes.size(), precision};
        for (std::size_t place = 0; place < modes.size(); ++place) {
            if (modes[place] != RowTransform::nothing)
                piece.factors.set(place, weight * factors[(every * modes[place] + all - less) % all]);
        }
        return piece;
    };
    constexpr std::size_t shortest_split = 64;
    std::size_t every = 1;
    for (; is_real && all / every % (4 * granule * spread) == 0 && all / every >= shortest_split * spread; every *= 2) {
        Piece& piece = add_piece(4 * every, every, 2);
        const std::vector<std::size_t> samples = piece.transform.samples();
        piece.twist = {samples.size(), precision};
        for (std::size_t place = 0; place < samples.size(); ++place) {
            if (samples[place] != RowTransform::nothing)
                piece.twist.set(place, std::conj(root_of_unity(samples[place] * every, all)));
        }
    }
    add_piece(every, 0, 1);
}

std::size_t RowFilter::scratch_bytes() const {
    std::size_t bytes = 0;
    for (const Piece& piece : pieces_) bytes = std::max(bytes, piece.transform.scratch_bytes());
    return bytes;
}

void RowFilter::filter(const Piece& piece, Line line, std::byte* scratch) const {
    piece.transform.visit(
        line, {},
        [&](Line part, std::size_t first, std::size_t count) {
            simd_->multiply_line(part, piece.factors.at(first * simd_->lanes), count);
        },
        scratch);
}

void RowFilter::run(Line row, std::byte* scratch) const {
    const auto split = std::span(pieces_).first(pieces_.size() - 1);
    for (const Piece& piece : split) {
        const std::size_t quarter = piece.transform.length() * simd_->vector_bytes;
        simd_->split_reals(row.re, piece.twist.at(), piece.transform.length(), false);
        filter(piece, {row.re + 2 * quarter, row.re + 3 * quarter}, scratch);
    }
    if (is_real_) std::memset(row.im, 0, pieces_.back().transform.length() * simd_->vector_bytes);
    filter(pieces_.back(), row, scratch);
    for (std::size_t k = split.size(); k-- > 0;)
        simd_->split_reals(row.re, split[k].twist.at(), split[k].transform.length(), true);
}

}  // namespace orrery::cpu

#include "compute/cpu/row_filter.hpp"

#include <algorithm>
#include <cstring>

#include "compute/cpu/threads.hpp"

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
            if (modes[place] != RowTransform::unused)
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
            if (samples[place] != RowTransform::unused)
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

void RowFilter::split(const Piece& piece, Line row, bool back, bool is_shared) const {
    const std::size_t quarter = piece.transform.length(), vector = simd_->vector_bytes;
    const auto split_part = [&](std::size_t first, std::size_t end, std::size_t) {
        simd_->split_reals(row.re + first * vector, piece.twist.at(first * simd_->lanes), quarter, end - first, back);
    };
    is_shared ? parallel_for(quarter, operations_if_shared(2 * quarter, vector), split_part)
              : split_part(0, quarter, 0);
}

void RowFilter::filter(const Piece& piece, Line row, std::byte* scratch, bool is_shared) const {
    const std::size_t bytes = piece.transform.length() * simd_->vector_bytes;
    const bool is_last = &piece == &pieces_.back();
    if (is_last && is_real_) std::memset(row.im, 0, bytes);
    piece.transform.visit(
        is_last ? row : Line{row.re + 2 * bytes, row.re + 3 * bytes}, {.is_shared = is_shared},
        [&](Line part, std::size_t first, std::size_t count) {
            simd_->multiply_line(part, piece.factors.at(first * simd_->lanes), count);
        },
        scratch);
}

void RowFilter::run(Line row, std::byte* scratch, bool is_shared) const {
    const std::size_t splits = pieces_.size() - 1,
                      operations = operations_if_shared(2 * pieces_[0].transform.length(), simd_->vector_bytes);
    // There is one scratch line. Alone, a thread filters each piece while that is in its cache.
    is_shared = is_shared && operations > 0 && scratch_bytes() == 0;
    for (std::size_t k = 0; k <= splits; ++k) {
        if (k < splits) split(pieces_[k], row, false, is_shared);
        if (!is_shared) filter(pieces_[k], row, scratch, false);
    }
    if (is_shared) {
        // Each piece is half as long as the one before, so the first is half of the work.
        parallel_for(2, operations, [&](std::size_t half, std::size_t end, std::size_t) {
            for (std::size_t k = half; k < (end == 1 ? 1 : pieces_.size()); ++k) filter(pieces_[k], row, scratch, true);
        });
    }
    for (std::size_t k = splits; k-- > 0;) split(pieces_[k], row, true, is_shared);
}

}  // namespace orrery::cpu

#include "models/step_functions/analysis/embedding.hpp"

#include <fmt/format.h>

#include "compute/random/philox.hpp"
#include "models/step_functions/analysis/lanczos.hpp"
#include "models/step_functions/matrix/tiles.hpp"

namespace orrery::step_functions {
namespace {

using Eigen::Index;
using Column = Eigen::VectorXd;

template <class Distances>
auto squares_of(const Distances& distances, double unit) {
    return (distances.template cast<double>() * (1 / unit)).square().matrix();
}

/// The squared distances, divided by the largest to avoid overflow. Of a large matrix only a few rows are in
/// memory at a time.
class SquaredDistances {
public:
    SquaredDistances(const Setup& setup, Precision precision, Sink& sink, const std::function<void()>& between_passes)
        : setup_(setup),
          precision_(precision),
          sink_(sink),
          between_passes_(between_passes),
          n_(setup.functions.count) {
        for_each_row(
            [&](Index /*row*/, const auto& distances) { unit = std::max<double>(unit, distances.maxCoeff()); });
        if (std::isinf(unit))
            throw RunError(fmt::format("the embedding cannot be computed, because some distances are too large for {}",
                                       name_of(precision)));
        constexpr std::size_t most_kept = std::size_t{1} << 23U;
        if (n_ * (n_ - 1) / 2 > most_kept) return;
        kept_.resize(static_cast<Index>(n_ * (n_ - 1) / 2));
        for_each_row([&](Index row, const auto& distances) {
            kept_.segment(place_of(row), distances.size()) = squares_of(distances, unit);
        });
    }

    [[nodiscard]] Column times(const Column& x) const {
        Column product = Column::Zero(x.size()), squares(x.size());
        const auto add_row = [&](Index row, const auto& values) {
            product[row] += values.dot(x.tail(values.size()));
            product.tail(values.size()) += x[row] * values;
        };
        if (kept_.size() > 0) {
            between_passes_();
            for (Index row = 0; row + 1 < x.size(); ++row)
                add_row(row, kept_.segment(place_of(row), x.size() - row - 1));
            return product;
        }
        for_each_row([&](Index row, const auto& distances) {
            squares.head(distances.size()) = squares_of(distances, unit);
            add_row(row, squares.head(distances.size()));
        });
        return product;
    }

    double unit = 0;

private:
    [[nodiscard]] Index place_of(Index row) const {
        return static_cast<Index>(
            condensed_place(n_, static_cast<std::size_t>(row), static_cast<std::size_t>(row) + 1));
    }

    /// Visits each row except the last, with its entries above the diagonal.
    template <class Visit>
    void for_each_row(Visit visit) const {
        between_passes_();
        const auto start_of = [&](std::size_t row) {
            return setup_.layout == Layout::condensed ? condensed_place(n_, row, row + 1) : row * n_ + row + 1;
        };
        constexpr std::size_t entries_at_once = 1U << 16U;
        for (const Span rows : Span{0, n_ - 1}.cut(divide_up(entries_at_once, n_))) {
            with_real_type(precision_, [&]<class T>(T) {
                const std::size_t first = start_of(rows.first),
                                  count = start_of(rows.end() - 1) + n_ - rows.end() - first;
                buffer_.resize(std::max(buffer_.size(), count * sizeof(T)));
                sink_.read("distance", first, std::span(buffer_).first(count * sizeof(T)));
                for (std::size_t row = rows.first; row < rows.end(); ++row)
                    visit(static_cast<Index>(row),
                          Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>(
                              reinterpret_cast<const T*>(buffer_.data()) + (start_of(row) - first),
                              static_cast<Index>(n_ - row - 1)));
            });
        }
    }

    const Setup& setup_;
    Precision precision_;
    Sink& sink_;
    const std::function<void()>& between_passes_;
    std::size_t n_;
    mutable Bytes buffer_;
    Column kept_;  ///< Condensed, if the matrix is small.
};

/// B = −½ J D² J as an operator. Eigenvectors already found are deflated to the bottom of the spectrum,
/// because Lanczos finds only one vector of a repeated eigenvalue, and points on a circle have such eigenvalues.
struct Centred {
    explicit Centred(const SquaredDistances& distances, Index n) : squares(distances), size(n) {
        const Column row_sums = squares.times(Column::Ones(n));
        shift = row_sums.mean() / static_cast<double>(2 * n);
        floor = -row_sums.maxCoeff();
    }

    [[nodiscard]] Column without_found(Column x) const {
        for (const Column& u : found) x -= u.dot(x) * u;
        return x;
    }

    [[nodiscard]] Column times(const Column& x) const {
        const auto centred = [](const Column& any) -> Column { return any.array() - any.mean(); };
        const Column free = without_found(x);
        return without_found(-0.5 * centred(squares.times(centred(free)))) + shift * free + floor * (x - free);
    }

    const SquaredDistances& squares;
    Index size;

    /// The spectrum is shifted by its mean, because the tolerance is relative and an eigenvalue may be 0.
    double shift, floor;
    std::vector<Column> found;
};

/// Returns nothing if the iteration does not converge.
std::optional<double> find_next_eigenvalue(Centred& matrix, double tolerance) {
    // Each search starts from a new vector; the same one would have no component along a repeated eigenvalue's second
    // vector.
    Column start(matrix.size);
    for (std::uint64_t k = 0; double& entry : start)
        entry = static_cast<double>(philox::wide_words({k++}, {matrix.found.size()})[0]) * 0x1p-64 - 0.5;
    const auto found =
        largest_eigenpair([&](const Column& x) { return matrix.times(x); }, start, tolerance, -1e-14 * matrix.floor);
    if (!found) return std::nullopt;
    matrix.found.push_back(found->vector);
    return found->value - matrix.shift;
}

/// The sign of the first entry whose magnitude is the largest, up to rounding.
double leading_sign(const Column& u, double tolerance) {
    const double largest = u.cwiseAbs().maxCoeff();
    return std::copysign(
        1.0, *std::find_if(u.begin(), u.end(), [&](double x) { return std::abs(x) >= largest * (1 - tolerance); }));
}

}  // namespace

void publish_embedding(const Setup& setup, Precision precision, Sink& sink,
                       const std::function<void()>& between_passes) {
    const std::size_t n = setup.functions.count, dimensions = setup.embedding;
    const double tolerance = precision == Precision::float32 ? 1e-7 : 1e-11;
    const SquaredDistances squares(setup, precision, sink, between_passes);
    std::vector<double> points(n * dimensions), eigenvalues(dimensions);
    if (squares.unit > 0) {
        Centred matrix(squares, static_cast<Index>(n));
        for (std::size_t c = 0; c < dimensions; ++c) {
            const std::optional<double> found = find_next_eigenvalue(matrix, tolerance);
            if (!found) {
                sink.stop_unless_accepted({.check = Check::convergence,
                                           .key = "setup.embedding",
                                           .cause = fmt::format("column {} of the embedding does not converge", c),
                                           .advice = "Set `embedding` to 0 to compute only the matrix.",
                                           .fix = {count_edit("setup.embedding", 0)}});
                std::ranges::fill(points, NAN);
                std::ranges::fill(eigenvalues, NAN);
                break;
            }
            const double lambda = *found;
            if (std::abs(lambda) <= 10 * tolerance * eigenvalues[0]) continue;
            eigenvalues[c] = c > 0 ? std::min(lambda, eigenvalues[c - 1]) : lambda;
            const Column& u = matrix.found[c];
            const double length = leading_sign(u, 100 * tolerance) * std::sqrt(std::max(lambda, 0.0)) * squares.unit;
            for (std::size_t k = 0; k < n; ++k) points[k * dimensions + c] = length * u[static_cast<Index>(k)];
        }
    }
    for (std::size_t c = 0; c < dimensions; ++c) {
        if (eigenvalues[c] <= 0)
            sink.warn(fmt::format(
                "column {} of the embedding is 0, because its eigenvalue is not positive: the distances span "
                "fewer dimensions",
                c));
        eigenvalues[c] *= squares.unit * squares.unit;
    }
    // Eigenvalues are squared distances, so they overflow or underflow first.
    if (precision == Precision::float32 && (eigenvalues[0] > 3e38 || (eigenvalues[0] > 0 && eigenvalues[0] < 1e-35))) {
        sink.stop_unless_accepted(
            {.check = Check::precision,
             .key = "compute.precision",
             .cause = fmt::format("the embedding's first eigenvalue, {:.3g}, is beyond the range of float32",
                                  eigenvalues[0]),
             .advice = "Use float64.",
             .fix = use_float64()});
    }
    sink.publish("eigenvalues", eigenvalues, 1, precision);
    sink.publish("embedding", points, dimensions, precision);
}

}  // namespace orrery::step_functions

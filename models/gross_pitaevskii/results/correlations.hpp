#pragma once

#include "compute/grid/grid.hpp"

namespace orrery::gp {

/// Sums over trajectories of products of two points on a line, and the correlations made from them.
class Correlations {
public:
    /// `places` are the line's points in a field.
    Correlations(std::size_t components, std::vector<std::uint32_t> places);

    void add(const Target& target, Grid& grid, const Field& field, std::size_t trajectories);

    /// [component][a][b], with real and imaginary parts in turn for g1.
    /// `vacuum` is the half quantum to remove, in the units of the field's squared modulus.
    [[nodiscard]] std::vector<double> g1(double vacuum) const;
    [[nodiscard]] std::vector<double> g2(double vacuum) const;

private:
    enum Moment : std::uint8_t { product_re, product_im, intensities, moments };

    void add_on_cpu(Grid& grid, const Field& field, std::size_t trajectories);
    void add_on_device(const Grid& grid, const FieldPart& part, std::size_t trajectories);

    /// Calls `take(component, a, b, √(n_a n_b))` for each pair; that root is NaN unless both are positive.
    template <class Take>
    void for_each_pair(double vacuum, Take take) const;
    [[nodiscard]] double mean(std::size_t component, std::size_t a, std::size_t b, Moment moment) const;

    std::size_t components_, count_ = 0;
    std::vector<std::uint32_t> places_;
    std::vector<double> sums_;  ///< [component][a][b][moment]
};

}  // namespace orrery::gp

#include "models/estimation/belief.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::estimation {

Belief Belief::from_cells(const Reals& cells, std::size_t states, Form form) {
    const auto middle = cells.begin() + static_cast<std::ptrdiff_t>(states);
    return {{cells.begin(), middle}, unpacked({middle, cells.end()}, form == Form::covariance), form};
}

Reals Belief::cells() const {
    Reals all = mean;
    std::ranges::copy(packed(covariance), std::back_inserter(all));
    return all;
}

Belief Belief::in(Form wanted) const {
    if (wanted == form) return *this;
    return {mean, wanted == Form::root ? cholesky(covariance) : symmetric_product(covariance, covariance), wanted};
}

Reals Belief::deviations() const {
    Reals all;
    for (const Reals& row : covariance) all.push_back(sqrt(form == Form::root ? dot(row, row) : row[all.size()]));
    return all;
}

Real Belief::correlation(std::size_t i, std::size_t j) const {
    const Reals deviation = deviations();
    const Real scale = deviation[i] * deviation[j];
    return orrery::select(scale, (form == Form::root ? dot(covariance[i], covariance[j]) : covariance[i][j]) / scale,
                          0);
}

Real Belief::is_finite() const {
    Reals checked = mean;
    for (std::size_t k = 0; k < mean.size(); ++k)
        checked.push_back(orrery::select(less(covariance[k][k], 0), NAN, covariance[k][k]));
    return are_finite(checked);
}

Belief select(const Real& condition, const Belief& unless_zero, const Belief& if_zero) {
    return Belief::from_cells(batch::select(condition, unless_zero.cells(), if_zero.cells()), if_zero.mean.size(),
                              if_zero.form);
}

SmootherLink SmootherLink::identity(std::size_t states) {
    return {Reals(states, 0.0), diagonal(Reals(states, 1.0)), zeros(states, states)};
}

SmootherLink SmootherLink::from_cells(const Reals& cells, std::size_t states) {
    const Real* next = cells.data() + Belief::cell_count(states);
    const Belief rest = Belief::from_cells({cells.data(), next}, states, Form::root);
    SmootherLink link{rest.mean, {}, rest.covariance};
    for (; link.gain.size() < states; next += states) link.gain.emplace_back(next, next + states);
    return link;
}

Reals SmootherLink::cells() const {
    Reals all = Belief{offset, noise}.cells();
    for (const Reals& row : gain) all.insert(all.end(), row.begin(), row.end());
    return all;
}

Belief SmootherLink::previous_belief(const Belief& draws) const {
    Reals mean = multiply(gain, draws.mean);
    std::ranges::transform(mean, offset, mean.begin(), std::plus());
    return {mean, triangular_root(hstack(multiply(gain, draws.covariance), noise))};
}

SmootherLink select(const Real& condition, const SmootherLink& unless_zero, const SmootherLink& if_zero) {
    return SmootherLink::from_cells(batch::select(condition, unless_zero.cells(), if_zero.cells()),
                                    if_zero.offset.size());
}

}  // namespace orrery::estimation

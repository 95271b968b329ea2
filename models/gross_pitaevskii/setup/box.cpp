#include "models/gross_pitaevskii/setup/box.hpp"

#include <cmath>

namespace orrery::gp {

double Box::volume_element() const {
    double volume = 1;
    for (std::size_t axis = 0; axis < axes(); ++axis) volume *= spacing(axis);
    return volume;
}

double Box::k_element() const {
    double volume = 1;
    for (std::size_t axis = 0; axis < axes(); ++axis) volume *= k_spacing(axis);
    return volume;
}

Box Box::finer(const Factors& factors) const {
    Box box = *this;
    for (std::size_t axis = 0; axis < axes(); ++axis) box.points[axis] *= factors[axis];
    return box;
}

Box Box::longer(const Factors& factors) const {
    Box box = finer(factors);
    for (std::size_t axis = 0; axis < axes(); ++axis) {
        box.lengths[axis] *= static_cast<double>(factors[axis]);
        box.origin[axis] -= (box.lengths[axis] - lengths[axis]) / 2;
    }
    return box;
}

Real Box::wave_number(std::size_t axis) const {
    const Real mode = mode_index(axis);
    return k_spacing(axis) * (mode - extent(axis) * less_equal(extent(axis) / 2, mode));
}

double Box::signed_mode(std::size_t axis, std::size_t index) const {
    return static_cast<double>(index) - std::floor(extent(axis) / 2);
}

std::size_t Box::mode_of(std::size_t axis, std::size_t index) const {
    return (index + divide_up<std::size_t>(points[axis], 2)) % points[axis];
}

Typed Box::map_from(const ArrayView& data, std::size_t first) const {
    Real index;
    for (std::size_t axis = axes(); axis-- > 0;) index = index * extent(axis) + position_index(axis);
    const auto part = [&](bool imaginary) {
        auto values = std::make_shared<std::vector<double>>(point_count());
        for (std::size_t j = 0; j < values->size(); ++j)
            (*values)[j] = imaginary ? data[first + j].imag() : data[first + j].real();
        return lookup(values, index);
    };
    return is_complex(data.element) ? Typed(Complex(part(false), part(true))) : Typed(part(false));
}

}  // namespace orrery::gp

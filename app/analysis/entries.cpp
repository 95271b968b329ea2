#include "app/analysis/entries.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include "compute/base/error.hpp"

namespace orrery::analysis {
namespace {

/// A place along an axis: `fraction` of the way from entry `index` to the one before it.
struct PlaceOnAxis {
    std::size_t index = 0;
    double fraction = 0;
};

PlaceOnAxis locate(const Axis& axis, std::size_t extent, double number) {
    if (!axis.coordinates && number >= 0 && std::ceil(number) < static_cast<double>(extent))
        return {static_cast<std::size_t>(std::ceil(number)), std::ceil(number) - number};
    const std::vector<double> at = axis.values(extent);
    for (std::size_t k = at.size(); k-- > 0;) {
        const std::size_t before = k > 0 ? k - 1 : 0, after = std::min(k + 1, at.size() - 1);
        const double distance = std::abs(at[k] - number), fraction = (number - at[k]) / (at[before] - at[k]);
        if (distance <= 1e-9 * std::abs(at[after] - at[before]) || distance == 0) return {k};
        if (fraction > 0 && fraction < 1 - 1e-9) return {k, fraction};
    }
    throw InputError(
        fmt::format("{:g} lies outside `{}`, which runs from {:g} to {:g}", number, axis.name, at.front(), at.back()),
        "Give a value in that range, in SI units.");
}

/// `find` gets the extent of the dimension, when the values are first read.
Operand entry_of(const Operand& operand, std::size_t dimension, const std::function<PlaceOnAxis(std::size_t)>& find) {
    std::vector<Dimension> rest = operand->dimensions;
    const std::size_t extent = rest[dimension].extent;
    const auto offset = static_cast<std::ptrdiff_t>(dimension);
    rest.erase(rest.begin() + offset);
    const auto read = [=, place = std::optional<PlaceOnAxis>()](Slab slab) mutable {
        if (extent == 0) throw InputError("an empty dataset has no such entry", "Use a dataset that has entries.");
        if (!place) place = find(extent);
        slab.insert(slab.begin() + offset, {place->index});
        Values values = operand->read(slab);
        if (place->fraction == 0) return values;
        --slab[dimension].first;
        const Values before = operand->read(slab);
        for (const auto part : {&Values::re, &Values::im})
            std::ranges::transform(values.*part, before.*part, (values.*part).begin(),
                                   [&](double a, double b) { return std::lerp(a, b, place->fraction); });
        return values;
    };
    return computed(std::move(rest), operand->is_complex, operand->units, read);
}

}  // namespace

Operand end_of(const Operand& operand, std::size_t dimension, bool is_last) {
    return entry_of(operand, dimension, [=](std::size_t extent) { return PlaceOnAxis{is_last ? extent - 1 : 0}; });
}

Operand interpolated(const Operand& operand, const Axis& axis, const Operand& number) {
    return entry_of(operand, axis.dimension,
                    [=](std::size_t extent) { return locate(axis, extent, number->read_all().re[0]); });
}

}  // namespace orrery::analysis

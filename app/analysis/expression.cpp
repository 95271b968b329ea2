#include "app/analysis/expression.hpp"

#include <numeric>
#include <optional>
#include <utility>

namespace orrery::analysis {
namespace {

class Computed : public Expression {
public:
    explicit Computed(std::function<Values(const Slab&)> read) : read_(std::move(read)) {}

    [[nodiscard]] Values read(const Slab& slab) const override {
        return count_of(shape_of(slab)) == 0 ? Values() : read_(slab);
    }

private:
    std::function<Values(const Slab&)> read_;
};

}  // namespace

Shape Expression::shape() const {
    Shape extents;
    for (const Dimension& dimension : dimensions) extents.push_back(dimension.extent);
    return extents;
}

std::vector<double> Axis::values(std::size_t extent) const {
    if (coordinates) return coordinates->read({{0, extent}}).re;
    std::vector<double> indices(extent);
    std::iota(indices.begin(), indices.end(), 0.0);
    return indices;
}

void for_each_block(const Slab& slab, const std::function<void(const Slab&)>& visit, std::size_t undivided) {
    constexpr std::size_t block_elements = 1U << 14U;
    if (count_of(shape_of(slab)) == 0) return;
    Slab block = slab;
    Shape most = shape_of(slab);
    std::size_t room = block_elements / (undivided < slab.size() ? slab[undivided].count : 1);
    for (std::size_t d = slab.size(); d-- > 0;) {
        if (d == undivided) continue;
        block[d].count = most[d] = std::clamp<std::size_t>(room, 1, most[d]);
        room = most[d] < slab[d].count ? 0 : room / most[d];
    }
    for (bool has_more = true; has_more;) {
        visit(block);
        has_more = false;
        for (std::size_t d = slab.size(); d-- > 0 && !has_more;) {
            const std::size_t end = slab[d].first + slab[d].count;
            has_more = block[d].first + most[d] < end;
            block[d].first = has_more ? block[d].first + most[d] : slab[d].first;
            block[d].count = std::min(most[d], end - block[d].first);
        }
    }
}

Indices strides_of(const Shape& shape) {
    Indices strides(shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), std::size_t{1}, std::multiplies());
    return strides;
}

void for_each_row(const Shape& shape, const Indices& strides,
                  const std::function<void(std::size_t, std::size_t)>& visit) {
    const std::size_t count = count_of(shape), length = shape.empty() ? 1 : shape.back();
    Indices index(shape.empty() ? 0 : shape.size() - 1);
    for (std::size_t first = 0, offset = 0; first < count; first += length) {
        visit(first, offset);
        for (std::size_t d = index.size(); d-- > 0;) {
            offset += strides[d];
            if (++index[d] < shape[d]) break;
            offset -= std::exchange(index[d], 0) * strides[d];
        }
    }
}

Values gathered(const Values& from, std::size_t first, const Shape& shape, const Indices& strides) {
    const std::size_t length = shape.empty() ? 1 : shape.back(), step = shape.empty() ? 0 : strides.back();
    Values to;
    for (const auto part : {&Values::re, &Values::im}) {
        if ((from.*part).empty()) continue;
        (to.*part).resize(count_of(shape));
        for_each_row(shape, strides, [&](std::size_t row, std::size_t offset) {
            const double* const source = &(from.*part)[first + offset];
            double* const target = &(to.*part)[row];
            if (step == 1) std::copy_n(source, length, target);
            for (std::size_t k = 0; k < length && step != 1; ++k) target[k] = source[k * step];
        });
    }
    return to;
}

Operand computed(std::vector<Dimension> dimensions, bool is_complex, std::string units,
                 std::function<Values(const Slab&)> read) {
    auto made = std::make_shared<Computed>(std::move(read));
    made->dimensions = std::move(dimensions);
    made->is_complex = is_complex;
    made->units = std::move(units);
    return made;
}

Operand cached(const Operand& operand) {
    constexpr std::size_t most_elements = 1U << 20U;
    if (count_of(operand->shape()) > most_elements) return operand;
    const auto read = [operand, all = std::optional<Values>()](const Slab& slab) mutable {
        if (!all) all = operand->read_all();
        const Indices strides = strides_of(operand->shape());
        std::size_t first = 0;
        for (std::size_t d = 0; d < slab.size(); ++d) first += slab[d].first * strides[d];
        return gathered(*all, first, shape_of(slab), strides);
    };
    return computed(operand->dimensions, operand->is_complex, operand->units, read);
}

}  // namespace orrery::analysis

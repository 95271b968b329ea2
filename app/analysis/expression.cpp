#include "app/analysis/expression.hpp"

#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include "compute/cpu/threads.hpp"

namespace orrery::analysis {
namespace {

thread_local bool may_use_threads = false;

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
    constexpr std::size_t block_elements = 1U << 13U;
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

std::vector<Slab> blocks_of(const Slab& slab) {
    std::vector<Slab> blocks;
    for_each_block(slab, [&](const Slab& block) { blocks.push_back(block); });
    return blocks;
}

UseThreads::UseThreads(bool allowed) : before_(std::exchange(may_use_threads, allowed)) {}

UseThreads::~UseThreads() {
    may_use_threads = before_;
}

void divide_among_threads(const Expression& used, std::size_t count, const std::function<void(std::size_t)>& work) {
    if (!may_use_threads || count < 2) {
        for (std::size_t k = 0; k < count; ++k) work(k);
        return;
    }
    std::ignore = used.read(Slab(used.dimensions.size()));
    const UseThreads not_within(false);
    cpu::parallel_for(count, SIZE_MAX, [&](std::size_t begin, std::size_t end, std::size_t /*thread*/) {
        for (std::size_t k = begin; k < end; ++k) work(k);
    });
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

Values read_in_blocks(const Expression& expression, const Slab& slab) {
    const std::vector<Slab> blocks = blocks_of(slab);
    if (blocks.size() < 2) return expression.read(slab);
    Indices starts{0};
    for (const Slab& block : blocks) starts.push_back(starts.back() + count_of(shape_of(block)));
    Values all{std::vector<double>(starts.back()), std::vector<double>(expression.is_complex ? starts.back() : 0)};
    divide_among_threads(expression, blocks.size(), [&](std::size_t k) {
        const Values part = expression.read(blocks[k]);
        std::ranges::copy(part.re, &all.re[starts[k]]);
        if (expression.is_complex) std::ranges::copy(part.im, &all.im[starts[k]]);
    });
    return all;
}

Operand cached(const Operand& operand) {
    constexpr std::size_t most_elements = 1U << 20U;
    if (count_of(operand->shape()) > most_elements) return operand;
    const auto read = [operand, all = std::optional<Values>()](const Slab& slab) mutable {
        if (!all) all = read_in_blocks(*operand, whole(operand->shape()));
        const Indices strides = strides_of(operand->shape());
        std::size_t first = 0;
        for (std::size_t d = 0; d < slab.size(); ++d) first += slab[d].first * strides[d];
        return gathered(*all, first, shape_of(slab), strides);
    };
    return computed(operand->dimensions, operand->is_complex, operand->units, read);
}

}  // namespace orrery::analysis

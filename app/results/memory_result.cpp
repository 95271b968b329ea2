#include "app/results/memory_result.hpp"

#include <algorithm>
#include <cmath>

namespace orrery {

void MemoryResult::write(const Dataset& dataset, std::size_t first, std::span<const std::byte> values) {
    Bytes& bytes = stored_[dataset.name].bytes;
    const std::size_t offset = first * bytes_of(dataset.element);
    bytes.resize(std::max(bytes.size(), offset + values.size()));
    std::ranges::copy(values, bytes.data() + offset);
}

void MemoryResult::commit(const Dataset& dataset, std::size_t entries) {
    stored_[dataset.name].entries = entries;
}

std::size_t MemoryResult::entries(const std::string& name) const {
    const auto stored = stored_.find(name);
    return stored == stored_.end() ? 0 : stored->second.entries;
}

Array MemoryResult::operator[](const std::string& name) const {
    const auto dataset = std::ranges::find(datasets_, name, &Dataset::name);
    if (dataset == datasets_.end()) throw std::out_of_range("the result has no " + name);
    Shape shape = dataset->shape;
    shape[0] = entries(name);
    Array array(dataset->element, shape);
    if (array.size() > 0) std::copy_n(stored_.at(name).bytes.begin(), array.bytes.size(), array.bytes.begin());
    return array;
}

Deviation deviation(const Array& got, const Array& wanted, double magnitude) {
    constexpr Deviation unlike{HUGE_VAL, HUGE_VAL};
    if (got.shape != wanted.shape) return unlike;
    double error = 0, size = 0, largest = 0;
    for (std::size_t j = 0; j < got.size(); ++j) {
        const double a = std::norm(got[j]), b = std::norm(wanted[j]);
        if (std::isfinite(a) != std::isfinite(b) || std::isnan(a) != std::isnan(b)) return unlike;
        if (!std::isfinite(b)) continue;
        const double square = std::norm(got[j] - wanted[j]);
        error += square;
        size += std::max(b, magnitude * magnitude);
        largest = std::max(largest, square);
    }
    return {error == 0 ? 0 : std::sqrt(error / (size > 0 ? size : error)), std::sqrt(largest)};
}

}  // namespace orrery

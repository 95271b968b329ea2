#include "app/results/memory_result.hpp"

#include <algorithm>
#include <cmath>

#include "app/results/ragged_dataset.hpp"
#include "compute/base/copy.hpp"
#include "compute/cpu/parallel_copy.hpp"
#include "models/views/presentation.hpp"

namespace orrery {

std::span<std::byte> MemoryResult::reserve(const Dataset& dataset, std::size_t bytes) {
    LazyMemory& memory = stored_[dataset.name].memory;
    if (bytes > memory.bytes().size()) {
        LazyMemory larger(
            std::max({bytes, 2 * memory.bytes().size(), dataset.stored_size() * bytes_of(dataset.element)}));
        cpu::parallel_copy(memory.bytes(), larger.bytes().data());
        memory = std::move(larger);
    }
    return memory.bytes();
}

std::span<std::byte> MemoryResult::storage_for(const Dataset& dataset, std::size_t first, std::size_t bytes) {
    const std::size_t offset = first * bytes_of(dataset.element);
    return reserve(dataset, offset + bytes).subspan(offset, bytes);
}

void MemoryResult::write(const Dataset& dataset, std::size_t first, std::span<const std::byte> values) {
    const auto storage = storage_for(dataset, first, values.size());
    if (!storage.empty() && storage.data() != values.data()) cpu::parallel_copy(values, storage.data());
}

void MemoryResult::write_parts(const Dataset& dataset, std::span<const DatasetPart> parts) {
    const std::size_t element_bytes = bytes_of(dataset.element);
    std::size_t end = 0, bytes = 0;
    for (const auto& [first, values] : parts) {
        end = std::max(end, first * element_bytes + values.size());
        bytes += values.size();
    }
    std::byte* const memory = reserve(dataset, end).data();
    cpu::parallel_for(parts.size(), bytes / 16, [&](std::size_t begin, std::size_t last, std::size_t) {
        for (const auto& [first, values] : parts.subspan(begin, last - begin))
            bulk_copy(values, memory + first * element_bytes);
    });
}

void MemoryResult::commit(const Dataset& dataset, std::size_t entries) {
    stored_[dataset.name].entries = entries;
}

std::size_t MemoryResult::entries(const std::string& name) const {
    const auto stored = stored_.find(name);
    return stored == stored_.end() ? 0 : stored->second.entries;
}

bool MemoryResult::read(const Dataset& dataset, std::size_t first, std::span<std::byte> values) const {
    const auto stored = stored_.find(dataset.name);
    const std::size_t offset = first * bytes_of(dataset.element);
    const auto bytes = stored == stored_.end() ? std::span<std::byte>() : stored->second.memory.bytes();
    if (offset < bytes.size())
        std::copy_n(&bytes[offset], std::min(values.size(), bytes.size() - offset), values.begin());
    return true;
}

std::span<const std::byte> MemoryResult::leading(const Dataset& dataset, std::size_t entries) {
    const std::size_t wanted = dataset.stored_size(entries) * bytes_of(dataset.element);
    return reserve(dataset, wanted).first(wanted);
}

void MemoryResult::read_entries(const Dataset& dataset, std::size_t first, std::span<std::byte> values) const {
    if (!dataset.row_starts) {
        read(dataset, dataset.stored_size(first), values);
        return;
    }
    const std::size_t element_bytes = bytes_of(dataset.element);
    fill_with_padding(dataset, values);
    for (std::size_t b = first; !values.empty(); ++b, values = values.subspan(dataset.entry_size() * element_bytes))
        read(dataset, dataset.stored_size(b),
             values.first((dataset.stored_size(b + 1) - dataset.stored_size(b)) * element_bytes));
}

Array MemoryResult::part(const std::string& name, const Slab& slab) const {
    return part(dataset_named(datasets_, name), slab);
}

Array MemoryResult::part(const Dataset& dataset, const Slab& slab) const {
    if (count_of(shape_of(slab)) == 0) return {dataset.element, shape_of(slab)};
    Shape shape = dataset.shape;
    shape[0] = slab[0].at(slab[0].count - 1) + 1;
    if (const auto stored = stored_.find(dataset.name); stored != stored_.end() && !dataset.row_starts) {
        const auto bytes = stored->second.memory.bytes();
        if (count_of(shape) * bytes_of(dataset.element) <= bytes.size())
            return sliced({dataset.element, shape, bytes.data()}, slab);
    }
    shape[0] = (slab[0].count - 1) * slab[0].step + 1;
    Array entries(dataset.element, shape);
    read_entries(dataset, slab[0].first, entries.bytes);
    Slab rest = slab;
    rest[0].first = 0;
    if (rest != whole(shape)) entries = sliced(entries, rest);
    return entries;
}

std::optional<ArrayView> MemoryResult::view(const std::string& name) const {
    const Dataset& dataset = dataset_named(datasets_, name);
    const auto stored = stored_.find(name);
    if (stored == stored_.end() || dataset.row_starts) return std::nullopt;
    Shape shape = dataset.shape;
    shape[0] = entries(name);
    const auto bytes = stored->second.memory.bytes();
    if (count_of(shape) * bytes_of(dataset.element) > bytes.size()) return std::nullopt;
    return ArrayView(dataset.element, shape, bytes.data());
}

Array MemoryResult::operator[](const std::string& name) const {
    Shape shape = dataset_named(datasets_, name).shape;
    shape[0] = entries(name);
    return part(name, whole(shape));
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

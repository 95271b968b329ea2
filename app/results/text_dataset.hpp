#pragma once

#include "compute/base/text.hpp"
#include "models/sink.hpp"

/// A dataset of words is one of int64 whose last dimension holds the bytes of each, filled up with zeros. A file stores
/// it as strings of fixed length, without that dimension.
namespace orrery {

constexpr std::string_view text_units = "text";

inline bool holds_text(const Dataset& dataset) {
    return dataset.units == text_units;
}

inline Dataset text_dataset(std::string name, Shape shape, std::size_t most_bytes) {
    shape.push_back(divide_up(most_bytes, sizeof(std::int64_t)));
    return {.name = std::move(name),
            .element = Element::int64,
            .shape = std::move(shape),
            .units = std::string(text_units)};
}

/// One entry of such a dataset. A text that is too long is cut.
inline Array text_entry(const Dataset& dataset, std::string_view text) {
    Array entry(Element::int64, {dataset.shape.back()});
    const std::string kept =
        text.size() < entry.bytes.size() ? std::string(text) : abridged(text, entry.bytes.size() - 8);
    std::memcpy(entry.bytes.data(), kept.data(), kept.size());
    return entry;
}

inline std::string text_in(const Array& entry) {
    const std::string_view all(reinterpret_cast<const char*>(entry.bytes.data()), entry.bytes.size());
    return std::string(all.substr(0, all.find('\0')));
}

}  // namespace orrery

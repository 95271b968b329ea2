#pragma once

#include "compute/base/text.hpp"
#include "models/views/presentation.hpp"

/// A text dataset is an int64 one whose last dimension holds the bytes of each string, padded with zeros. A file stores
/// it as strings of fixed length, without that dimension.
///
/// It can label a dimension of another dataset (as its scale) or a selector (as one of its axes). A table column of the
/// same name holds indices into it.
namespace orrery {

constexpr std::string_view text_units = "text";

inline bool holds_text(const Dataset& dataset) {
    return dataset.element == ElementType::int64 && dataset.units == text_units;
}

inline Dataset text_dataset(std::string name, Shape shape, std::size_t most_bytes) {
    shape.push_back(divide_up(most_bytes, sizeof(std::int64_t)));
    return {.name = std::move(name),
            .element = ElementType::int64,
            .shape = std::move(shape),
            .units = std::string(text_units)};
}

/// One entry of such a dataset. Text that is too long is abridged.
inline Array text_entry(const Dataset& dataset, std::string_view text) {
    Array entry(ElementType::int64, {dataset.shape.back()});
    const std::string kept =
        text.size() < entry.bytes.size() ? std::string(text) : abridged(text, entry.bytes.size() - 8);
    std::memcpy(entry.bytes.data(), kept.data(), kept.size());
    return entry;
}

inline std::string text_in(const Array& entry) {
    const std::string_view all(reinterpret_cast<const char*>(entry.bytes.data()), entry.bytes.size());
    return std::string(all.substr(0, all.find('\0')));
}

/// A one-dimensional text dataset, wide enough for the longest label.
Dataset label_dataset(std::string name, const std::vector<std::string>& labels);

/// Writes and commits a whole `label_dataset`.
void publish_labels(Sink& sink, const std::string& name, const std::vector<std::string>& labels);

/// Null unless there is a `label_dataset` of that name.
const Dataset* find_labels(const std::vector<Dataset>& datasets, std::string_view name);

/// Ignores how many entries have been committed.
std::vector<std::string> read_labels(const ResultReader& result, const Dataset& list, const Slice& part);

}  // namespace orrery

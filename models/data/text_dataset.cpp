#include "models/data/text_dataset.hpp"

#include <algorithm>

namespace orrery {

Dataset label_dataset(std::string name, const std::vector<std::string>& labels) {
    std::size_t most_bytes = 1;
    for (const std::string& label : labels) most_bytes = std::max(most_bytes, label.size());
    return text_dataset(std::move(name), {labels.size()}, most_bytes);
}

void publish_labels(Sink& sink, const std::string& name, const std::vector<std::string>& labels) {
    const std::size_t words = label_dataset(name, labels).shape.back(), bytes = words * sizeof(std::int64_t),
                      at_once = divide_up<std::size_t>(1U << 20U, bytes);
    for (std::size_t first = 0; first < labels.size(); first += at_once) {
        std::string part;
        for (const std::string& label : std::span(labels).subspan(first, std::min(at_once, labels.size() - first)))
            part.append(label).append(bytes - label.size(), '\0');
        sink.write(name, first * words, std::as_bytes(std::span(part)));
    }
    sink.commit(name, labels.size());
}

const Dataset* find_labels(const std::vector<Dataset>& datasets, std::string_view name) {
    const auto found = std::ranges::find(datasets, name, &Dataset::name);
    return found != datasets.end() && holds_text(*found) && found->shape.size() == 2 ? &*found : nullptr;
}

std::vector<std::string> read_labels(const ResultReader& result, const Dataset& list, const Slice& part) {
    const std::size_t words = list.shape.back();
    const Array all = result.read_as_stored(list.name, {part, {0, words}});
    std::vector<std::string> labels;
    for (std::size_t k = 0; k < part.count; ++k) labels.push_back(text_in(sliced(all, {{k}, {0, words}})));
    return labels;
}

}  // namespace orrery

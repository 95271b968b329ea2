#include "models/data/labels.hpp"

#include <charconv>
#include <cmath>

namespace orrery {
namespace {

std::optional<double> whole_number(std::string_view label) {
    double number = 0;
    const auto [end, error] = std::from_chars(label.begin() + (label.starts_with('+') ? 1 : 0), label.end(), number);
    const bool is_whole = error == std::errc() && end == label.end() && number == std::floor(number);
    return is_whole && std::abs(number) < 0x1p53 ? std::optional(number + 0.0) : std::nullopt;
}

std::string_view without_zero_decimals(std::string_view label) {
    const std::size_t last = label.find_last_not_of('0');
    return last != std::string_view::npos && label[last] == '.' ? label.substr(0, last) : label;
}

}  // namespace

double LabelCoder::code(std::string_view label) {
    if (labels_.empty() || labels_[last_] != label) {
        const auto found = codes_.find(label);
        last_ = found != codes_.end() ? found->second : labels_.size();
        if (found == codes_.end()) codes_.emplace(labels_.emplace_back(label), last_);
    }
    return static_cast<double>(last_);
}

std::vector<double> LabelCoder::finish(ColumnInfo& info) const {
    std::vector<double> numbers;
    info.labels.clear();
    for (const std::string& label : labels_) {
        const auto number = whole_number(label);
        if (!number ||
            without_zero_decimals(info.labels.emplace(*number, label).first->second) != without_zero_decimals(label))
            break;
        numbers.push_back(*number);
    }
    info.is_text = numbers.size() < labels_.size();
    if (!info.is_text) return numbers;
    info.labels.clear();
    for (const std::string& label : labels_) info.labels.emplace_hint(info.labels.end(), info.labels.size(), label);
    return {};
}

}  // namespace orrery

#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>

#include "models/data/columns.hpp"

namespace orrery {

/// Turns a column of labels into numbers.
class LabelCoder {
public:
    /// Codes count from 0, in order of first appearance.
    double code(std::string_view label);

    /// Returns the number for each code if the labels are numeric, and otherwise nothing. They are numeric if all are
    /// whole numbers and no two spellings (other than `7` and `7.0`) give the same double. Fills in `is_text` and
    /// `labels`.
    std::vector<double> finish(ColumnInfo& info) const;

private:
    std::deque<std::string> labels_;
    std::unordered_map<std::string_view, std::size_t> codes_;
    std::size_t last_ = 0;
};

}  // namespace orrery

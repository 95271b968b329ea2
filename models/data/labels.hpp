#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>

#include "models/data/columns.hpp"

namespace orrery {

/// Turns a column of labels into numbers.
class LabelCoder {
public:
    /// Numbers labels from 0, in order of first appearance.
    double code(std::string_view label);

    /// If all labels are whole numbers, and distinct as doubles (`7` and `7.0` count as one label), returns the number
    /// for each code. Otherwise returns nothing. Fills in `is_text` and `labels`.
    std::vector<double> finish(ColumnInfo& info) const;

private:
    std::deque<std::string> labels_;
    std::unordered_map<std::string_view, std::size_t> codes_;
    std::size_t last_ = 0;
};

}  // namespace orrery

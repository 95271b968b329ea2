#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>

#include "models/data/columns.hpp"

namespace orrery {

/// Turns a column of labels into numbers.
class LabelCoder {
public:
    /// From 0, by first appearance.
    double code(std::string_view label);

    /// Labels count as numbers only if all are whole, and no two spellings but `7` and `7.0` are the same double. Then
    /// this gives the number for each code, and else nothing. Fills in `is_text` and `labels`.
    std::vector<double> finish(ColumnInfo& info) const;

private:
    std::deque<std::string> labels_;
    std::unordered_map<std::string_view, std::size_t> codes_;
    std::size_t last_ = 0;
};

}  // namespace orrery

#pragma once

#include "models/settings/setting.hpp"

namespace orrery::tracker {

/// The rows of a table whose first column is a time, grouped by scan. Rows keep their order within a scan.
class Scans {
public:
    Scans() = default;

    /// `numbers` must outlive this. Throws InputError at `key` for a time that matches no scan.
    Scans(std::span<const double> numbers, std::size_t width, const std::vector<double>& times, const Setting& key);

    [[nodiscard]] bool is_in_order() const { return order_.empty(); }
    [[nodiscard]] std::size_t rows() const { return starts_.back(); }
    [[nodiscard]] std::size_t count(std::size_t scan) const { return starts_[scan + 1] - starts_[scan]; }

    /// For row k of a scan: its index in the table, and its values after the time.
    [[nodiscard]] std::size_t row(std::size_t scan, std::size_t k) const {
        return order_.empty() ? starts_[scan] + k : order_[starts_[scan] + k];
    }
    [[nodiscard]] const double* values(std::size_t scan, std::size_t k) const {
        return numbers_ + row(scan, k) * width_ + 1;
    }

private:
    const double* numbers_ = nullptr;
    std::size_t width_ = 0;
    std::vector<std::size_t> starts_{0}, order_;  ///< `order_` is empty if the table is already sorted.
};

/// The distinct values of a table's first column, in increasing order.
std::vector<double> times_in(std::span<const double> numbers, std::size_t width);

}  // namespace orrery::tracker

#pragma once

#include "models/settings/setting.hpp"

namespace orrery::tracker {

/// The rows of a table whose first column is a time, scan by scan. Within a scan they keep their order.
class Scans {
public:
    Scans() = default;

    /// The numbers must outlive this. Throws InputError, placed at `key`, for a time that matches no scan.
    Scans(std::span<const double> numbers, std::size_t width, const std::vector<double>& times, const Setting& key);

    [[nodiscard]] bool is_in_order() const { return order_.empty(); }
    [[nodiscard]] std::size_t rows() const { return starts_.back(); }
    [[nodiscard]] std::size_t count(std::size_t scan) const { return starts_[scan + 1] - starts_[scan]; }

    /// Of the kth row of a scan: its place in the table, and its numbers after the time.
    [[nodiscard]] std::size_t row(std::size_t scan, std::size_t k) const {
        return order_.empty() ? starts_[scan] + k : order_[starts_[scan] + k];
    }
    [[nodiscard]] const double* values(std::size_t scan, std::size_t k) const {
        return numbers_ + row(scan, k) * width_ + 1;
    }

private:
    const double* numbers_ = nullptr;
    std::size_t width_ = 0;
    std::vector<std::size_t> starts_{0}, order_;  ///< The latter is empty if the table is in order.
};

/// The distinct values of a table's first column, rising.
std::vector<double> times_in(std::span<const double> numbers, std::size_t width);

}  // namespace orrery::tracker

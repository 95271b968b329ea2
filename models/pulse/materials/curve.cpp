#include "models/pulse/materials/curve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compute/base/text.hpp"
#include "models/pulse/physics/constants.hpp"

namespace orrery::pulse {

Curve::Curve(const Setting& key, std::size_t min_columns, std::size_t max_columns, std::size_t min_rows,
             std::vector<std::string>& notes) {
    const ArrayView& table = *key.data();
    const std::size_t width = table.shape.empty() ? 0 : table.shape.back();
    if (table.shape.size() > 2 || width < min_columns || width > max_columns || is_complex(table.element)) {
        key.refuse(
            fmt::format("this takes {}{} columns of real numbers, and has the shape {}", min_columns,
                        max_columns > min_columns ? fmt::format(" or {}", max_columns) : "", format_shape(table.shape)),
            "Give a list of rows, or select a file's columns with { file = …, columns = [1, 2] }.");
    }
    const std::vector<double> cells = to_doubles(table);
    std::vector<std::span<const double>> rows;
    for (std::size_t first = 0; first < cells.size(); first += width) {
        const auto row = std::span(cells).subspan(first, width);
        if (std::ranges::all_of(row, [](double cell) { return std::isfinite(cell); })) rows.push_back(row);
    }
    const auto start = [](std::span<const double> row) { return row[0]; };
    const bool was_sorted = std::ranges::is_sorted(rows, {}, start);
    std::ranges::stable_sort(rows, {}, start);

    columns.resize(width - 1);
    for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
        while (end < rows.size() && rows[end][0] == rows[first][0]) ++end;
        x.push_back(rows[first][0]);
        for (std::size_t c = 1; c < width; ++c) {
            double sum = 0;
            for (std::size_t k = first; k < end; ++k) sum += rows[k][c];
            columns[c - 1].push_back(sum / static_cast<double>(end - first));
        }
    }
    if (x.size() < min_rows)
        key.refuse(fmt::format("this has {} usable rows, and needs {}", x.size(), min_rows),
                   "Give more rows, with finite numbers that differ in the first column.");

    std::vector<std::string> changes;
    if (const std::size_t dropped = cells.size() / width - rows.size(); dropped > 0)
        changes.push_back(fmt::format("dropped rows that are not finite ({})", dropped));
    if (!was_sorted) changes.emplace_back("sorted the rows");
    if (rows.size() > x.size())
        changes.push_back(fmt::format("averaged rows that repeat another's first column ({})", rows.size() - x.size()));
    if (!changes.empty()) notes.push_back(key.place.key + ": " + joined(changes));
}

double Curve::operator()(double at, std::size_t column) const {
    const std::vector<double>& y = columns[column];
    if (at <= x.front() || at >= x.back()) return at <= x.front() ? y.front() : y.back();
    const std::size_t k = interval_of(x, at);
    return std::lerp(y[k], y[k + 1], (at - x[k]) / (x[k + 1] - x[k]));
}

void Curve::unwrap(std::size_t column, const Setting& key, std::vector<std::string>& notes) {
    // The ends of a wrapped phase may be rounded, as to ±3.15.
    constexpr double slack = 0.02;
    std::vector<double>& phases = columns[column];
    if (const auto [least, most] = std::ranges::minmax(phases); most - least > 2 * pi + slack) return;
    const std::vector<double> given = phases;
    for (std::size_t row = 1; row < phases.size(); ++row)
        phases[row] -= 2 * pi * std::rint((phases[row] - phases[row - 1]) / (2 * pi));
    if (phases != given) notes.push_back(key.place.key + ": unwrapped the phase");
}

Curve wavelength_curve(const Setting& key, std::vector<std::string>& notes, std::size_t min_rows,
                       std::size_t max_columns) {
    Curve curve(key, 2, max_columns, min_rows, notes);
    if (curve.x.front() <= 0)
        key.refuse(fmt::format("the wavelength {} is not positive", curve.x.front()),
                   "The first column is the wavelength.");
    if (curve.x.front() > longest_wavelength) {
        key.refuse(fmt::format("its wavelengths start at {} m", curve.x.front()),
                   R"(Give their unit: "1550 nm" in a row, or units = ["nm", "1"] with a file.)");
    }
    return curve;
}

}  // namespace orrery::pulse

#pragma once

#include <utility>

#include "app/data/source_table.hpp"
#include "models/data/labels.hpp"

namespace orrery {

/// Parses the fields of one column, and infers its decimal separator or its date order from them.
class ColumnReader {
public:
    /// Evidence about the decimal separator from the rest of the table.
    struct Context {
        char separator;
        bool has_decimal_commas = false, has_decimal_points = false;
    };

    ColumnReader(const SelectedColumn& pick, const DataSource& source, const Context& context);

    /// Returns the real part of a complex number. Throws InputError.
    double read(std::string_view field, std::size_t line);

    /// The imaginary part of the last field read, if it was complex.
    std::optional<double> take_imaginary_part() { return std::exchange(imaginary_, std::nullopt); }

    /// Call after the last field. True if some fields were misread before the convention was known, so that a second
    /// pass is needed. Throws InputError if the column is ambiguous.
    bool must_read_again();

    /// Describes the column in `column`, and replaces the codes of numeric labels with their values.
    void finish(ColumnValues& column, double* values, std::size_t stride, std::size_t rows) const;

private:
    /// The first field that has two readings.
    struct AmbiguousField {
        std::string field;
        std::size_t line = 0;
    };

    std::optional<double> read_number(std::string_view field, std::size_t line);
    std::optional<double> read_time(std::string_view field, std::size_t line);
    double read_other(std::string_view field, std::size_t line);
    void resolve_decimal_separator();

    [[noreturn]] void refuse(std::string_view field, std::size_t line, const std::string& cause,
                             const std::string& hint) const;

    SelectedColumn pick_;
    Context context_;
    FieldKind kind_ = FieldKind::missing;
    bool was_misread_ = false;

    char decimal_;
    bool is_decimal_known_, has_plain_integers_ = false;
    AmbiguousField ambiguous_decimal_;

    std::vector<DateOrder> orders_;  ///< The orders that fit every date so far. The first is used.
    AmbiguousField ambiguous_date_;
    bool has_dates_ = false, has_times_without_date_ = false, exceeds_one_day_ = false;

    std::optional<double> imaginary_;
    std::unique_ptr<LabelCoder> labels_;
};

}  // namespace orrery

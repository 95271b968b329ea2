#pragma once

#include <utility>

#include "app/data/source_table.hpp"
#include "models/data/labels.hpp"

namespace orrery {

/// Reads one column's fields, and learns from them its decimal sign or the order of its dates.
class ColumnReader {
public:
    /// What the rest of the table tells of the decimal sign.
    struct Context {
        char separator;
        bool has_decimal_commas = false, has_decimal_points = false;
    };

    ColumnReader(const Pick& pick, const DataSource& source, const Context& context);

    /// Throws InputError. Of a complex number it gives the real part.
    double read(std::string_view field, std::size_t line);

    /// Of the field that was read last, if that was complex.
    std::optional<double> take_imaginary_part() { return std::exchange(imaginary_, std::nullopt); }

    /// After the last field: whether some were read before the convention was known, and wrongly. It is known now.
    /// Throws InputError if the column leaves it in doubt.
    bool must_read_again();

    /// Says what it has held, and gives labels that are numbers their values.
    void finish(PickedColumn& column, double* values, std::size_t stride, std::size_t rows) const;

private:
    /// The first field that reads in two ways.
    struct Doubt {
        std::string field;
        std::size_t line = 0;
    };

    std::optional<double> read_number(std::string_view field, std::size_t line);
    std::optional<double> read_time(std::string_view field, std::size_t line);
    double read_other(std::string_view field, std::size_t line);
    void settle_decimal_sign();

    [[noreturn]] void refuse(std::string_view field, std::size_t line, const std::string& cause,
                             const std::string& hint) const;

    Pick pick_;
    Context context_;
    FieldKind kind_ = FieldKind::missing;
    bool was_misread_ = false;

    char decimal_;
    bool is_decimal_settled_, has_plain_integers_ = false;
    Doubt decimal_doubt_;

    std::vector<DateOrder> orders_;  ///< That all dates so far fit. They are read in the first.
    Doubt date_doubt_;
    bool has_dates_ = false, has_clocks_alone_ = false, leaves_one_day_ = false;

    std::optional<double> imaginary_;
    std::unique_ptr<LabelCoder> labels_;
};

}  // namespace orrery

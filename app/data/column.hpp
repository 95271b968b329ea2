#pragma once

#include "app/data/data_source.hpp"
#include "app/data/fields.hpp"

namespace orrery {

/// Reads one column's fields, and learns from them its decimal sign or whether its dates start with the day.
class ColumnReader {
public:
    /// What the rest of the table tells of the decimal sign.
    struct Context {
        char separator;
        bool has_decimal_commas, has_decimal_points;
    };

    ColumnReader(std::size_t column, const DataSource& source, const Context& context);

    /// Throws InputError.
    double read(std::string_view field, std::size_t line);

    /// After the last field: whether some were read before the convention was known, and wrongly. It is known now.
    /// Throws InputError if the column leaves it in doubt.
    bool must_read_again();

private:
    /// One of two ways to read a field.
    struct Convention {
        bool choice, is_settled;
        std::size_t doubt_line = 0;  ///< Of the first field that reads both ways.
        std::string doubt;
        bool has_changed = false;

        template <class Parse>
        std::optional<double> read(std::string_view field, std::size_t line, Parse parse);
    };

    [[noreturn]] void refuse(std::string_view field, std::size_t line, const std::string& cause,
                             const std::string& mend) const;

    std::size_t column_;
    Context context_;
    Convention comma_is_decimal_, day_is_first_;
    FieldKind kind_ = FieldKind::missing;
    bool has_plain_integers_ = false;
};

}  // namespace orrery

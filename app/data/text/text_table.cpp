#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "app/data/formats/formats.hpp"
#include "app/data/text/footer_rows.hpp"
#include "app/data/text/text_file.hpp"
#include "app/data/text/text_sample.hpp"
#include "compute/base/copy.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// Reads one selected column from each row. A date and the time of day after it span two columns.
struct FieldReader {
    std::size_t column;
    ColumnReader reader;
    std::optional<ColumnReader> clock;

    double read(const Row& row) {
        const auto field = [&](std::size_t k) { return k < row.fields.size() ? row.fields[k] : std::string_view(); };
        const double value = reader.read(field(column), row.line);
        return clock ? value + clock->read(field(column + 1), row.line) : value;
    }
};

/// A growing list of numbers whose buffer can be moved into an Array.
class NumberList {
public:
    void reserve(std::size_t count) { bytes_.resize(count * sizeof(double)); }

    void push_back(double number) {
        if ((count_ + 1) * sizeof(double) > bytes_.size()) reserve(count_ + count_ / 2 + 16);
        data()[count_++] = number;
    }

    [[nodiscard]] std::size_t size() const { return count_; }
    [[nodiscard]] bool empty() const { return count_ == 0; }
    double* data() { return reinterpret_cast<double*>(bytes_.data()); }
    std::span<double> all() { return {data(), count_}; }

    Array into_array(Shape shape) && {
        Array array;
        reserve(count_);
        array.shape = std::move(shape);
        array.bytes = std::move(bytes_);
        return array;
    }

private:
    Bytes bytes_;
    std::size_t count_ = 0;
};

/// One pass over a table's rows.
class TablePass {
public:
    TablePass(const TableLayout& layout, const DataSource& source, std::span<const SelectedColumn> picks,
              std::vector<FieldReader>& readers)
        : layout_(layout),
          source_(source),
          readers_(readers),
          own_picks_(
              picks.first(static_cast<std::size_t>(std::ranges::count(picks, false, &SelectedColumn::is_separate)))),
          value_width_(layout.value_width) {
        const double expected = static_cast<double>(layout.data.size()) / layout.bytes_per_row * 1.02 + 16;
        require_data_memory(8 * expected * static_cast<double>(picks.size()));
        numbers.reserve(static_cast<std::size_t>(expected) * own_picks_.size());
        separate.resize(picks.size() - own_picks_.size());
        read_rows();
    }

    NumberList numbers;
    std::vector<std::pair<std::size_t, double>> imaginary_parts;
    std::vector<std::vector<double>> separate;
    std::vector<std::string> notes;

private:
    static constexpr std::size_t max_footer_lines = 1000;

    void read_rows() {
        RowReader reader(layout_.data, layout_.separator, layout_.first_line, comment_characters_of(source_));
        const bool finds_footer = !source_.skip_footer;
        std::size_t comments = 0, empty_rows = 0, gaps = 0;
        std::vector<Row> held;  // Possible footer rows. They are data if another data row follows.
        Row row, last;
        while (reader.next(row)) {
            if (row.is_comment && !is_data_like_comment(row)) {
                ++comments;
            } else if (row.used() == 0) {
                empty_rows += layout_.heads.size() == 1 && (!numbers.empty() || layout_.starts_at_header) ? 1 : 0;
            } else if (finds_footer && may_be_footer(row, layout_) && held.size() < max_footer_lines) {
                held.push_back(row);
            } else {
                if (!held.empty()) {
                    for (const Row& earlier : std::exchange(held, {})) take(earlier);
                }
                gaps += empty_rows;
                for (; empty_rows > 0; --empty_rows) take({.line = row.line - empty_rows, .fields = {""}});
                take(row);
                std::swap(row, last);
            }
        }
        if (comments > 0) notes.push_back(fmt::format("skipped {} comment line{}", comments, comments == 1 ? "" : "s"));
        if (gaps > 0) notes.push_back(fmt::format("read {} empty rows among the numbers as NaN", gaps));
        if (!held.empty()) notes.push_back(skip_footer_rows(held, layout_, {numbers.all(), own_picks_}));
        if (finds_footer) refuse_unlabelled_total(last, {numbers.all(), own_picks_});
    }

    /// If a line that looks like a comment is data, splits it and returns true. It may start with a spreadsheet's ###
    /// for a cell that was too narrow, or with a label such as #5.
    bool is_data_like_comment(Row& row) const {
        const TextSample::Entry line(Row{row.line, row.text, RowReader::fields_of(row.text, layout_.separator)});
        const std::string_view first = line.fields[0];
        if (line.fields.size() < layout_.value_width || line.used() > layout_.heads.size()) return false;
        for (std::size_t k = 1; k < layout_.value_width; ++k) {
            if (is_value(layout_.heads[k].kind) && line.kinds[k] != layout_.heads[k].kind &&
                line.kinds[k] != FieldKind::missing)
                return false;
        }
        const bool has_values = std::ranges::any_of(line.kinds, is_value);
        const bool is_too_wide = first.size() > 2 && first.find_first_not_of('#') == std::string_view::npos &&
                                 (has_values || (layout_.value_width == 1 && first.size() < 20 &&
                                                 (!numbers.empty() || layout_.starts_at_header)));
        if (!is_too_wide && (source_.comment || layout_.heads[0].kind != FieldKind::text || !has_values)) return false;
        if (!is_too_wide && (first.size() < 2 || first[0] != '#' || first[1] < '0' || first[1] > '9'))
            throw InputError(
                fmt::format("line {}, `{}`, may be a comment, or a row whose label starts with `{}`", row.line,
                            abridged(row.text), first[0]),
                fmt::format(R"(Set comment = "{}" to skip such lines, or comment = "" to read them.)", first[0]));
        row.fields = line.fields;
        return true;
    }

    /// Rows may omit trailing columns, but only those that hold no number in any row.
    void check_width(const Row& row) {
        const std::size_t width = layout_.heads.size();
        for (std::size_t k = row.fields.size(); k > value_width_; --k) {
            const std::string_view field = row.fields[k - 1];
            if (!field.empty() && begins_like_number(field) && is_value(kind_of(field))) value_width_ = k;
        }
        fewest_fields_ = std::min(fewest_fields_, row.fields.size());
        const bool is_short = row.fields.size() < value_width_;
        // A last column of free text may contain the separator.
        const bool is_long = value_width_ > std::min(width, fewest_fields_) ||
                             (row.used() > width && layout_.has_header && width == value_width_);
        if (!is_short && !is_long) return;
        throw InputError(
            fmt::format("line {} has {} fields, but the table has {}: `{}`", row.line,
                        is_short ? row.fields.size() : row.used(),
                        is_short ? value_width_ : std::min(width, fewest_fields_), abridged(row.text)),
            is_short ? "If this is the last line, the file may be cut off: copy it again. Otherwise correct the row, "
                       "or set `separator`, `skip_rows` or `skip_footer`."
                     : "Quote fields that contain the separator, or set `separator`, `decimal` or `skip_rows`.");
    }

    void take(const Row& row) {
        if (row.fields.size() != value_width_ || value_width_ < fewest_fields_) check_width(row);
        for (std::size_t k = 0; k < own_picks_.size(); ++k) {
            numbers.push_back(readers_[k].read(row));
            if (const auto imaginary = readers_[k].reader.take_imaginary_part())
                imaginary_parts.emplace_back(numbers.size() - 1, *imaginary);
        }
        for (std::size_t k = 0; k < separate.size(); ++k)
            separate[k].push_back(readers_[own_picks_.size() + k].read(row));
    }

    const TableLayout& layout_;
    const DataSource& source_;
    std::vector<FieldReader>& readers_;
    std::span<const SelectedColumn> own_picks_;
    std::size_t value_width_, fewest_fields_ = SIZE_MAX;
};

class TextTable : public SourceTable {
public:
    TextTable(std::string_view text, const DataSource& source, DataReport& report)
        : layout_(text, source, report), source_(source), report_(report) {
        heads = layout_.heads;
        has_header = layout_.has_header;
        is_one_row = layout_.is_one_row;
    }

    [[nodiscard]] std::string_view data() const { return layout_.data; }

    TableValues read(std::span<const SelectedColumn> picks) override {
        std::vector<FieldReader> readers;
        for (const SelectedColumn& pick : picks) readers.push_back(reader_for(pick));
        std::optional<TablePass> pass(std::in_place, layout_, source_, picks, readers);
        if (std::ranges::count_if(readers, [](FieldReader& field) { return field.reader.must_read_again(); }) > 0)
            pass.emplace(layout_, source_, picks, readers);
        if (pass->numbers.empty()) throw InputError("there are no numbers in it", "Give a table of numbers.");
        report_.notes.insert(report_.notes.end(), pass->notes.begin(), pass->notes.end());

        const std::size_t width = picks.size() - pass->separate.size(), rows = pass->numbers.size() / width;
        TableValues picked{.columns = std::vector<ColumnValues>(picks.size())};
        for (std::size_t k = 0; k < picks.size(); ++k) {
            ColumnValues& column = picked.columns[k];
            if (k >= width) column.values = std::move(pass->separate[k - width]);
            readers[k].reader.finish(column, k < width ? pass->numbers.data() + k : column.values.data(),
                                     k < width ? width : 1, rows);
        }
        if (pass->imaginary_parts.empty()) {
            picked.values = std::move(pass->numbers).into_array({rows, width});
            return picked;
        }
        picked.values = Array(ElementType::complex128, {rows, width});
        auto* values = reinterpret_cast<std::complex<double>*>(picked.values.bytes.data());
        bulk_copy(pass->numbers.all(), values);
        for (const auto& [index, part] : pass->imaginary_parts) values[index].imag(part);
        return picked;
    }

private:
    [[nodiscard]] FieldReader reader_for(SelectedColumn pick) const {
        if (!pick.as_labels && heads[pick.column].continues_date) --pick.column;
        FieldReader field{pick.column, {pick, source_, layout_.context}};
        if (!pick.as_labels && pick.column + 1 < heads.size() && heads[pick.column + 1].continues_date)
            field.clock.emplace(SelectedColumn{pick.column + 1}, source_, layout_.context);
        return field;
    }

    TableLayout layout_;
    const DataSource& source_;
    DataReport& report_;
};

}  // namespace

// Instruments pad the settings above a table with null bytes. Anywhere else, null bytes indicate another encoding.
Array read_text_table(std::string_view text, const DataSource& source, DataReport& report) {
    const std::size_t zero = text.find('\0');
    std::optional<TextTable> table;
    try {
        table.emplace(text, source, report);
    } catch (const InputError&) {
        if (zero == std::string_view::npos) throw;
    }
    if (zero != std::string_view::npos) {
        const auto has_zero = [](const ColumnHead& head) { return head.heading.find('\0') != std::string::npos; };
        const bool is_in_preamble = table && std::ranges::none_of(table->heads, has_zero);
        const std::size_t below =
            is_in_preamble ? text.find('\0', static_cast<std::size_t>(table->data().data() - text.data())) : zero;
        if (below != std::string_view::npos) refuse_encoding(text.substr(0, below), source);
    }
    return read_wanted(*table, source, report);
}

}  // namespace orrery

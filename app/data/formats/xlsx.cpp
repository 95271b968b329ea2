#include <fmt/format.h>

#include <algorithm>

#include "app/data/formats/formats.hpp"
#include "app/data/formats/workbook.hpp"
#include "app/data/headings.hpp"
#include "app/data/text/rows.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

bool has_numbers(std::string_view sheet) {
    RowReader rows(sheet, '\t');
    for (Row row; rows.next(row);) {
        if (std::ranges::any_of(row.fields, is_value, kind_of)) return true;
    }
    return false;
}

Sheet chosen_sheet(Workbook& book, const DataSource& source, DataReport& report) {
    const std::string hint = "Set `sheet` to one of: " + abridged(joined(book.names), 600) + ".";
    if (source.sheet.is_absent()) {
        Sheet only;
        for (std::size_t index = 0; index < book.names.size(); ++index) {
            Sheet sheet = book.sheet(index);
            if (book.names.size() > 1 && !has_numbers(sheet.text)) continue;
            if (!only.text.empty()) throw InputError("which sheet is meant?", hint);
            if (book.names.size() > 1)
                report.notes.push_back(fmt::format("chose `{}`, the only sheet with numbers", book.names[index]));
            only = std::move(sheet);
        }
        return only;
    }
    const auto* name = source.sheet.as<std::string>();
    for (std::size_t index = 0; index < book.names.size(); ++index) {
        if (name != nullptr ? folded(book.names[index]) == folded(*name)
                            : to_toml(source.sheet) == std::to_string(index + 1))
            return book.sheet(index);
    }
    throw InputError(fmt::format("there is no sheet `{}`", abridged(name != nullptr ? *name : to_toml(source.sheet))),
                     hint);
}

}  // namespace

Array read_workbook(const std::filesystem::path& path, const DataSource& source, DataReport& report) {
    Workbook book(path);
    report.parts = book.names;
    const Sheet sheet = chosen_sheet(book, source, report);
    DataSource of_cells = source;
    of_cells.separator = '\t';
    if (!source.skip_footer && sheet.summary_rows > 0) {
        of_cells.skip_footer = sheet.summary_rows;
        report.notes.emplace_back("skipped the sums or averages below the table");
    }
    try {
        return read_text_table(sheet.text, of_cells, report);
    } catch (const InputError& error) {
        const bool is_met = error.cause().find(Sheet::uncalculated) != std::string::npos ||
                            (report.columns.empty() && sheet.text.find(Sheet::uncalculated) != std::string::npos);
        if (!is_met) throw;
        throw InputError("it has formulas that were never calculated by the program that wrote it",
                         "Open the workbook in a spreadsheet program, and save it.");
    }
}

}  // namespace orrery

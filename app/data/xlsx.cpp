#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <pugixml.hpp>
#include <regex>

#include "app/data/table_layout.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

using Node = pugi::xml_node;

[[noreturn]] void refuse_damage(const std::string& cause) {
    throw InputError("it cannot be read as a workbook: " + cause,
                     "Check that it is whole and has no password, or save it as CSV.");
}

/// Some programs give each element a namespace's prefix.
bool is_named(const char* name, std::string_view wanted) {
    const std::string_view whole = name;
    return whole.substr(whole.find(':') + 1) == wanted;
}

Node child_named(Node parent, std::string_view name) {
    return parent.find_child([&](Node child) { return is_named(child.name(), name); });
}

/// Of a string's runs, without their phonetic readings.
std::string text_in(Node item) {
    std::string text;
    for (const Node part : item)
        text += is_named(part.name(), "t") ? part.child_value()
                                           : (is_named(part.name(), "r") ? child_named(part, "t").child_value() : "");
    return text;
}

class Workbook {
public:
    explicit Workbook(const std::filesystem::path& path)
        : zip_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
        if (!zip_) refuse_damage("it is no zip archive");
        const auto book = part("xl/workbook.xml"), links = part("xl/_rels/workbook.xml.rels");
        const Node root = book->document_element();
        counts_from_1904_ = child_named(root, "workbookPr").attribute("date1904").as_bool();
        for (const Node sheet : child_named(root, "sheets")) {
            const auto id =
                sheet.find_attribute([](pugi::xml_attribute attribute) { return is_named(attribute.name(), "id"); });
            const std::string target =
                links->document_element().find_child_by_attribute("Id", id.value()).attribute("Target").value();
            if (target.empty()) continue;
            names.emplace_back(sheet.attribute("name").value());
            targets_.push_back(target.starts_with('/') ? target.substr(1) : "xl/" + target);
        }
        if (names.empty()) refuse_damage("it has no sheet");
        for (const auto strings = part("xl/sharedStrings.xml"); const Node item : strings->document_element()) {
            if (is_named(item.name(), "si")) strings_.push_back(text_in(item));
        }
        read_styles(part("xl/styles.xml")->document_element());
    }

    /// Empty if no cell has anything.
    std::string text_of_sheet(std::size_t sheet) {
        const auto document = part(targets_[sheet]);
        std::vector<std::pair<std::string, std::size_t>> lines;  // With the tabs that each has.
        std::size_t most_tabs = 0, first_column = SIZE_MAX;
        const Node rows = child_named(document->document_element(), "sheetData");
        for_each_cell(
            rows,
            [&](std::size_t, std::size_t column, const std::string&) { first_column = std::min(first_column, column); },
            false);
        for_each_cell(
            rows,
            [&](std::size_t row, std::size_t column, const std::string& text) {
                lines.resize(std::max(lines.size(), row + 1));
                auto& [line, tabs] = lines[row];
                if (column - first_column < tabs || (column - first_column == tabs && !line.empty()))
                    refuse_damage("its cells are out of order");
                line.append(column - first_column - tabs, '\t').append(text);
                most_tabs = std::max(most_tabs, tabs = column - first_column);
            },
            true);
        require_room_for(static_cast<double>(lines.size() * most_tabs));
        std::string text;
        for (const auto& [line, tabs] : lines) text.append(line).append(most_tabs - tabs, '\t').push_back('\n');
        return text;
    }

    std::vector<std::string> names;

private:
    /// Empty if there is none.
    std::unique_ptr<pugi::xml_document> part(const std::string& name) {
        auto document = std::make_unique<pugi::xml_document>();
        zip_stat_t facts;
        if (zip_stat(zip_.get(), name.c_str(), ZIP_FL_NOCASE, &facts) != 0) return document;
        unpacked_ += static_cast<double>(facts.size);
        if (unpacked_ > 2e9) throw InputError("it unpacks to over 2 GB", "Save the sheet as CSV.");
        require_room_for(6 * static_cast<double>(facts.size));
        std::string bytes(facts.size + 1, '\0');  // Only an attempt to read on checks the sum.
        const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(zip_.get(), facts.index, 0),
                                                                     zip_fclose);
        if (!file || zip_fread(file.get(), bytes.data(), facts.size) != static_cast<zip_int64_t>(facts.size) ||
            zip_fread(file.get(), &bytes.back(), 1) != 0 || !document->load_buffer(bytes.data(), facts.size))
            refuse_damage(name + " is damaged");
        return document;
    }

    /// A date is a number in a format that has a day, a year, an hour or a second.
    void read_styles(Node styles) {
        static const std::regex literal(R"("[^"]*"|\\.|\[[^\]hms]*\]|\[[^\]]{3,}\]|General)", std::regex::icase);
        for (const Node style : child_named(styles, "cellXfs")) {
            const int id = style.attribute("numFmtId").as_int();
            const std::string code = child_named(styles, "numFmts")
                                         .find_child_by_attribute("numFmtId", style.attribute("numFmtId").value())
                                         .attribute("formatCode")
                                         .value();
            const bool is_built_in =
                (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 45 && id <= 47) || (id >= 50 && id <= 58);
            is_date_.push_back(
                code.empty() ? is_built_in
                             : lower_case(std::regex_replace(code.substr(0, 255), literal, "")).find_first_of("dyhs") !=
                                   std::string::npos);
        }
    }

    [[nodiscard]] std::string date_text(double days) const {
        using namespace std::chrono;
        const auto since = microseconds(std::llround(days * 864e5) * 1000);  // A sheet keeps milliseconds.
        const auto day = floor<std::chrono::days>(since);
        const hh_mm_ss clock(since - day);
        std::string time = fmt::format("{:02}:{:02}:{:02}.{:06}", clock.hours().count(), clock.minutes().count(),
                                       clock.seconds().count(), clock.subseconds().count());
        if (days < 1) return time;
        const year_month_day date = sys_days(counts_from_1904_ ? 1904y / January / 1 : 1899y / December / 30) + day;
        return fmt::format("{:04}-{:02}-{:02} {}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                           static_cast<unsigned>(date.day()), time);
    }

    [[nodiscard]] std::string cell_text(Node cell) const {
        const std::string_view type = cell.attribute("t").value();
        const Node value = child_named(cell, "v");
        if (type.empty() || type == "n") {
            const std::size_t style = cell.attribute("s").as_uint();
            const auto number = parse_number(value.child_value(), '.');
            if (!number)
                return child_named(cell, "f").empty() ? value.child_value()
                                                      : "(a formula that was saved without its value)";
            if (style < is_date_.size() && is_date_[style] && *number >= 0 && *number < 2.9e6)
                return date_text(*number);
            // A fourth decimal leaves no doubt that the point is no grouping.
            const std::string text = fmt::format("{}", *number);
            return text.size() > 4 && text[text.size() - 4] == '.' ? text + "0" : text;
        }
        if (type == "s" && value.text().as_ullong(SIZE_MAX) >= strings_.size())
            refuse_damage("a cell names a text that is not there");
        std::string text = type == "s" ? strings_[value.text().as_ullong()]
                                       : (type == "inlineStr" ? text_in(child_named(cell, "is")) : value.child_value());
        std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
        return text.find('"') == std::string::npos ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
    }

    /// Calls `visit(row, column, text)`, both from 0, for each that has anything.
    template <class Visit>
    void for_each_cell(Node rows, Visit visit, bool with_text) const {
        std::size_t row = 0;
        for (const Node cells : rows) {
            row = cells.attribute("r").as_ullong(row + 1);
            std::size_t column = 0;
            for (const Node cell : cells) {
                std::size_t named = 0;
                for (const char* letter = cell.attribute("r").value();
                     *letter >= 'A' && *letter <= 'Z' && named <= 16384; ++letter)
                    named = 26 * named + static_cast<std::size_t>(*letter - 'A' + 1);
                column = named > 0 ? named : column + 1;
                if (row == 0 || row > 1U << 20U || column > 16384) refuse_damage("a cell lies outside the sheet");
                if (!cell.first_child().empty()) visit(row - 1, column - 1, with_text ? cell_text(cell) : "");
            }
        }
    }

    std::unique_ptr<zip_t, void (*)(zip_t*)> zip_;
    std::vector<std::string> targets_, strings_;
    std::vector<bool> is_date_;
    bool counts_from_1904_ = false;
    double unpacked_ = 0;
};

bool has_numbers(std::string_view sheet) {
    RowReader rows(sheet, '\t');
    for (Row row; rows.next(row);) {
        if (std::ranges::count(row.fields, FieldKind::number, kind_of) +
                std::ranges::count(row.fields, FieldKind::time, kind_of) >
            0)
            return true;
    }
    return false;
}

}  // namespace

std::string read_sheet(const std::filesystem::path& path, const DataSource& source, DataReport& report) {
    Workbook book(path);
    report.parts = book.names;
    const std::string mend = "Set `sheet` to one of: " + abridged(joined(book.names), 600) + ".";
    if (source.sheet.is_absent()) {
        std::string only;
        for (std::size_t sheet = 0; sheet < book.names.size(); ++sheet) {
            std::string text = book.text_of_sheet(sheet);
            if (book.names.size() > 1 && !has_numbers(text)) continue;
            if (!only.empty()) throw InputError("which sheet is meant?", mend);
            if (book.names.size() > 1)
                report.notes.push_back(fmt::format("took `{}`, the only sheet with numbers", book.names[sheet]));
            only = std::move(text);
        }
        return only;
    }
    const std::string name =
        source.sheet.as<std::string>() != nullptr ? *source.sheet.as<std::string>() : to_toml(source.sheet);
    for (std::size_t sheet = 0; sheet < book.names.size(); ++sheet) {
        if (source.sheet.as<std::string>() != nullptr ? folded(book.names[sheet]) == folded(name)
                                                      : name == std::to_string(sheet + 1))
            return book.text_of_sheet(sheet);
    }
    throw InputError(fmt::format("there is no sheet `{}`", abridged(name)), mend);
}

}  // namespace orrery

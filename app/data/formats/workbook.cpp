#include "app/data/formats/workbook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <regex>

#include "app/data/formats/formats.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

using Node = pugi::xml_node;

/// Some programs add a namespace prefix to each element.
bool is_named(const char* name, std::string_view wanted) {
    const std::string_view whole = name;
    return whole.substr(whole.find(':') + 1) == wanted;
}

Node child_named(Node parent, std::string_view name) {
    return parent.find_child([&](Node child) { return is_named(child.name(), name); });
}

/// Concatenates a string's runs, without their phonetic readings.
std::string text_in(Node item) {
    std::string text;
    for (const Node part : item)
        text += is_named(part.name(), "t") ? part.child_value()
                                           : (is_named(part.name(), "r") ? child_named(part, "t").child_value() : "");
    return text;
}

bool is_number(Node cell) {
    const std::string_view type = cell.attribute("t").value();
    return type.empty() || type == "n";
}

/// Whether the cell's formula summarises its own column, like SUM(B2:B41). A shared formula is stored only in its first
/// cell.
bool sums_its_column(Node cell, bool does_neighbour) {
    static const std::regex summary(
        R"(=?(SUM\(|AVERAGE\(|SUBTOTAL\(\d+,)(\$?([A-Z]+)\$?\d+:\$?\3\$?\d+|\w*\[[^\]]*\])\))");
    const Node formula = child_named(cell, "f");
    const std::string text = formula.child_value();
    if (!formula.empty() && text.empty()) return does_neighbour;
    std::smatch parts;
    return text.size() < 100 && std::regex_match(text, parts, summary) &&
           std::string_view(cell.attribute("r").value()).starts_with(parts.str(3));
}

/// The line, from 0, of the first trailing row that holds only such formulas and text.
std::optional<std::size_t> first_summary_row(Node rows) {
    std::optional<std::size_t> first;
    for (Node row = rows.last_child(); !row.empty() && row != rows.first_child(); row = row.previous_sibling()) {
        bool sums = false;
        for (const Node cell : row) {
            if (cell.first_child().empty() || !is_number(cell)) continue;
            if (sums = sums_its_column(cell, sums); !sums) return first;
        }
        if (sums && !row.attribute("r").empty()) first = row.attribute("r").as_ullong(1) - 1;
    }
    return first;
}

/// Keeps all the digits that a sheet stores.
std::string duration_text(double days) {
    const double seconds = std::abs(days) * 86400;
    const int decimals = std::clamp(13 - static_cast<int>(std::log10(std::max(seconds, 1e-4))), 1, 17);
    const std::string digits = fmt::format("{:.{}f}", seconds, decimals);
    const long long whole = std::stoll(digits);
    return fmt::format("{}{}:{:02}:{:02}{}", days < 0 ? "-" : "", whole / 3600, whole / 60 % 60, whole % 60,
                       digits.substr(digits.find('.')));
}

}  // namespace

Workbook::Workbook(const std::filesystem::path& path) : archive_(path, "a workbook") {
    const auto book = part("xl/workbook.xml"), links = part("xl/_rels/workbook.xml.rels");
    const Node root = book->document_element();
    counts_from_1904_ = child_named(root, "workbookPr").attribute("date1904").as_bool();
    wants_calculation_ = child_named(root, "calcPr").attribute("fullCalcOnLoad").as_bool();
    for (const Node sheet : child_named(root, "sheets")) {
        const auto id =
            sheet.find_attribute([](pugi::xml_attribute attribute) { return is_named(attribute.name(), "id"); });
        const std::string target =
            links->document_element().find_child_by_attribute("Id", id.value()).attribute("Target").value();
        if (target.empty()) continue;
        names.emplace_back(sheet.attribute("name").value());
        targets_.push_back(target.starts_with('/') ? target.substr(1) : "xl/" + target);
    }
    if (names.empty()) archive_.refuse_damage("it has no sheet");
    for (const auto strings = part("xl/sharedStrings.xml"); const Node item : strings->document_element()) {
        if (is_named(item.name(), "si")) strings_.push_back(text_in(item));
    }
    read_styles(part("xl/styles.xml")->document_element());
}

template <class Visit>
void Workbook::for_each_cell(Node rows, Visit visit) const {
    std::size_t row = 0;
    for (const Node cells : rows) {
        row = cells.attribute("r").as_ullong(row + 1);
        std::size_t column = 0;
        for (const Node cell : cells) {
            std::size_t named = 0;
            for (const char* letter = cell.attribute("r").value(); *letter >= 'A' && *letter <= 'Z' && named <= 16384;
                 ++letter)
                named = 26 * named + static_cast<std::size_t>(*letter - 'A' + 1);
            column = named > 0 ? named : column + 1;
            if (row == 0 || row > 1U << 20U || column > 16384) archive_.refuse_damage("a cell lies outside the sheet");
            if (!cell.first_child().empty()) visit(row - 1, column - 1, cell);
        }
    }
}

Sheet Workbook::sheet(std::size_t index) {
    const auto document = part(targets_[index]);
    const Node rows = child_named(document->document_element(), "sheetData");
    std::size_t first_column = SIZE_MAX, last_column = 0, last_row = 0;
    bool are_results_zero = wants_calculation_;  // Programs that cannot calculate leave every result at 0.
    for_each_cell(rows, [&](std::size_t row, std::size_t column, Node cell) {
        first_column = std::min(first_column, column);
        last_column = std::max(last_column, column);
        last_row = std::max(last_row, row);
        if (are_results_zero && !child_named(cell, "f").empty())
            are_results_zero = child_named(cell, "v").text().as_double() == 0;
    });
    if (first_column == SIZE_MAX) return {};
    const std::size_t max_tabs = last_column - first_column;
    require_data_memory(2 * static_cast<double>((last_row + 1) * max_tabs));
    std::vector<std::pair<std::string, std::size_t>> lines(last_row + 1);  // Each line with its number of tabs.
    for_each_cell(rows, [&](std::size_t row, std::size_t column, Node cell) {
        auto& [line, tabs] = lines[row];
        if (column - first_column < tabs || (column - first_column == tabs && !line.empty()))
            archive_.refuse_damage("its cells are out of order");
        const bool is_uncalculated = !child_named(cell, "f").empty() && is_number(cell) &&
                                     (are_results_zero || *child_named(cell, "v").child_value() == '\0');
        line.append(column - first_column - tabs, '\t')
            .append(is_uncalculated ? std::string(Sheet::uncalculated) : cell_text(cell));
        tabs = column - first_column;
    });
    Sheet sheet{.summary_rows = lines.size() - std::min(first_summary_row(rows).value_or(SIZE_MAX), lines.size())};
    for (const auto& [line, tabs] : lines) sheet.text.append(line).append(max_tabs - tabs, '\t').push_back('\n');
    return sheet;
}

std::unique_ptr<pugi::xml_document> Workbook::part(const std::string& name) {
    auto document = std::make_unique<pugi::xml_document>();
    const auto size = archive_.size_of(name);
    if (!size) return document;
    unpacked_ += static_cast<double>(*size);
    if (unpacked_ > 2e9) throw InputError("it decompresses to over 2 GB", "Save the sheet as CSV.");
    require_data_memory(6 * static_cast<double>(*size));
    const std::string bytes = archive_.read(name);
    if (!document->load_buffer(bytes.data(), bytes.size())) archive_.refuse_damage(name + " is damaged");
    return document;
}

// A format with a day or a year is a date; one with only hours or seconds is a duration.
void Workbook::read_styles(Node styles) {
    static const std::regex literal(R"("[^"]*"|\\.|\[[^\]hms]*\]|\[[^\]]{3,}\]|General)", std::regex::icase);
    for (const Node style : child_named(styles, "cellXfs")) {
        const int id = style.attribute("numFmtId").as_int();
        const std::string written = child_named(styles, "numFmts")
                                        .find_child_by_attribute("numFmtId", style.attribute("numFmtId").value())
                                        .attribute("formatCode")
                                        .value();
        std::string code = lower_case(std::regex_replace(written.substr(0, 255), literal, ""));
        const auto is_among = [id](int first, int last) { return id >= first && id <= last; };
        if (written.empty() &&
            (is_among(14, 17) || id == 22 || is_among(27, 31) || is_among(34, 36) || is_among(50, 58)))
            code = "d";
        if (written.empty() && (is_among(18, 21) || is_among(32, 33) || is_among(45, 47))) code = "h";
        styles_.push_back(code.find_first_of("dy") != std::string::npos   ? Style::date
                          : code.find_first_of("hs") != std::string::npos ? Style::duration
                                                                          : Style::number);
    }
}

std::string Workbook::number_text(double number, std::size_t style) const {
    using namespace std::chrono;
    const Style shown = style < styles_.size() && std::abs(number) < 2.9e6 ? styles_[style] : Style::number;
    if (shown == Style::duration || (shown == Style::date && number >= 0 && number < 1)) return duration_text(number);
    if (shown == Style::date && number >= 0) {
        const auto since = milliseconds(std::llround(number * 864e5));  // A stored date is hardly more precise.
        const auto day = floor<days>(since);
        const hh_mm_ss clock(since - day);
        const year_month_day date = sys_days(counts_from_1904_ ? 1904y / January / 1 : 1899y / December / 30) + day;
        const std::string text = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                                             static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
        return since == day ? text
                            : fmt::format("{} {:02}:{:02}:{:02}.{:03}", text, clock.hours().count(),
                                          clock.minutes().count(), clock.seconds().count(), clock.subseconds().count());
    }
    // A fourth decimal stops the point from being read as a thousands separator.
    const std::string text = fmt::format("{}", number);
    return text.size() > 4 && text[text.size() - 4] == '.' ? text + "0" : text;
}

std::string Workbook::cell_text(Node cell) const {
    const std::string_view type = cell.attribute("t").value();
    const Node value = child_named(cell, "v");
    if (const auto number = is_number(cell) ? parse_number(value.child_value(), '.') : std::nullopt)
        return number_text(*number, cell.attribute("s").as_uint());
    if (type == "s" && value.text().as_ullong(SIZE_MAX) >= strings_.size())
        archive_.refuse_damage("a cell refers to a missing string");
    std::string text = type == "s" ? strings_[value.text().as_ullong()]
                                   : (type == "inlineStr" ? text_in(child_named(cell, "is")) : value.child_value());
    std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
    return text.find('"') == std::string::npos ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
}

}  // namespace orrery

#pragma once

#include <pugixml.hpp>

#include "app/data/formats/zip_archive.hpp"

namespace orrery {

/// A sheet as text, with a line for each row and tabs between its cells. Dates are in ISO 8601.
struct Sheet {
    /// The placeholder for a formula that was never calculated.
    static constexpr std::string_view uncalculated = "0 (an uncalculated formula)";

    std::string text;
    std::size_t summary_rows = 0;  ///< Trailing rows that hold only text and column SUMs or AVERAGEs.
};

/// An .xlsx file. All methods throw InputError.
class Workbook {
public:
    explicit Workbook(const std::filesystem::path& path);

    /// The text is empty if all cells are.
    Sheet sheet(std::size_t index);

    std::vector<std::string> names;

private:
    using Node = pugi::xml_node;
    enum class Style : std::uint8_t { number, date, duration };

    /// Parses a member of the archive. A missing one gives an empty document.
    std::unique_ptr<pugi::xml_document> part(const std::string& name);
    void read_styles(Node styles);
    [[nodiscard]] std::string number_text(double number, std::size_t style) const;
    [[nodiscard]] std::string cell_text(Node cell) const;

    /// Calls `visit(row, column, cell)` for each non-empty cell, with indices from 0.
    template <class Visit>
    void for_each_cell(Node rows, Visit visit) const;

    ZipArchive archive_;
    std::vector<std::string> targets_, strings_;
    std::vector<Style> styles_;
    bool counts_from_1904_ = false, wants_calculation_ = false;
    double unpacked_ = 0;
};

}  // namespace orrery

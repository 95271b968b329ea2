#include "models/data/columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compute/base/text.hpp"

namespace orrery {
namespace {

/// The names in a row mean the same.
const std::vector<std::vector<std::string>>& synonyms() {
    static const std::vector<std::vector<std::string>> rows{{"latitude", "lat"},
                                                            {"longitude", "lon", "lng", "long"},
                                                            {"height", "h", "alt", "altitude"},
                                                            {"x", "east"},
                                                            {"y", "north"},
                                                            {"z", "up"},
                                                            {"down"},
                                                            {"range", "r", "distance"},
                                                            {"azimuth", "az", "bearing"},
                                                            {"elevation", "el"},
                                                            {"time", "t", "timestamp"},
                                                            {"id", "label"},
                                                            {"value"},
                                                            {"dimension", "dim"},
                                                            {"birth"},
                                                            {"death"},
                                                            {"wavelength", "lambda"}};
    return rows;
}

}  // namespace

WantedColumn column_named(const std::string& name, std::string unit) {
    using enum WantedColumn::Type;
    WantedColumn column{name, std::move(unit), name == "time" ? time : (name == "id" ? label : number)};
    for (const auto& row : synonyms()) {
        if (std::ranges::count(row, lower_case(name)) > 0) column.synonyms = row;
    }
    return column;
}

const std::vector<std::string>& usual_column_names() {
    static const std::vector<std::string> names = [] {
        std::vector<std::string> all;
        for (const auto& row : synonyms()) all.insert(all.end(), row.begin(), row.end());
        return all;
    }();
    return names;
}

std::string ColumnInfo::label(double number) const {
    const auto found = labels.find(number);
    return found != labels.end() ? found->second : fmt::format("{:.17g}", number);
}

const ColumnInfo& DataInfo::column(std::size_t index) const {
    static const ColumnInfo blank;
    return index < columns.size() ? columns[index] : blank;
}

}  // namespace orrery

#include "app/data/data_source.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

char separator_named(const Setting& key) {
    const std::string word = lower_case(key.text());
    for (const auto& [name, sign] :
         {std::pair{"tab", '\t'}, {"\\t", '\t'}, {"space", ' '}, {"comma", ','}, {"semicolon", ';'}}) {
        if (word == name) return sign;
    }
    if (word.size() != 1 || word.find_first_of("\"\r\n") == 0)
        key.refuse("this must be one character", R"(Use ",", ";", "tab", "space" or another single character.)");
    return key.text()[0];
}

char decimal_named(const Setting& key) {
    const std::string word = lower_case(trimmed(key.text()));
    if (word != "." && word != "," && word != "point" && word != "comma")
        key.refuse("this is not a decimal separator", R"(Use "." or ",".)");
    return word == "." || word == "point" ? '.' : ',';
}

}  // namespace

const Key& data_table_key() {
    using enum Key::Type;
    constexpr Key::Form list = Key::Form::list;
    // clang-format off
    static const Key key{.label = "Reading", .type = table, .members = {
        {.name = "file", .label = "File", .type = text, .help = "The path, relative to the project's folder.", .required = true},
        {.name = "column", .label = "Column", .type = index, .help = "A column's name in the header, or its position from 1.", .when_absent = "automatic"},
        {.name = "columns", .label = "Columns", .type = index, .form = list, .help = "Several names or positions, in the order to read them.", .when_absent = "automatic"},
        {.name = "dataset", .label = "Dataset", .type = text, .help = "A dataset of an HDF5 or .npz file, or a MATLAB variable.", .when_absent = "the only one"},
        {.name = "sheet", .label = "Sheet", .type = index, .help = "A workbook's sheet, by name or by position from 1.", .when_absent = "the only one"},
        {.name = "encoding", .label = "Encoding", .type = text, .help = "Any encoding that iconv supports, such as utf-16 or windows-1252.", .when_absent = "utf-8"},
        {.name = "separator", .label = "Separator", .type = text, .help = "One character, `tab`, or `space` for runs of spaces.", .when_absent = "detected"},
        {.name = "decimal", .label = "Decimal mark", .type = text, .help = "A point or a comma. The other may then separate thousands.", .when_absent = "detected for each column"},
        {.name = "skip_rows", .label = "Skip rows", .type = integer, .help = "Number of lines above the header, or above the data if there is no header.", .when_absent = "detected", .least = 0},
        {.name = "skip_footer", .label = "Skip footer", .type = integer, .help = "Number of lines to skip at the end; 0 keeps them all.", .when_absent = "text and totals", .least = 0},
        {.name = "comment", .label = "Comments", .type = text, .help = "Lines that start with one of these characters are skipped.", .when_absent = "#%"},
        {.name = "header", .label = "Header", .type = boolean, .help = "Whether a row names the columns.", .when_absent = "detected"},
        {.name = "day_first", .label = "Day first", .type = boolean, .help = "Whether 03/04/2026 is in April.", .when_absent = "detected for each column"},
        {.name = "year_first", .label = "Year first", .type = boolean, .help = "Whether 26/01/14 is in 2026.", .when_absent = "detected for each column"},
        {.name = "units", .label = "Units", .type = text, .form = list, .help = "One for each column that is read, such as nm, or 1 for none.", .when_absent = "the file's"},
        {.name = "unfinished", .label = "Unfinished", .type = boolean, .help = "Read a result even though its run is not complete.", .advanced = true, .fallback = {false}}}};
    // clang-format on
    return key;
}

DataSource describe_source(const Value& source, const Key& key, const Place& place, const BindContext& context) {
    Value table{source.as<std::string>() != nullptr ? Value::Table{{"file", source}} : *source.as<Value::Table>()};
    DataSource described{.last_frame_of = key.last_frame_of, .wanted = key.columns};
    // Read these before binding, which would lose the distinction between names and positions.
    std::erase_if(std::get<Value::Table>(table.content), [&](const Value::Entry& entry) {
        if (entry.name == "sheet") described.sheet = entry.value;
        if (entry.name != "column" && entry.name != "columns") return entry.name == "sheet";
        if (!described.columns.empty())
            throw InputError("`column` and `columns` cannot be combined", "Remove one of them.");
        described.columns =
            entry.value.as<Value::List>() == nullptr ? std::vector{entry.value} : *entry.value.as<Value::List>();
        return true;
    });
    const Setting keys = bind(data_table_key(), table, place, context);
    described.file = replace_all(keys["file"].text(), "\\", "/");
    if (keys["dataset"].given) described.dataset = keys["dataset"].text();
    if (keys["encoding"].given) described.encoding = keys["encoding"].text();
    if (keys["separator"].given) described.separator = separator_named(keys["separator"]);
    if (keys["decimal"].given) described.decimal = decimal_named(keys["decimal"]);
    if (keys["skip_rows"].given) described.skip_rows = keys["skip_rows"].count();
    if (keys["header"].given) described.header = keys["header"].flag();
    if (keys["day_first"].given) described.day_first = keys["day_first"].flag();
    if (keys["year_first"].given) described.year_first = keys["year_first"].flag();
    if (described.year_first == true && described.day_first == true)
        keys["year_first"].refuse("`day_first` is also true", "Remove one of them.");
    if (keys["skip_footer"].given) described.skip_footer = keys["skip_footer"].count();
    if (keys["comment"].given) described.comment = replace_all(keys["comment"].text(), " ", "");
    described.unfinished = keys["unfinished"].flag();
    for (const Setting& unit : keys["units"].items) described.units.push_back(unit.text());
    return described;
}

}  // namespace orrery

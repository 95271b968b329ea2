#include "parsers.hpp"

#include <zip.h>

#include <fstream>

#include "app/data/formats/formats.hpp"
#include "app/project/toml_text.hpp"
#include "compute/grid/leaves.hpp"
#include "compute/system/machine.hpp"
#include "models/settings/units.hpp"

namespace orrery::test {
namespace {

void require(bool holds, const char* property) {
    if (!holds) throw std::logic_error(property);
}

/// Takes it off the front.
std::string until(char end, std::string_view& bytes) {
    const std::string taken(bytes.substr(0, bytes.find(end)));
    bytes.remove_prefix(std::min(taken.size() + 1, bytes.size()));
    return taken;
}

void formula(std::string_view bytes) {
    const Formula parsed(bytes);
    Scope scope;
    for (const std::string& name : parsed.names()) scope[name] = name.size() % 2 == 0 ? Real(2.5) : position_index(0);
    std::ignore = parsed.lower(scope);
}

void units(std::string_view bytes) {
    const Scope parameters{{"a", Real(2)}};
    std::ignore = parse_unit(bytes);
    const Quantity quantity = parse_quantity(bytes, parameters);
    require(!format_quantity(quantity.value, quantity.unit_text).empty(), "a quantity can be written");
    parse_scaled_formula(bytes, parameters);
    in_unit(quantity, "m");
}

/// What a key wants, by the length of the first line. That names a column, unless it starts with a space.
DataSource source_from(std::string_view& bytes) {
    const std::string line = until('\n', bytes);
    WantedColumn height = column_named("height", "m");
    height.zero_if_absent = true;
    const std::array<WantedColumns, 5> wanted{
        {{.with_row_labels = true},
         {.forms = {{{}}}, .with_times = true},
         {.forms = {{column_named("latitude", "deg"), column_named("longitude", "deg"), height}}, .is_strict = true},
         {.forms = {{column_named("id"), column_named("time", "s"), {.unit = "1"}}}},
         {.forms = {{column_named("time", "s")}}, .or_matrix = true}}};
    DataSource source{.wanted = wanted.at(line.size() % wanted.size())};
    if (!line.empty() && line[0] != ' ') source.columns = {Value{line}};
    return source;
}

void table(std::string_view bytes) {
    const DataSource source = source_from(bytes);
    DataReport report;
    require(read_text_table(bytes, source, report).size() <=
                (bytes.size() + 1) * std::max<std::size_t>(report.columns.size(), 2),
            "each row takes a byte");
}

void npy(std::string_view bytes) {
    StoredTable stored = read_npy(bytes);
    require(stored.numbers.size() <= bytes.size(), "each number takes a byte");
    DataReport report;
    std::string_view choice = std::string_view("     \n").substr(bytes.size() % 5);
    read_wanted(std::move(stored), source_from(choice), report);
}

/// Has `write` make a file with that extension, and reads it.
template <class Write>
void read_as_file(const char* extension, std::string_view bytes, Write write) {
    const DataSource source = source_from(bytes);
    const auto path =
        std::filesystem::temp_directory_path() / ("orrery-fuzz-" + std::to_string(process_id()) + extension);
    const std::unique_ptr<const std::filesystem::path, void (*)(const std::filesystem::path*)> remover(
        &path, [](const std::filesystem::path* file) { std::filesystem::remove(*file); });
    write(path, bytes);
    require(read_data(path, source).size() > 0, "what is read has numbers");
}

/// Files as they are: the second line is the extension.
void file(std::string_view bytes) {
    std::string_view rest = bytes;
    const std::string choice = until('\n', rest), extension = until('\n', rest);
    for (const char* known : {".csv.gz", ".npz", ".wav", ".flac"}) {
        if (extension == known)
            read_as_file(known, choice + '\n' + std::string(rest),
                         [](const auto& path, std::string_view contents) { std::ofstream(path) << contents; });
    }
}

/// The XML of a sheet's rows, in a workbook that is otherwise sound.
void sheet(std::string_view bytes) {
    read_as_file(".xlsx", bytes, [](const std::filesystem::path& path, std::string_view rows) {
        const std::map<std::string, std::string> parts{
            {"xl/workbook.xml", "<w><sheets><sheet name='a' r:id='a'/></sheets><calcPr fullCalcOnLoad='1'/></w>"},
            {"xl/_rels/workbook.xml.rels", "<R><Relationship Id='a' Target='a.xml'/></R>"},
            {"xl/sharedStrings.xml", "<s><si><t>time</t></si><si><t>Total</t></si></s>"},
            {"xl/styles.xml", "<s><cellXfs><xf numFmtId='0'/><xf numFmtId='22'/><xf numFmtId='46'/></cellXfs></s>"},
            {"xl/a.xml", "<w><sheetData>" + std::string(rows) + "</sheetData></w>"}};
        zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
        for (const auto& [name, text] : parts) {
            const zip_int64_t index =
                zip_file_add(archive, name.c_str(), zip_source_buffer(archive, text.data(), text.size(), 0), 0);
            zip_set_file_compression(archive, static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
        }
        require(zip_close(archive) == 0, "the workbook can be written");
    });
}

/// A dotted path, a value, and from the third line on the project.
void edits(std::string_view bytes) {
    const std::string dotted = until('\n', bytes), value = as_toml_value(until('\n', bytes)), text(bytes);
    KeyPath path;
    for (std::string_view rest = dotted; !rest.empty();) path.push_back(until('.', rest));
    parse_toml(text, "");
    const Value wanted = parse_toml("value = " + value, "");
    if (path.empty()) return;

    const auto is_toml_if_made = [](auto edit) -> std::optional<Value> {
        std::string edited;
        try {
            edited = edit();
        } catch (const InputError&) {
            return std::nullopt;
        }
        try {
            return parse_toml(edited, "");
        } catch (const InputError& error) {
            require(error.cause().find("not valid TOML") == std::string::npos, "an edit leaves valid TOML");
            return std::nullopt;
        }
    };
    if (const auto tree = is_toml_if_made([&] { return with_value(text, path, value); })) {
        const Value* found = tree->find(path);
        require(found != nullptr && to_toml(*found) == to_toml(*wanted.find("value")), "what was set is there");
    }
    is_toml_if_made([&] { return without_value(text, path); });
    is_toml_if_made([&] { return with_table_appended(text, path); });
    is_toml_if_made([&] { return with_item_duplicated(text, path); });
    is_toml_if_made([&] { return with_item_moved_down(text, path); });
}

}  // namespace

const std::map<std::string, Parser>& parsers() {
    static const std::map<std::string, Parser> all{
        {"formula", formula}, {"units", units}, {"table", table}, {"npy", npy},
        {"file", file},       {"sheet", sheet}, {"edits", edits}, {"result", open_damaged_result}};
    return all;
}

}  // namespace orrery::test

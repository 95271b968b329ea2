#include <fmt/format.h>
#include <matio.h>
#include <zip.h>

#include <random>

#include "app/data/formats/formats.hpp"
#include "compute/system/files.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

const Array table({2, 3}, std::vector<double>{1, -2.5, 3e3, 4, 5, 6.0});

std::string npy(const std::string& type, const std::string& order, const std::string& shape, std::string_view data) {
    const std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, order, shape);
    return std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header + std::string(data);
}

Array numbers_in(std::string_view npy_bytes) {
    return read_npy(npy_bytes).numbers;
}

template <class T>
std::string bytes_of_all(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

TEST(Npy, TypesOrdersAndByteOrders) {
    EXPECT_EQ(deviation(numbers_in(npy("<f4", "True", "(2, 3)", bytes_of_all<float>({1, 4, -2.5, 5, 3e3, 6}))), table)
                  .largest,
              0);
    EXPECT_EQ(numbers_in(npy(">i2", "False", "(1,)", "\xFF\xFE"))[0], -2.0);
    EXPECT_EQ(numbers_in(npy("<f2", "False", "()", bytes_of_all<std::uint16_t>({0xC100})))[0], -2.5);
    EXPECT_EQ(numbers_in(npy("<c16", "False", "(1,)", bytes_of_all<double>({1, 2})))[0], std::complex<double>(1, 2));
    EXPECT_THAT(refusal([] { numbers_in(npy("|O", "False", "(1,)", "pickle")); }), HasSubstr("plain numbers"));
    EXPECT_THAT(refusal([] { numbers_in(npy("<f8", "False", "(4294967296, 4294967296)", "")); }),
                HasSubstr("declares"));
}

TEST(Readers, DamagedFilesAreReadWithinBoundsOrRefused) {
    std::mt19937 random(5);
    const std::string binary = npy("<f8", "True", "(2, 3)", bytes_of_all(std::vector<double>(6, 1.5))),
                      text = "a,\"b\"\n1,2\n3,4\n";
    int refused = 0;
    for (int trial = 0; trial < 20'000; ++trial) {
        std::string bytes = trial % 2 == 0 ? binary : text;
        bytes.replace(random() % bytes.size(), random() % 3, random() % 3, static_cast<char>(random() % 128));
        try {
            DataReport report;
            EXPECT_LE((trial % 2 == 0 ? numbers_in(bytes) : read_text_table(bytes, {}, report)).size(), bytes.size());
        } catch (const InputError&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 1000);
}

TEST(DataFiles, AreDecodedAsTheKeySaysAndConvertedToSi) {
    const Folder folder;
    const fs::path latin = folder.write("a.csv", "t,H\xF6he\n0,1\n1,2"),
                   wide = folder.write("b.csv", std::string("\xFF\xFE"
                                                            "1\0\n\0"
                                                            "2\0",
                                                            8));
    EXPECT_THAT(refusal([&] { read_data(latin, {}); }), AllOf(HasSubstr("line 1"), HasSubstr("`encoding`")));
    EXPECT_THAT(refusal([&] { read_data(wide, {.encoding = "latin1"}); }), HasSubstr("`encoding`"));
    EXPECT_THAT(refusal([&] { read_data(wide, {.encoding = "klingon"}); }), HasSubstr("not known"));
    EXPECT_THAT(to_doubles(read_data(wide, {.encoding = "utf-16"})), ElementsAre(1, 2));
    const Value keys =
        *parse_toml("d = { file = 'a.csv', columns = ['höhe', 1], encoding = 'latin1', units = ['km', 'min'] }", "")
             .find("d");
    EXPECT_THAT(to_doubles(read_data(latin, describe_source(keys, {}, {}, {}))), ElementsAre(1000, 0, 2000, 60));
}

TEST(Matlab, VariablesOfEveryVersionHaveTheShapeThatMatlabShows) {
    const Folder folder;
    for (const auto& [version, compression] : {std::pair{MAT_FT_MAT5, MAT_COMPRESSION_NONE},
                                               {MAT_FT_MAT5, MAT_COMPRESSION_ZLIB},
                                               {MAT_FT_MAT73, MAT_COMPRESSION_NONE}}) {
        std::array<std::size_t, 2> shape{2, 3};
        std::array<float, 6> by_columns{1, 4, -2.5, 5, 3e3, 6};
        mat_t* file = Mat_CreateVer((folder / "m.mat").c_str(), nullptr, version);
        for (const char* name : {"first", "table"}) {
            matvar_t* variable = Mat_VarCreate(name, MAT_C_SINGLE, MAT_T_SINGLE, 2, shape.data(), by_columns.data(), 0);
            Mat_VarWrite(file, variable, compression);
            Mat_VarFree(variable);
        }
        Mat_Close(file);
        EXPECT_EQ(deviation(read_data(folder / "m.mat", {.dataset = "table"}), table).largest, 0);
        EXPECT_THAT(to_doubles(read_data(folder / "m.mat", {.dataset = "table", .columns = {{2L}}})),
                    ElementsAre(-2.5, 5));
        EXPECT_THAT(refusal([&] { read_data(folder / "m.mat", {}); }), HasSubstr("first, table"));
        const std::string whole = read_file(folder / "m.mat");
        EXPECT_NE(refusal([&] {
                      read_data(folder.write("cut.mat", whole.substr(0, whole.size() - 14)), {.dataset = "table"});
                  }),
                  "");
    }
}

TEST(Workbook, ASheetIsReadAsATextTableIs) {
    const Folder folder;
    const std::map<std::string, std::string> parts{
        {"xl/workbook.xml",
         "<workbook><sheets><sheet name='About' r:id='a'/><sheet name='Log' r:id='b'/></sheets></workbook>"},
        {"xl/_rels/workbook.xml.rels",
         "<Relationships><Relationship Id='a' Target='a.xml'/><Relationship Id='b' "
         "Target='/xl/b.xml'/></Relationships>"},
        {"xl/sharedStrings.xml", "<sst><si><t>when</t></si><si><r><t>le</t></r><r><t>vel</t></r></si></sst>"},
        {"xl/styles.xml",
         "<s><numFmts><numFmt numFmtId='164' formatCode='0.0 \"days\"'/></numFmts><cellXfs><xf numFmtId='164'/><xf "
         "numFmtId='22'/></cellXfs></s>"},
        {"xl/a.xml", "<w><sheetData><row><c t='inlineStr'><is><t>Notes</t></is></c></row></sheetData></w>"},
        {"xl/b.xml",
         "<w><sheetData><row r='1'><c r='B1' t='inlineStr'><is><t>Tank 2</t></is></c></row>"
         "<row r='3'><c r='B3' t='s'><v>0</v></c><c r='C3' t='s'><v>1</v></c></row>"
         "<row r='4'><c r='B4' s='1'><v>25569.5</v></c><c r='C4'><f>1+0.25</f><v>1.234</v></c></row>"
         "<row r='5'><c r='B5' s='1'><v>25570</v></c></row><row r='7'><c r='B7' s='1'><v>25571</v></c><c "
         "r='C7'><v>7</v></c></row></sheetData></w>"}};
    zip_t* zip = zip_open((folder / "w.xlsx").c_str(), ZIP_CREATE, nullptr);
    for (const auto& [name, text] : parts)
        zip_file_add(zip, name.c_str(), zip_source_buffer(zip, text.data(), text.size(), 0), 0);
    ASSERT_EQ(zip_close(zip), 0);
    EXPECT_THAT(
        to_doubles(read_data(folder / "w.xlsx", {.columns = {{"when"}, {"level"}}, .sheet = {"log"}})),
        testing::Pointwise(testing::NanSensitiveDoubleEq(), std::vector<double>{43200, 1.234, 86400, NAN, 172800, 7}));
    EXPECT_EQ(read_data(folder / "w.xlsx", {}).size(), 6);
    EXPECT_THAT(refusal([&] { read_data(folder / "w.xlsx", {.sheet = {3L}}); }), HasSubstr("About, Log"));
    EXPECT_THAT(refusal([&] { read_data(folder.write("cut.xlsx", read_file(folder / "w.xlsx").substr(0, 400)), {}); }),
                HasSubstr("complete"));
}

TEST(Hdf5Reader, SaysWhichDatasetsThereAre) {
    const Folder folder;
    const Results run(gp_project("points = [4]\nlengths = [4]\nduration = 1\ndt = 1"), {.output = folder / "r.h5"});
    EXPECT_THAT(refusal([&] { read_data(folder / "r.h5", {.dataset = "results/feld"}); }),
                HasSubstr("Did you mean `/results/field`"));
    EXPECT_THAT(refusal([&] { read_data(folder / "r.h5", {.dataset = "project"}); }),
                HasSubstr("does not hold numbers"));
    EXPECT_THAT(refusal([&] { read_data(folder.write("bad.h5", "text"), {}); }), HasSubstr("cannot be read as HDF5"));
}

}  // namespace
}  // namespace orrery::test

#include <fmt/format.h>

#include <random>

#include "app/data/data_source.hpp"
#include "tests/support/support.hpp"

namespace orrery::test {
namespace {

const Array table({2, 3}, std::vector<double>{1, -2.5, 3e3, 4, 5, 6.0});

std::string npy(const std::string& type, const std::string& order, const std::string& shape, std::string_view data) {
    const std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, order, shape);
    return std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header + std::string(data);
}

template <class T>
std::string bytes_of_all(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

TEST(TextTable, CommonSpellingsGiveTheSameNumbers) {
    for (const char* text :
         {"1,-2.5,3e3\n4,5,6\n", "\uFEFFa,b,c\r\n1,-2.5,3e3\r\n4,5,6", "# x\n 1  -2.5 3E+3\n\n+4 5 6 \n",
          "1\t-2.5\t3000\r4\t5\t6\r", "\"a,x\";b;c;\n\"1\"; -2.5;3e3;\n4;5;6;\n;;;\n"}) {
        EXPECT_EQ(deviation(read_text_table(text, {}), table).largest, 0) << text;
    }
}

TEST(TextTable, ColumnsAreChosenByNameOrPosition) {
    const char* text = "when,Lead 2,x\nnoon,1,2\n,3,4,\n";
    EXPECT_EQ(deviation(read_text_table(text, {.columns = {{"lead 2"}}}), Array({2}, std::vector{1.0, 3.0})).largest,
              0);
    EXPECT_EQ(
        deviation(read_text_table(text, {.columns = {{3L}, {2L}}}), Array({2, 2}, std::vector{2.0, 1.0, 4.0, 3.0}))
            .largest,
        0);
    EXPECT_THAT(refusal([&] { read_text_table(text, {.columns = {{"y"}}}); }), HasSubstr("when, Lead 2, x"));
}

TEST(TextTable, WhatCouldBeMisreadIsRefused) {
    const std::map<std::string, std::string> messages{
        {"1,2\n3\n4,5", "line 2 has 1 fields"}, {"1,2\n#N/A,4", "line 2, column 1"}, {"1,2\n3,x", "line 2, column 2"},
        {"1,5;2,5\n3;4", "decimal point"},      {"1.0D+3\n2", "line 1, column 1"},   {"a,b\n", "no numbers"},
        {std::string("1\0,\0", 4), "UTF-16"}};
    for (const auto& entry : messages)
        EXPECT_THAT(refusal([&] { read_text_table(entry.first, {}); }), HasSubstr(entry.second));
}

TEST(Npy, TypesOrdersAndByteOrders) {
    EXPECT_EQ(
        deviation(read_npy(npy("<f4", "True", "(2, 3)", bytes_of_all<float>({1, 4, -2.5, 5, 3e3, 6}))), table).largest,
        0);
    EXPECT_EQ(read_npy(npy(">i2", "False", "(1,)", "\xFF\xFE"))[0], -2.0);
    EXPECT_EQ(read_npy(npy("<f2", "False", "()", bytes_of_all<std::uint16_t>({0xC100})))[0], -2.5);
    EXPECT_EQ(read_npy(npy("<c16", "False", "(1,)", bytes_of_all<double>({1, 2})))[0], std::complex<double>(1, 2));
    EXPECT_THAT(refusal([] { read_npy(npy("|O", "False", "(1,)", "pickle")); }), HasSubstr("plain numbers"));
    EXPECT_THAT(refusal([] { read_npy(npy("<f8", "False", "(4294967296, 4294967296)", "")); }), HasSubstr("promises"));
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
            EXPECT_LE((trial % 2 == 0 ? read_npy(bytes) : read_text_table(bytes, {})).size(), bytes.size());
        } catch (const InputError&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 1000);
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

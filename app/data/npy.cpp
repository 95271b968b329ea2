#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "app/data/data_source.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
    throw InputError(cause, "Save a plain numeric array with numpy.save.");
}

template <class T>
double decode(const char* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return static_cast<double>(value);
}

double decode_half(const char* bytes) {
    const auto bits = static_cast<unsigned>(decode<std::uint16_t>(bytes));
    const unsigned exponent = bits >> 10U & 31U, fraction = bits & 1023U;
    double size =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, static_cast<int>(exponent) - 25);
    if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::nan("");
    return bits >> 15U != 0 ? -size : size;
}

struct Format {
    double (*decode)(const char*);
    std::size_t bytes, parts;
};

Format format_of(std::string_view type) {
    static const std::map<std::string_view, Format> formats{
        {"b1", {decode<std::uint8_t>, 1, 1}},  {"i1", {decode<std::int8_t>, 1, 1}},
        {"i2", {decode<std::int16_t>, 2, 1}},  {"i4", {decode<std::int32_t>, 4, 1}},
        {"i8", {decode<std::int64_t>, 8, 1}},  {"u1", {decode<std::uint8_t>, 1, 1}},
        {"u2", {decode<std::uint16_t>, 2, 1}}, {"u4", {decode<std::uint32_t>, 4, 1}},
        {"u8", {decode<std::uint64_t>, 8, 1}}, {"f2", {decode_half, 2, 1}},
        {"f4", {decode<float>, 4, 1}},         {"f8", {decode<double>, 8, 1}},
        {"f16", {decode<long double>, 16, 1}}, {"c8", {decode<float>, 4, 2}},
        {"c16", {decode<double>, 8, 2}},       {"c32", {decode<long double>, 16, 2}}};
    const auto found = formats.find(type);
    if (found == formats.end()) refuse("the array does not hold plain numbers");
    return found->second;
}

/// In the header, a Python dictionary: what lies between `open` and `close` after this key.
std::string_view entry_of(std::string_view header, std::string_view key, char open, char close) {
    const std::size_t start = header.find(open, header.find(':', header.find(key))),
                      end = header.find(close, start + 1);
    if (start == std::string_view::npos || end == std::string_view::npos) refuse("the header is damaged");
    return header.substr(start + 1, end - start - 1);
}

Shape shape_in(std::string_view header) {
    Shape shape;
    for (const std::string& part : split(entry_of(header, "'shape'", '(', ')'), ',')) {
        const std::string_view digits = trimmed(part);
        if (digits.empty()) continue;
        if (std::from_chars(digits.data(), digits.data() + digits.size(), shape.emplace_back()).ec != std::errc())
            refuse("the header is damaged");
    }
    if (shape.size() > 64) refuse("the header is damaged");
    return shape;
}

}  // namespace

Array read_npy(std::string_view bytes) {
    if (bytes.size() < 12 || !bytes.starts_with("\x93NUMPY")) refuse("this is not a .npy file");
    const std::size_t start = bytes[6] == 1 ? 10 : 12;
    const auto length =
        static_cast<std::size_t>((bytes[6] == 1 ? decode<std::uint16_t> : decode<std::uint32_t>)(&bytes[8]));
    if (start + length > bytes.size()) refuse("the header is cut off");
    const std::string_view header = bytes.substr(start, length), data = bytes.substr(start + length);
    const std::string_view type = entry_of(header, "'descr'", '\'', '\'');
    const Format format = format_of(header.find('[') == std::string_view::npos && !type.empty() ? type.substr(1) : "");
    const Shape shape = shape_in(header);

    auto promised = static_cast<double>(format.bytes * format.parts);
    for (const std::size_t extent : shape) promised *= static_cast<double>(extent);
    if (!(promised <= static_cast<double>(data.size()))) {
        throw InputError(fmt::format("its header promises {} of data, but it holds {}", format_bytes(promised),
                                     format_bytes(static_cast<double>(data.size()))),
                         "The file is cut off: copy it again.");
    }

    Array array(format.parts == 2 ? Element::complex128 : Element::float64, shape);
    auto* values = reinterpret_cast<double*>(array.bytes.data());
    const bool fortran_order = header.find("True") != std::string_view::npos;
    for (std::size_t index = 0; index < array.size(); ++index) {
        const std::size_t stored = fortran_order ? fortran_index(index, shape) : index;
        for (std::size_t part = 0; part < format.parts; ++part) {
            std::array<char, 16> number{};
            data.copy(number.data(), format.bytes, (stored * format.parts + part) * format.bytes);
            if (type[0] == '>')
                std::reverse(number.begin(), number.begin() + static_cast<std::ptrdiff_t>(format.bytes));
            values[index * format.parts + part] = format.decode(number.data());
        }
    }
    return array;
}

}  // namespace orrery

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
    void (*decode)(const char* bytes, std::span<double> values);
    std::size_t bytes, parts;
};

template <class T, auto decode_one = decode<T>>
Format stored_as(std::size_t parts = 1) {
    const auto decode_all = [](const char* bytes, std::span<double> values) {
        for (std::size_t k = 0; k < values.size(); ++k) values[k] = decode_one(bytes + k * sizeof(T));
    };
    return {decode_all, sizeof(T), parts};
}

Format format_of(std::string_view type) {
    static const std::map<std::string_view, Format> formats{
        {"b1", stored_as<std::uint8_t>()},  {"i1", stored_as<std::int8_t>()},
        {"i2", stored_as<std::int16_t>()},  {"i4", stored_as<std::int32_t>()},
        {"i8", stored_as<std::int64_t>()},  {"u1", stored_as<std::uint8_t>()},
        {"u2", stored_as<std::uint16_t>()}, {"u4", stored_as<std::uint32_t>()},
        {"u8", stored_as<std::uint64_t>()}, {"f2", stored_as<std::uint16_t, decode_half>()},
        {"f4", stored_as<float>()},         {"f8", stored_as<double>()},
        {"f16", stored_as<long double>()},  {"c8", stored_as<float>(2)},
        {"c16", stored_as<double>(2)},      {"c32", stored_as<long double>(2)}};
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

/// The same numbers, little-endian and in C order.
std::string rearranged(std::string_view data, const Format& format, const Shape& shape, bool fortran_order,
                       bool big_endian) {
    const std::size_t entry = format.bytes * format.parts;
    std::string plain(count_of(shape) * entry, '\0');
    for (std::size_t index = 0; index * entry < plain.size(); ++index)
        data.copy(&plain[index * entry], entry, (fortran_order ? fortran_index(index, shape) : index) * entry);
    for (std::size_t at = 0; big_endian && at < plain.size(); at += format.bytes)
        std::reverse(&plain[at], &plain[at + format.bytes]);
    return plain;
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

    const bool fortran_order = header.find("True") != std::string_view::npos, big_endian = type[0] == '>';
    const std::string plain =
        fortran_order || big_endian ? rearranged(data, format, shape, fortran_order, big_endian) : "";
    const std::size_t count = count_of(shape) * format.parts;
    Array array(format.parts == 2 ? Element::complex128 : Element::float64, {0});
    array.shape = shape;
    array.bytes.resize(count * sizeof(double));
    format.decode(plain.empty() ? data.data() : plain.data(), {reinterpret_cast<double*>(array.bytes.data()), count});
    return array;
}

}  // namespace orrery

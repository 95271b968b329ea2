#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "app/data/formats/formats.hpp"
#include "app/data/formats/zip_archive.hpp"
#include "compute/base/text.hpp"

namespace orrery {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
    throw InputError(cause, "Save a numeric or structured array, with no Python objects, with numpy.save.");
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

/// The text between `open` and `close` after `key` in the header, which is a Python dictionary.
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

/// The dtype of an array or of one field of its records, as in `<f8`, `|S10` or `<M8[ns]`.
class Field {
public:
    explicit Field(std::string_view type) {
        if (type.size() < 3) refuse("the array does not hold plain numbers");
        is_big_endian_ = type[0] == '>';
        kind_ = type[1];
        if (is_text() || kind_ == 'V') {
            if (std::from_chars(type.data() + 2, type.end(), bytes).ec != std::errc() || bytes > 1U << 24U)
                refuse("the header is damaged");
            bytes *= kind_ == 'U' ? 4 : 1;
            return;
        }
        const bool is_time = kind_ == 'M' || kind_ == 'm';
        format_ = format_of(is_time ? "i8" : type.substr(1));
        bytes = format_.bytes * format_.parts;
        if (is_time) tick_ = tick_of(type.substr(3));
    }

    [[nodiscard]] bool is_text() const { return kind_ == 'S' || kind_ == 'U'; }
    [[nodiscard]] bool is_padding() const { return kind_ == 'V'; }
    [[nodiscard]] bool is_date() const { return kind_ == 'M'; }
    [[nodiscard]] std::string unit() const { return kind_ == 'm' ? "s" : ""; }
    [[nodiscard]] std::size_t parts() const { return format_.parts; }

    /// Decodes contiguous elements.
    void decode_numbers(std::string_view data, std::span<double> values) const {
        std::string swapped(is_big_endian_ ? data.substr(0, values.size() * format_.bytes) : "");
        for (std::size_t at = 0; at < swapped.size(); at += format_.bytes)
            std::reverse(&swapped[at], &swapped[at + format_.bytes]);
        format_.decode(is_big_endian_ ? swapped.data() : data.data(), values);
        if (tick_ == 0) return;
        for (double& value : values)
            value = value == -0x1p63 ? NAN : (tick_ < 1 ? value / std::round(1 / tick_) : value * tick_);
    }

    [[nodiscard]] std::string decode_text(std::string_view data) const {
        if (kind_ == 'S') return std::string(data.substr(0, std::min(bytes, data.substr(0, bytes).find('\0'))));
        std::string text;
        for (std::size_t at = 0; at < bytes; at += 4) {
            const auto stored = static_cast<std::uint32_t>(decode<std::uint32_t>(&data[at]));
            const auto code = static_cast<utf8proc_int32_t>(is_big_endian_ ? __builtin_bswap32(stored) : stored);
            if (code == 0) break;
            std::array<utf8proc_uint8_t, 4> encoded{};
            text.append(
                encoded.begin(),
                encoded.begin() + utf8proc_encode_char(utf8proc_codepoint_valid(code) ? code : 0xFFFD, encoded.data()));
        }
        return text;
    }

    std::size_t bytes = 0;

private:
    /// The length of one time unit, in seconds.
    static double tick_of(std::string_view unit) {
        static const std::map<std::string_view, double> ticks{{"[W]", 604800}, {"[D]", 86400}, {"[h]", 3600},
                                                              {"[m]", 60},     {"[s]", 1},     {"[ms]", 1e-3},
                                                              {"[us]", 1e-6},  {"[ns]", 1e-9}};
        const auto found = ticks.find(unit);
        if (found == ticks.end())
            throw InputError("its times have a unit of no fixed length", "Convert them with .astype('datetime64[s]').");
        return found->second;
    }

    char kind_ = 0;
    bool is_big_endian_ = false;
    Format format_{nullptr, 1, 1};
    double tick_ = 0;
};

/// The fields of a structured array, as in `[('t', '<f8'), ('y', '<f4')]`. Empty for a plain array.
std::vector<std::pair<std::string, Field>> fields_in(std::string_view header) {
    std::string_view rest =
        trimmed(header.substr(std::min(header.find(':', header.find("'descr'")), header.size() - 1) + 1));
    const auto take = [&](std::string_view signs) {
        const bool is_there = !(rest = trimmed(rest)).empty() && signs.find(rest[0]) != std::string_view::npos;
        if (is_there) rest.remove_prefix(1);
        return is_there;
    };
    const auto quoted = [&] {
        const char quote = (rest = trimmed(rest)).empty() ? '\0' : rest[0];
        const std::size_t end = take("'\"") ? rest.find(quote) : std::string_view::npos;
        if (end == std::string_view::npos) refuse("a field of the array is itself a record or an array");
        return std::exchange(rest, rest.substr(end + 1)).substr(0, end);
    };
    std::vector<std::pair<std::string, Field>> fields;
    for (bool goes_on = take("["); goes_on && take("("); goes_on = take(",")) {
        const std::string_view name = quoted();
        take(",");
        fields.emplace_back(name, quoted());
        if (!take(")")) refuse("a field of the array is itself a record or an array");
    }
    return fields;
}

void require_bytes(std::size_t entry_bytes, const Shape& shape, std::string_view data) {
    auto declared = static_cast<double>(std::max<std::size_t>(entry_bytes, 1));
    for (const std::size_t extent : shape) declared *= static_cast<double>(extent);
    if (!(declared <= static_cast<double>(data.size())))
        throw InputError(fmt::format("its header declares {} of data, but it holds {}", format_bytes(declared),
                                     format_bytes(static_cast<double>(data.size()))),
                         "The file is cut off: copy it again.");
}

StoredTable read_records(std::string_view data, const std::vector<std::pair<std::string, Field>>& fields,
                         const Shape& shape) {
    std::size_t record_bytes = 0, width = 0, parts = 1;
    for (const auto& [name, field] : fields) {
        record_bytes += field.bytes;
        width += field.is_padding() ? 0 : 1;
        parts = std::max(parts, field.parts());
        if (field.bytes == 0) refuse("a field of the array is empty");
    }
    require_bytes(record_bytes, shape, data);
    const std::size_t rows = count_of(shape);
    if (std::ranges::count(shape, 1) + 1 < std::ssize(shape))
        refuse("its records have the shape " + format_shape(shape));
    require_data_memory(32.0 * static_cast<double>(rows * width));
    StoredTable table{Array(parts == 2 ? ElementType::complex128 : ElementType::float64, {rows, width})};
    auto* numbers = reinterpret_cast<double*>(table.numbers.bytes.data());
    for (std::size_t offset = 0; const auto& [name, field] : fields) {
        const std::size_t column = table.names.size(), start = std::exchange(offset, offset + field.bytes);
        if (field.is_padding()) continue;
        table.names.push_back(name);
        table.units.push_back(field.unit());
        if (field.is_date()) table.dates.insert(column);
        for (std::size_t row = 0; row < rows; ++row) {
            const std::string_view cell = data.substr(row * record_bytes + start);
            field.is_text() ? table.texts[column].push_back(field.decode_text(cell))
                            : field.decode_numbers(cell, {numbers + (row * width + column) * parts, field.parts()});
        }
    }
    return table;
}

}  // namespace

StoredTable read_npy(std::string_view bytes) {
    if (bytes.size() < 12 || !bytes.starts_with("\x93NUMPY")) refuse("this is not a .npy file");
    const std::size_t start = bytes[6] == 1 ? 10 : 12;
    const auto length =
        static_cast<std::size_t>((bytes[6] == 1 ? decode<std::uint16_t> : decode<std::uint32_t>)(&bytes[8]));
    if (length == 0 || start + length > bytes.size()) refuse("the header is cut off");
    const std::string_view header = bytes.substr(start, length), data = bytes.substr(start + length);
    // Search after the fields, whose names may contain anything.
    const std::string_view rest =
        header.substr(std::min(header.rfind("'fortran_order'"), header.rfind("'shape'")) % header.size());
    const Shape shape = shape_in(rest);
    if (const auto fields = fields_in(header); !fields.empty()) return read_records(data, fields, shape);

    const Field field(entry_of(header, "'descr'", '\'', '\''));
    if (field.is_padding()) refuse("the array does not hold plain numbers");
    if (field.is_text()) {
        StoredTable table = read_records(data, {{"", field}}, shape);
        table.names.clear();
        return table;
    }
    require_bytes(field.bytes, shape, data);
    require_data_memory(8.0 * static_cast<double>(count_of(shape) * field.parts()));
    std::string in_c_order(rest.find("True") != std::string_view::npos ? count_of(shape) * field.bytes : 0, '\0');
    for (std::size_t index = 0; index * field.bytes < in_c_order.size(); ++index)
        data.copy(&in_c_order[index * field.bytes], field.bytes, fortran_index(index, shape) * field.bytes);
    StoredTable table{
        Array(field.parts() == 2 ? ElementType::complex128 : ElementType::float64, shape), {}, {field.unit()}};
    field.decode_numbers(in_c_order.empty() ? data : in_c_order,
                         {reinterpret_cast<double*>(table.numbers.bytes.data()), count_of(shape) * field.parts()});
    if (field.is_date()) table.dates.insert(0);
    return table;
}

StoredTable read_npz(const std::filesystem::path& path, const DataSource& source, DataReport& report) {
    const ZipArchive archive(path, "NumPy's .npz");
    for (const std::string& name : archive.names()) {
        if (name.ends_with(".npy")) report.parts.push_back(name.substr(0, name.size() - 4));
    }
    if (report.parts.empty()) archive.refuse_damage("it holds no array");
    const std::string member = choose_part(source, report, "array") + ".npy";
    require_data_memory(2.0 * static_cast<double>(archive.size_of(member).value_or(0)));
    return read_npy(archive.read(member));
}

}  // namespace orrery

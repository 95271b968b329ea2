#include "compute/base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace orrery {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

std::string lower_case(std::string_view ascii) {
    std::string lower(ascii);
    for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return lower;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        parts.emplace_back(text.substr(start, end - start));
        start = end + 1;
    }
    return parts;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
    return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_all(std::string text, std::string_view old_part, std::string_view new_part) {
    for (auto at = text.find(old_part); at != std::string::npos; at = text.find(old_part, at + new_part.size())) {
        text.replace(at, old_part.size(), new_part);
    }
    return text;
}

std::string abridged(std::string_view text, std::size_t most_bytes) {
    if (text.size() <= most_bytes) return std::string(text);
    while (most_bytes > 0 && (static_cast<unsigned char>(text[most_bytes]) & 0xC0U) == 0x80U) --most_bytes;
    return std::string(text.substr(0, most_bytes)) + "…";
}

std::string nearest_word(std::string_view word, const std::vector<std::string>& known) {
    const std::string wanted = lower_case(word.substr(0, 100));
    return std::ranges::min(known, {}, [&](const std::string& k) { return edit_distance(wanted, lower_case(k)); });
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
    if (known.empty() || word.size() > 100) return "";
    const std::string nearest = nearest_word(word, known);
    const bool plausible = edit_distance(lower_case(word), lower_case(nearest)) <= (word.size() + 1) / 3;
    return plausible ? fmt::format("Did you mean `{}`? ", nearest) : "";
}

std::string format_bytes(double bytes) {
    constexpr std::array units{"bytes", "kB", "MB", "GB", "TB", "PB"};
    std::size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
    return fmt::format("{:.3g} {}", bytes, units[unit]);
}

std::string format_duration(double seconds) {
    if (seconds < 9.95) return fmt::format("{:.2g} s", seconds);
    if (seconds < 120) return fmt::format("{:.0f} s", seconds);
    const double minutes = std::round(seconds / 60);
    if (minutes < 120) return fmt::format("{:.0f} min", minutes);
    return fmt::format("{:.0f} h {:.0f} min", std::floor(minutes / 60), std::fmod(minutes, 60));
}

std::string format_shape(std::span<const std::size_t> shape) {
    return fmt::format("({})", fmt::join(shape, ", "));
}

std::string sha256(std::string_view bytes) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace orrery

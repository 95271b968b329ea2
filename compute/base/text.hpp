#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

std::string lower_case(std::string_view ascii);
std::string_view trimmed(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::string replace_all(std::string text, std::string_view old_part, std::string_view new_part);

/// The start of `text`, cut between characters, for quoting in a message.
std::string abridged(std::string_view text, std::size_t most_bytes = 60);

/// The entry of `known` (not empty) that takes the fewest edits to reach from `word`.
std::string nearest_word(std::string_view word, const std::vector<std::string>& known);

/// "Did you mean `x`? " if `word` is a plausible typo of a known word, else nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

std::string format_bytes(double bytes);
std::string format_duration(double seconds);
std::string format_shape(std::span<const std::size_t> shape);

/// In lower-case hexadecimal.
std::string sha256(std::string_view bytes);

}  // namespace orrery
